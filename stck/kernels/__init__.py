"""Kernels on trajectories, and the functions that turn them into matrices."""
