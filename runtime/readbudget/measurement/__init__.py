"""What a run measured, and the collector that writes it down. Patterns and plain code both report here."""
