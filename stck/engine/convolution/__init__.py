"""Sums over all pairs of two trajectories' snapshots."""
