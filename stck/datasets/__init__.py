"""Generated trajectories with known clusters."""

from stck.datasets.artificial import make_circular, make_linear
from stck.datasets.traffic import make_traffic

__all__ = ["make_circular", "make_linear", "make_traffic"]
