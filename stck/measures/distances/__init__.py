"""Distances between trajectories, one file each."""
