"""Tiles, threads, and where a matrix goes."""
