"""Comparing a trajectory with others while it is still being recorded."""

from stck.learners.stream.live import Stream

__all__ = ["Stream"]
