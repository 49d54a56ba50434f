"""Clustering, screening, searching and comparing, over any measure."""
