"""Generated trajectories with known clusters."""

from stck.datasets.artificial import make_circular, make_linear

__all__ = ["make_circular", "make_linear"]
