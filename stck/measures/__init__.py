"""Kernels and distances on trajectories, and the functions that turn them into matrices."""
