"""Colours for HTML and charts. Each is a mid-tone or translucent, so one set suits light and dark themes."""

FAIL = "#e5484d"
PASS = "#2f9e63"
WARN = "#c77d0a"
ACCENT = "#4a8fdc"
MUTED = "#80868f"

SERIES = (ACCENT, "#eba53f", "#3db3a6", "#9d7fdb", "#d987bd", "#9ab84e")
"""For actions, the costliest first. Red is kept for what is over its limit."""
OTHER = "#aab0b8"

RULE = "rgba(128,134,143,0.3)"
TRACK = "rgba(128,134,143,0.16)"
WASH = "rgba(128,134,143,0.08)"

INK = "#767c85"  # the text of figures, which cannot follow a theme: it has as much contrast with black as with white
