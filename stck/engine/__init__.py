"""Compiled loops and the scheduler that runs them. Nothing here knows a kernel by name."""
