"""The methods of other packages that are patched for as long as any count is open."""

from readbudget.interpreter import copies, errands
from readbudget.interpreter.disguises import MethodPatches
from readbudget.plain import commands, groups
from readbudget.plain.elsewhere import departures
from readbudget.plain.tallies import handovers, open_tallies

_patches = MethodPatches(
    errands.DOORS | copies.DOORS | departures.doors | commands.DOORS | handovers.doors | groups.DOORS
)


def watch() -> None:
    """Call this as a count opens or closes, and after an import."""
    _patches.watch(bool(open_tallies))
    departures.watch_pickler(bool(open_tallies))
    if not open_tallies:
        handovers.forget()
