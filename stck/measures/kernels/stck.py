"""The spatio-temporal convolution kernel of Knauf, Memmert and Brefeld, exact and approximate."""

from collections.abc import Callable, Iterator

import numpy as np
from sklearn.base import BaseEstimator, clone

from stck.engine.convolution import MIN_TOL, Budget, Compressed
from stck.engine.scheduling import PairLoop
from stck.engine.simd import Term, pack
from stck.errors import StckError, require_count, require_positive
from stck.measures.base import Request
from stck.measures.kernels.convolution import ConvolutionKernel
from stck.measures.spatial import Distribution, SpatialKernel
from stck.measures.temporal import Constant, Gaussian, TemporalKernel
from stck.measures.values import KernelValues
from stck.trajectories.schema import Sampling
from stck.trajectories.snapshots import Snapshots


class STCK(ConvolutionKernel):
    """The spatio-temporal convolution kernel, for one object or many.

    It is the mean of ``temporal(t, s) * spatial(x, y)`` over all pairs of two trajectories'
    snapshots [1]_, with each trajectory's times scaled to [0, 1].

    Parameters
    ----------
    spatial : SpatialKernel, default=None
        How alike two snapshots are. None means ``stck.spatial.Distribution()``.
    temporal : TemporalKernel, default=None
        How much two snapshots count, given their times. None means ``stck.temporal.Gaussian()``.
    normalize : bool, default=True
        Scale the kernel so that each trajectory scores 1 with itself.
    sampling : {"auto", "frames", "time", "distance"}, default="auto"
        Whether to use the frames as given, or to resample evenly in time or by distance.
        Resampled trajectories get the median length seen at fit. "auto" is "distance" for single
        objects in longitude and latitude, and otherwise "frames".
    passes : int, default=None
        Approximate, by comparing only the snapshots that are closest in time (ASTCK). About
        ``passes / longest_`` of the pairs are used. The cost is then linear in the length, and the
        matrix may be indefinite.
    tol : float, default=None
        Approximate, with every normalised value guaranteed to within this. Each trajectory is
        compressed to a few weighted snapshots; one that does not compress keeps them all.

    Attributes
    ----------
    spatial_ : SpatialKernel
        The fitted copy, with the values that "auto" took.
    temporal_ : TemporalKernel
        The copy in use.
    longest_ : int
        The largest number of snapshots seen at fit.
    schema_ : Schema
        The space, groups, units, map and sampling that later input is held to.
    trajectories_ : Trajectories
        The training set.

    See Also
    --------
    stck.gram : The matrix of a kernel, with control over threads and output.
    stck.GAK : A kernel that aligns single objects' tracks.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels".

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=8, random_state=0)
    >>> kernel = stck.STCK(stck.spatial.Centroid(sigma=0.2)).fit(plays[:6])
    >>> kernel.transform(plays[6:]).shape
    (2, 6)
    """

    name = "stck"
    _stored = (*ConvolutionKernel._stored, "spatial_", "temporal_", "longest_")

    def __init__(
        self,
        spatial: SpatialKernel | None = None,
        temporal: TemporalKernel | None = None,
        *,
        normalize: bool = True,
        sampling: Sampling = "auto",
        passes: int | None = None,
        tol: float | None = None,
    ) -> None:
        self.spatial = spatial
        self.temporal = temporal
        self.normalize = normalize
        self.sampling = sampling
        self.passes = passes
        self.tol = tol

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {"spatial": Distribution(), "temporal": Gaussian()}

    @property
    def positive_semidefinite(self) -> bool:
        parts = self._or_default("spatial"), self._or_default("temporal")
        return self.passes is None and all(part.positive_semidefinite for part in parts)

    @property
    def shift_invariant(self) -> bool:
        return bool(self._or_default("spatial").shift_invariant)

    def _fit(self, snapshots: Snapshots) -> None:
        for name, base in (("spatial", SpatialKernel), ("temporal", TemporalKernel)):
            if not isinstance(part := self._or_default(name), base):
                example = f"stck.{name}.{self._defaults()[name]!r}"
                raise StckError(f"{name} must be a kernel such as {example}, not {part!r}.")
        self.temporal_ = clone(self._or_default("temporal"))
        self.temporal_.describe(np.array([0.5]))  # a bad width is an error at fit
        if self.passes is not None:
            require_count("passes", self.passes)
            if isinstance(self.temporal_, Constant):
                raise StckError(
                    "passes keeps the pairs closest in time, which the Constant temporal kernel "
                    "ignores; drop passes, or use another temporal kernel."
                )
        if self.tol is not None:
            self._check_tol()
        self.spatial_ = clone(self._or_default("spatial")).fit(snapshots)
        self.spatial_.check_training_set(snapshots)
        self.longest_ = int(snapshots.layout.lengths.max())

    def _check_tol(self) -> None:
        if require_positive("tol", self.tol) >= 1:
            raise StckError(f"tol is an error below 1, such as 0.001, not {self.tol!r}.")
        if self.passes is not None:
            raise StckError("passes and tol are two ways to approximate; choose one.")
        for part in (self._or_default("spatial"), self.temporal_):
            if not part.positive_semidefinite:
                raise StckError(
                    f"tol needs a positive semi-definite kernel, which {part!r} is not."
                )

    def _terms_by_group(self, snapshots: Snapshots) -> Iterator[tuple[str, list[Term]]]:
        return self.spatial_._terms_by_group(snapshots)

    def _pack(self, snapshots: Snapshots, request: Request) -> KernelValues:
        layout, (times, slack, is_even, _) = snapshots.layout, snapshots.clock
        terms, n_groups = self.spatial_.terms(snapshots)
        temporal, time_fields = self.temporal_.describe(times)
        request.backend.require_support(self, [temporal, *(term.formula for term in terms)])
        parts = [terms, temporal, pack([time_fields]), np.array(layout.offsets)]
        if self.passes is not None:
            request.backend.require_cpu("STCK with passes")
            if self.passes < self.longest_:
                parts.append(
                    Budget(int(self.passes), self.longest_, pack([times[None]]), slack, is_even)
                )
        convolution: Callable[..., PairLoop] = request.backend.convolution
        if self.tol is not None and self.tol >= MIN_TOL:
            parts += [self.tol, convolution, request.backend.side]
            convolution = Compressed
        return self._values(convolution(*parts), n_groups, snapshots, request.as_distance)

    def _values(
        self, loop: PairLoop, n_groups: int, snapshots: Snapshots, as_distance: bool
    ) -> KernelValues:
        return KernelValues(
            loop=loop,
            scale=1 / n_groups,
            ids=snapshots.layout.ids,
            negligible_norms=self.spatial_.negligible_norms(snapshots),
            normalize=self.normalize,
            is_definite=self.positive_semidefinite,
            as_distance=as_distance,
        )
