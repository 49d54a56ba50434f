"""Loops that match two trajectories' snapshots with each other."""

from stck.engine.alignment.farthest import Farthest
from stck.engine.alignment.recurrence import ALL_PATHS, BEST_PATH, QUICK_PATHS, Recurrence
from stck.engine.alignment.subsequence import Subsequences

__all__ = ["ALL_PATHS", "BEST_PATH", "QUICK_PATHS", "Farthest", "Recurrence", "Subsequences"]
