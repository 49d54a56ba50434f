"""Sums over all pairs of two trajectories' snapshots."""

from stck.engine.convolution.banded import Budget
from stck.engine.convolution.compression import MIN_TOL, Compressed
from stck.engine.convolution.online import HEADROOM, KeptTerms, NodeWeights, spatial_values
from stck.engine.convolution.sliding import window_sums
from stck.engine.convolution.sums import Convolution

__all__ = [
    "HEADROOM",
    "MIN_TOL",
    "Budget",
    "Compressed",
    "Convolution",
    "KeptTerms",
    "NodeWeights",
    "spatial_values",
    "window_sums",
]
