"""Plots and reports, and the scenes, colours and findings that both show."""
