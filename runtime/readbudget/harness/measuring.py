from readbudget.plain.measuring import measure

__all__ = ["measure"]
