"""Loops that match two trajectories' snapshots with each other."""
