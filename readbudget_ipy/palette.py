"""Colours for HTML and charts. Each is a mid-tone or translucent, so one set suits light and dark themes."""

FAIL = "#e5484d"
PASS = "#2f9e63"
WARN = "#c77d0a"
ACCENT = "#4a8fdc"
MUTED = "rgb(from currentColor r g b / 0.7)"
"""Grey text, for CSS only. No fixed grey has a contrast of 4.5:1 on both themes, so it is the text's own, faded."""

SERIES = (ACCENT, "#eba53f", "#3db3a6", "#9d7fdb", "#d987bd", "#9ab84e")
"""For actions, the costliest first. Red is kept for what is over its limit."""
OTHER = "#aab0b8"

RULE = "rgba(128,134,143,0.3)"
TRACK = "rgba(128,134,143,0.16)"
WASH = "rgba(128,134,143,0.08)"

PAPER, INK = "#ffffff", "#5c626b"  # a figure cannot follow a theme, so it brings its own background
