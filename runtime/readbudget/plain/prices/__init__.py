"""What each operation of plain code costs. `table.py` is the price list, and the other modules apply it."""

from readbudget.plain.prices.kinds import FRAME_PACKAGES, PRICED_PACKAGES
from readbudget.plain.prices.lookup import lasting_price_of, price_of, unlisted
from readbudget.plain.prices.operators import FRAME_ATTRIBUTES
from readbudget.plain.prices.pricers import Price
from readbudget.plain.prices.shortcuts import INLINE_BUILTINS, INLINE_METHODS, quickened
from readbudget.plain.prices.table import CHEAP_METHODS, FLAT_BUILTINS, STANDARD_DATA_MODULES

PRICED_ATTRIBUTES = frozenset(FRAME_ATTRIBUTES)

__all__ = [
    "CHEAP_METHODS",
    "FLAT_BUILTINS",
    "FRAME_PACKAGES",
    "INLINE_BUILTINS",
    "INLINE_METHODS",
    "PRICED_ATTRIBUTES",
    "PRICED_PACKAGES",
    "STANDARD_DATA_MODULES",
    "Price",
    "lasting_price_of",
    "price_of",
    "quickened",
    "unlisted",
]
