"""The global alignment kernel on zone strings."""

from typing import Any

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
from stck.trajectories import as_trajectories
from stck.trajectories.parsing.columns import axis_names
from stck.trajectories.snapshots import Snapshots

ZONES = ("centroid", "dirac", "border")
# As a share of the zones' spacing, how far past a border a track must be to have crossed it.
HYSTERESIS = 0.1


class ZoneKernel(Kernel):
    """Aligns the strings of zones that two tracks cross, as `GAK` aligns positions.

    `fit` cuts the scene into boxes, small where the training tracks are dense.

    Parameters
    ----------
    n_zones : "auto" is 32, or the number of distinct positions if that is less.
    zones : how alike two zones are. "centroid" is a Gaussian of the distance between their
        centroids. "dirac" is 1 for the same zone and else 0. "border" also gives neighbours their
        shared border over twice the longest perimeter.
    speed_shape : also compare the velocities within the zones, by a Gaussian.
    band : as for `GAK`, counted in symbols.

    Attributes
    ----------
    zones_ : a table of each zone's centroid, edges and number of training points.
    n_zones_, sigma_ : their number, and twice the median spacing of neighbours' centroids.
    speed_sigma_ : with `speed_shape`, the median size of the training symbols' velocities.

    Examples
    --------
    >>> import stck
    >>> east, west = [[0, 0], [1, 0], [8, 0], [9, 0]], [[9, 0], [0, 0]]
    >>> kernel = stck.ZoneKernel(n_zones=2).fit([east, west])
    >>> [string.tolist() for string in kernel.strings([east, west])]
    [[0, 1], [1, 0]]
    """

    positive_semidefinite = shift_invariant = True

    def __init__(
        self,
        n_zones: int | str = "auto",
        zones: str = "centroid",
        speed_shape: bool = False,
        band: int | None = None,
    ) -> None:
        self.n_zones = n_zones
        self.zones = zones
        self.speed_shape = speed_shape
        self.band = band

    def strings(self, X: Any) -> list[Ints]:
        """For each track, the zones that it crosses in turn, as rows of `zones_`."""
        check_is_fitted(self)
        strings, _ = self._spell(self.schema_.conform(as_trajectories(X).layout))
        return np.split(strings.symbols, strings.offsets[1:-1])

    @property
    def zones_(self) -> pd.DataFrame:
        check_is_fitted(self)
        scene, origin = self.partition_, self.schema_.origin
        columns: dict[str, Floats] = {}
        for suffix, values in (("", scene.centroids), ("_min", scene.lower), ("_max", scene.upper)):
            names = (name + suffix for name in axis_names(len(origin)))
            columns.update(zip(names, (values + origin).T, strict=True))
        return pd.DataFrame(columns).assign(n_points=scene.sizes).rename_axis("zone")

    def _fit(self, snapshots: Snapshots) -> None:
        require_single_objects(self, snapshots)
        require_choice("zones", self.zones, ZONES)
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
