"""Exact search that passes over most trajectories."""

from stck.measures.indexing.index import Index, build_index
from stck.measures.indexing.searching import Select, search

__all__ = ["Index", "Select", "build_index", "search"]
