"""The global alignment kernel on zone strings."""

from typing import Literal, get_args

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints, Mask, offsets_of
from stck.engine.alignment import ALL_PATHS, QUICK_PATHS
from stck.engine.scheduling import Values
from stck.errors import StckError, is_auto, require_choice, require_count
from stck.limits import MAX_ZONES
from stck.measures.base import Request, require_single_objects
from stck.measures.kernels.gak import global_alignment
from stck.measures.kernels.zones.local import describe_zones
from stck.measures.kernels.zones.partition import AUTO_ZONES, partition
from stck.measures.kernels.zones.strings import Strings, spell, velocities
from stck.measures.spatial.elementary import HALVING_SIGMAS
from stck.measures.transformers import Kernel
from stck.measures.values import LogKernelValues
from stck.trajectories import TrajectoriesLike, as_trajectories
from stck.trajectories.layout import Layout
from stck.trajectories.parsing.columns import axis_names
from stck.trajectories.schema import Schema
from stck.trajectories.snapshots import Snapshots

Zones = Literal["centroid", "dirac", "border"]
# As a share of the zones' spacing, how far past a border a track must be to have crossed it.
HYSTERESIS = 0.1


class ZoneKernel(Kernel):
    """A kernel that aligns the strings of zones which two tracks cross.

    `fit` cuts the scene into boxes, small where the training tracks are dense. Strings are then
    compared as `GAK` compares positions [1]_.

    Parameters
    ----------
    n_zones : int or "auto", default="auto"
        How many zones to cut the scene into. "auto" is 32, or the number of distinct positions if
        that is less.
    zones : {"centroid", "dirac", "border"}, default="centroid"
        How alike two zones are. "centroid" is a Gaussian of the distance between their centroids.
        "dirac" is 1 for the same zone and else 0. "border" also gives neighbours their shared
        border over twice the longest perimeter.
    speed_shape : bool, default=False
        Also compare the speed and shape within each zone.
    band : int, default=None
        Align only symbols whose indices differ by less than this.

    Attributes
    ----------
    n_zones_ : int
        The number of zones.
    sigma_ : float
        Twice the median distance between the centroids of neighbouring zones.
    speed_sigma_ : float
        With `speed_shape`, the median size of the training symbols' velocities.
    schema_ : Schema
        The space, groups, units, map and sampling that later input is held to.
    trajectories_ : Trajectories
        The training set.

    See Also
    --------
    stck.plot.zones : Draw the zones.

    References
    ----------
    .. [1] L. Brun, A. Saggese and M. Vento, "Learning and classification of car trajectories in
       road video by string kernels".

    Examples
    --------
    >>> import stck
    >>> east, west = [[0, 0], [1, 0], [8, 0], [9, 0]], [[9, 0], [0, 0]]
    >>> kernel = stck.ZoneKernel(n_zones=2).fit([east, west])
    >>> [string.tolist() for string in kernel.strings([east, west])]
    [[0, 1], [1, 0]]
    """

    name = "zones"
    positive_semidefinite = shift_invariant = True
    _stored = (*Kernel._stored, "partition_", "n_zones_", "sigma_", "speed_sigma_")

    def __init__(
        self,
        n_zones: int | str = "auto",
        zones: Zones = "centroid",
        speed_shape: bool = False,
        band: int | None = None,
    ) -> None:
        self.n_zones = n_zones
        self.zones = zones
        self.speed_shape = speed_shape
        self.band = band

    def strings(self, X: TrajectoriesLike) -> list[Ints]:
        """Spell each track as the zones that it crosses in turn.

        Parameters
        ----------
        X : trajectory-like
            The tracks.

        Returns
        -------
        list of ndarray
            For each track, rows of `zones_`.
        """
        check_is_fitted(self)
        strings, _ = self._spell(self.schema_.conform(as_trajectories(X).layout))
        return np.split(strings.symbols, strings.offsets[1:-1])

    @property
    def zones_(self) -> pd.DataFrame:
        """A table of each zone's centroid, edges and number of training points."""
        check_is_fitted(self)
        scene, origin = self.partition_, self.schema_.origin
        columns: dict[str, Floats] = {}
        for suffix, values in (("", scene.centroids), ("_min", scene.lower), ("_max", scene.upper)):
            names = (name + suffix for name in axis_names(len(origin)))
            columns.update(zip(names, (values + origin).T, strict=True))
        return pd.DataFrame(columns).assign(n_points=scene.sizes).rename_axis("zone")

    def _conform(self, schema: Schema, layout: Layout) -> Snapshots:
        return schema.conform(layout, is_timed=self.speed_shape)

    def _schema_for(self, rows: list[Layout], columns: list[Layout]) -> Schema:
        return self.schema_  # the outer zones of the map hold whatever lies beyond it

    def _fit(self, snapshots: Snapshots) -> None:
        require_single_objects(self, snapshots)
        require_choice("zones", self.zones, get_args(Zones))
        if self.band is not None:
            require_count("band", self.band)
        wanted = (
            AUTO_ZONES
            if is_auto(self.n_zones)
            else require_count("n_zones", self.n_zones, most=MAX_ZONES)
        )
        self.partition_ = partition(snapshots.inlier_axes, wanted)
        self.n_zones_, self.sigma_ = len(self.partition_.sizes), 2 * self.partition_.spacing()
        if self.n_zones_ < wanted and not is_auto(self.n_zones):
            raise StckError(
                f"Cannot make {wanted} zones from only {self.n_zones_} distinct positions; "
                "lower n_zones."
            )
        if self.speed_shape:
            speeds = np.linalg.norm(self._spell(snapshots, snapshots.is_inlier)[1], axis=0)
            self.speed_sigma_ = float(np.median(speeds[speeds > 0])) if speeds.any() else 1.0

    def _spell(self, snapshots: Snapshots, keep: Mask | None = None) -> tuple[Strings, Floats]:
        """The strings of all points or the kept ones, and with `speed_shape` their velocities."""
        require_single_objects(self, snapshots)
        points = snapshots.centred()
        times, offsets = snapshots.elapsed(), np.array(snapshots.layout.offsets)
        if keep is not None:
            points, times, offsets = points[keep], times[keep], np.unique(offsets_of(keep)[offsets])
        strings = spell(points, offsets, self.partition_, HYSTERESIS * self.sigma_ / 2)
        if self.speed_shape:
            return strings, velocities(points, times, strings)
        return strings, np.empty((0, len(strings.symbols)))

    def _pack(self, snapshots: Snapshots, request: Request) -> Values:
        strings, motion = self._spell(snapshots)
        if self.speed_shape:
            motion = motion / (HALVING_SIGMAS * self.speed_sigma_)
        unit = HALVING_SIGMAS * self.sigma_
        local, by_zone = describe_zones(self.zones, self.partition_, unit, len(motion))
        fields = np.vstack([by_zone[:, strings.symbols], motion])
        # The quick sum cannot vouch for a 0, which is what most pairs score without centroids.
        recurrence = QUICK_PATHS if self.zones == "centroid" else ALL_PATHS
        loop = global_alignment(local, fields, strings.offsets, self.band, request, recurrence)
        return LogKernelValues(loop, request.as_distance)
