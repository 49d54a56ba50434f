"""One HTML file that works offline."""

from stck.viz.reports.page import report

__all__ = ["report"]
