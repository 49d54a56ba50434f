"""Similarities between trajectories, one file each."""
