"""Cuturi's global alignment kernel, on positions or on anything else that has a local formula."""

import math
import warnings
from typing import Self

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.alignment import QUICK_PATHS, Recurrence
from stck.engine.scheduling import PairLoop, Values
from stck.engine.simd import Formula, pack
from stck.errors import StckError, StckWarning, is_auto, require_count
from stck.measures.base import Request, require_single_objects
from stck.measures.spatial.elementary import describe_points
from stck.measures.transformers import Kernel
from stck.measures.values import LogKernelValues, RawValues
from stck.measures.widths import median_distance
from stck.trajectories.schema import Sampling
from stck.trajectories.snapshots import Snapshots


def global_alignment(
    local: Formula,
    fields: Floats,
    offsets: Ints,
    band: int | None,
    request: Request,
    recurrence: Recurrence = QUICK_PATHS,
) -> PairLoop:
    """The logarithm of the unnormalised kernel between runs of (fields, snapshots) symbols."""
    if not np.isfinite(fields).all():
        raise StckError("The kernel's width is too small for these coordinates; widen sigma.")
    if band is not None:
        _warn_of_unaligned(np.diff(offsets), band, request.n_rows)
    radius = None if band is None else int(band) - 1
    return request.backend.alignment(local, recurrence, pack([fields]), np.array(offsets), radius)


def _warn_of_unaligned(lengths: Ints, band: int, n_rows: int) -> None:
    is_symmetric = n_rows == len(lengths)
    rows, columns = lengths[:n_rows], np.sort(lengths if is_symmetric else lengths[n_rows:])
    band = min(band, lengths.max())
    count = np.searchsorted(columns, rows - band, side="right").sum()
    if not is_symmetric:
        count += (len(columns) - np.searchsorted(columns, rows + band)).sum()
    if count:
        n_pairs = math.comb(n_rows, 2) if is_symmetric else n_rows * len(columns)
        warnings.warn(
            f"{count:,} of {n_pairs:,} pairs differ in length by the band of {band} or more, so "
            "they have no alignment and score 0; widen the band, or drop it.",
            StckWarning,
            stacklevel=2,
        )


class GAK(Kernel):
    """The global alignment kernel, for single objects.

    It sums, over all alignments of two tracks, the product of ``g / (2 - g)`` along each [1]_,
    where ``g = w * exp(-d² / (2 sigma²))`` for two positions at distance d. Values are
    normalised, and neither overflow nor underflow on the way at any length.

    Parameters
    ----------
    sigma : float or "auto", default="auto"
        The width, in the coordinates' unit. "auto" is the median distance between positions times
        the root of the median length.
    band : int, default=None
        Align only snapshots whose indices differ by less than this. The weight is then
        ``w = 1 - abs(i - j) / band``, and tracks whose lengths differ by `band` or more score 0.
        Without a band, w is 1.
    sampling : {"auto", "frames", "time", "distance"}, default="auto"
        Whether to use the frames as given, or to resample evenly in time or by distance.
        The kernel falls steeply with a difference in length, so in a learner or a command "auto"
        is "distance". Elsewhere it is as for `STCK`.
    log : bool, default=False
        Give the natural logarithm of the unnormalised kernel.

    Attributes
    ----------
    sigma_ : float
        The width in use.
    schema_ : Schema
        The space, groups, units, map and sampling that later input is held to.
    trajectories_ : Trajectories
        The training set.

    See Also
    --------
    stck.DTW : The distance along the best alignment alone.
    stck.ZoneKernel : The same kernel on strings of zones.

    References
    ----------
    .. [1] M. Cuturi, "Fast global alignment kernels", ICML, 2011.

    Examples
    --------
    >>> import stck
    >>> stck.gram([[0]], [[40]], stck.GAK(sigma=1, log=True)).round(6).item()
    -800.693147
    """

    name, shift_invariant = "gak", True
    _stored = (*Kernel._stored, "sigma_")

    def __init__(
        self,
        sigma: float | str = "auto",
        band: int | None = None,
        sampling: Sampling = "auto",
        log: bool = False,
    ) -> None:
        self.sigma = sigma
        self.band = band
        self.sampling = sampling
        self.log = log

    @property
    def positive_semidefinite(self) -> bool:
        return not self.log

    def _for_routes(self) -> Self:
        return self._sampled_by_distance()

    def _fit(self, snapshots: Snapshots) -> None:
        require_single_objects(self, snapshots)
        if self.band is not None:
            require_count("band", self.band)
        if is_auto(self.sigma):
            length = float(np.median(snapshots.layout.lengths))
            self.sigma_ = median_distance(snapshots.inlier_axes) * math.sqrt(length)
        else:
            self.sigma_ = snapshots.given_width("sigma", self.sigma)

    def _pack(self, snapshots: Snapshots, request: Request) -> Values:
        if self.log and request.as_distance:
            raise StckError("GAK(log=True) gives logarithms, which have no distance; drop log.")
        require_single_objects(self, snapshots)
        local, fields = describe_points("rbf", snapshots.centred().T, self.sigma_)
        loop = global_alignment(local, fields, snapshots.layout.offsets, self.band, request)
        return RawValues(loop) if self.log else LogKernelValues(loop, request.as_distance)
