"""Temporal kernels: how much two snapshots count, given their times in [0, 1]."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from stck.arrays import Floats
from stck.engine.simd import LOG2_E, Formula, where
from stck.errors import require_positive
from stck.measures.custom import custom_formula


class TemporalKernel(BaseEstimator):
    """Base class. Define the static method `similarity(t, s, *parameters)` for Numba."""

    positive_semidefinite: ClassVar[bool] = False
    similarity: Callable[..., float] | None = None

    def parameters(self) -> tuple[float, ...]:
        """Numbers for `similarity`. Changing them needs no new compilation."""
        return ()

    def n_nodes(self, span: float) -> int | None:
        """How many Chebyshev nodes over [0, span] give an error of 1e-12; None if not smooth."""
        return None

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        """The formula, and the (fields, snapshots) array that it reads."""
        return custom_formula(self, times[None], unpack=True)


def _gaussian(t: Any, s: Any) -> Any:
    gap = t[0] - s[0]
    return 1.0, gap * gap


class Gaussian(TemporalKernel):
    """exp(-(t - s)² / (2 sigma²))"""

    positive_semidefinite = True

    def __init__(self, sigma: float = 0.5) -> None:
        self.sigma = sigma

    def n_nodes(self, span: float) -> int | None:
        # Fitted to the least that suffice, from above.
        widths = span / self.sigma
        return math.ceil(3.3 * widths + 2.2 * math.sqrt(widths) + 8.5)

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        scale = math.sqrt(LOG2_E / 2) / require_positive("The temporal sigma", self.sigma)
        return Formula(_gaussian, 1), times[None] * scale


def _triangular(t: Any, s: Any) -> Any:
    return max(1.0 - abs(t[0] - s[0]), 0.0), 0.0


class Triangular(TemporalKernel):
    """max(0, 1 - |t - s| / width)"""

    positive_semidefinite = True

    def __init__(self, width: float) -> None:
        self.width = width

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        width = require_positive("width", self.width)
        return Formula(_triangular, 1, cutoff=1.0), times[None] / width


def _uniform(t: Any, s: Any) -> Any:
    # A gap of exactly the width is outside, whichever way it was rounded.
    return where(abs(t[0] - s[0]) < 1 - 1e-11, 1.0, 0.0), 0.0


class Uniform(TemporalKernel):
    """1 if |t - s| < width, else 0. Not positive semi-definite."""

    def __init__(self, width: float) -> None:
        self.width = width

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        width = require_positive("width", self.width)
        return Formula(_uniform, 1, needs_double=True, cutoff=1.0), times[None] / width


def _constant(t: Any, s: Any) -> Any:
    return 1.0, 0.0


class Constant(TemporalKernel):
    """1 for every pair of times, so the order of the snapshots is ignored."""

    positive_semidefinite = True

    def n_nodes(self, span: float) -> int | None:
        return 2

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        return Formula(_constant, 1), times[None]
