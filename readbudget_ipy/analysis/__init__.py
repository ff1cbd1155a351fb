"""Sweeps, comparisons and line counts, as HTML and as figures. matplotlib loads when a figure is first drawn."""

from readbudget_ipy.analysis.figures import comparison_figure, sweep_figure
from readbudget_ipy.analysis.listing import lines_html, listing_html
from readbudget_ipy.analysis.tables import comparison_html, sweep_html

__all__ = ["comparison_figure", "comparison_html", "lines_html", "listing_html", "sweep_figure", "sweep_html"]
