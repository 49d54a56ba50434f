"""Reading trajectories from files."""

from stck.io.reading import read

__all__ = ["read"]
