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
    """The base class for a temporal kernel of your own.

    Define the static method ``similarity(t, s, *parameters)``. It gets two times in [0, 1], must be
    symmetric, and is compiled by Numba.

    Attributes
    ----------
    positive_semidefinite : bool
        Whether every Gram matrix is positive semi-definite. It is False unless a subclass sets it,
        and stck does not check the claim.

    See Also
    --------
    stck.spatial.SpatialKernel : The base class for the other part of `stck.STCK`.
    stck.temporal.Gaussian : The default temporal kernel.

    Examples
    --------
    >>> import stck
    >>> class Cauchy(stck.temporal.TemporalKernel):
    ...     positive_semidefinite = True
    ...
    ...     @staticmethod
    ...     def similarity(t, s):
    ...         return 1 / (1 + (t - s) ** 2)
    >>> plays, _ = stck.datasets.make_linear(n=4, random_state=0)
    >>> stck.gram(plays, kernel=stck.STCK(temporal=Cauchy())).shape
    (4, 4)
    """

    positive_semidefinite: ClassVar[bool] = False
    similarity: Callable[..., float] | None = None

    def parameters(self) -> tuple[float, ...]:
        """Give the numbers that `similarity` gets as further arguments.

        Changing them needs no new compilation.

        Returns
        -------
        tuple of float
            The numbers. There are none unless a subclass defines this method.
        """
        return ()

    def n_nodes(self, span: float) -> int | None:
        """How many Chebyshev nodes over [0, span] give an error of 1e-12; None if not smooth.

        :meta private:
        """
        return None

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        """The formula, and the (fields, snapshots) array that it reads.

        :meta private:
        """
        return custom_formula(self, times[None], unpack=True)


def _gaussian(t: Any, s: Any) -> Any:
    gap = t[0] - s[0]
    return 1.0, gap * gap


class Gaussian(TemporalKernel):
    """A weight that falls smoothly with the gap between two times.

    It is ``exp(-(t - s)² / (2 sigma²))``, and the default temporal part of `stck.STCK` [1]_.

    Parameters
    ----------
    sigma : float, default=0.5
        The width, as a share of a trajectory's duration. The smaller it is, the more timing counts.

    See Also
    --------
    stck.temporal.Triangular : A weight that reaches 0, so that far pairs are skipped.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.5.

    Examples
    --------
    A track and its reverse:

    >>> import stck
    >>> there, back = [[0, 0], [1, 0], [2, 0]], [[2, 0], [1, 0], [0, 0]]
    >>> kernel = stck.STCK(temporal=stck.temporal.Gaussian(sigma=0.2))
    >>> print(stck.gram([there, back], kernel=kernel)[0, 1].round(2))
    0.34
    """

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
    """A weight that falls in a straight line with the gap between two times.

    It is ``max(0, 1 - |t - s| / width)``. On the CPU, the pairs of snapshots with a weight of 0 are
    skipped, so a narrow kernel is quicker.

    Parameters
    ----------
    width : float
        The gap at which the weight reaches 0, as a share of a trajectory's duration.

    See Also
    --------
    stck.temporal.Gaussian : The default, which is smooth.
    stck.temporal.Uniform : A window with a sharp edge.

    Examples
    --------
    A track and its reverse:

    >>> import stck
    >>> there, back = [[0, 0], [1, 0], [2, 0]], [[2, 0], [1, 0], [0, 0]]
    >>> kernel = stck.STCK(temporal=stck.temporal.Triangular(width=0.3))
    >>> print(stck.gram([there, back], kernel=kernel)[0, 1].round(2))
    0.33
    """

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
    """A window within which all pairs of times count equally.

    It is 1 if ``|t - s| < width``, and otherwise 0 [1]_. It is not positive semi-definite.

    Parameters
    ----------
    width : float
        The gap from which the weight is 0, as a share of a trajectory's duration.

    See Also
    --------
    stck.temporal.Triangular : A window that is positive semi-definite.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.5.

    Examples
    --------
    A track and its reverse:

    >>> import stck
    >>> there, back = [[0, 0], [1, 0], [2, 0]], [[2, 0], [1, 0], [0, 0]]
    >>> kernel = stck.STCK(temporal=stck.temporal.Uniform(width=0.3))
    >>> print(stck.gram([there, back], kernel=kernel)[0, 1].round(2))
    0.33
    """

    def __init__(self, width: float) -> None:
        self.width = width

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        width = require_positive("width", self.width)
        return Formula(_uniform, 1, needs_double=True, cutoff=1.0), times[None] / width


def _constant(t: Any, s: Any) -> Any:
    return 1.0, 0.0


class Constant(TemporalKernel):
    """A weight of 1 for every pair of times.

    The order of the snapshots is then ignored, and trajectories are compared as sets [1]_.

    See Also
    --------
    stck.temporal.Gaussian : The default, for which order matters.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.5.

    Examples
    --------
    A track and its reverse are the same:

    >>> import stck
    >>> there, back = [[0, 0], [1, 0], [2, 0]], [[2, 0], [1, 0], [0, 0]]
    >>> kernel = stck.STCK(temporal=stck.temporal.Constant())
    >>> print(stck.gram([there, back], kernel=kernel)[0, 1].round(2))
    1.0
    """

    positive_semidefinite = True

    def n_nodes(self, span: float) -> int | None:
        return 2

    def describe(self, times: Floats) -> tuple[Formula, Floats]:
        return Formula(_constant, 1), times[None]
