"""Temporal kernels: how much two snapshots count, given their times in [0, 1]."""

from stck.measures.temporal import Constant, Gaussian, TemporalKernel, Triangular, Uniform

__all__ = ["Constant", "Gaussian", "TemporalKernel", "Triangular", "Uniform"]
