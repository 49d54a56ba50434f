"""The two ways to score a track from its distances to the training set. Higher is stranger."""

import warnings
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats
from stck.engine.scheduling import Neighbours
from stck.errors import StckWarning
from stck.learners.anomaly.calibration import fit_scale, threshold
from stck.learners.anomaly.traffic import Deviations, Traffic
from stck.learners.cluster.splitting import Squares, auto_max_mse, divide
from stck.trajectories.layout import Layout

# The share of the false alarms for each measurement: the kernel's route, then `Deviations`'s five.
ROUTE, LANE, MAX_OFFSET, DETOUR, DURATION, STOP = range(6)
SHARES = np.array([0.2, 0.5, 0.1, 0.05, 0.05, 0.1])
# How many tracks, the nearest by the kernel, show what is usual on a route.
N_PEERS = 10
# Errors below this share of the training set's largest distance are rounding.
MIN_DISTANCE = 1e-6
# For the paper's rule, the most that a cluster's mean error may be, as a share of the whole set's.
LOOSEST = 0.5


class Evidence(NamedTuple):
    scores: Floats  # (measurements, tracks); a track's score is its highest
    distance: Floats  # to the nearest training tracks, or to the nearest cluster's mean
    deviations: Deviations | None = None


class Conformal:
    """Distances to the nearest training tracks, calibrated on the training set itself."""

    def __init__(self, false_alarm_rate: float, n_neighbors: int) -> None:
        self._rate, self._n_neighbors = false_alarm_rate, n_neighbors

    def fit(self, neighbours: Neighbours, layout: Layout | None) -> Evidence:
        """Score each training track against the others. `layout` is given for single objects."""
        self._traffic = None if layout is None else Traffic(layout)
        route, measurements, deviations = self._measure(neighbours, layout)
        floors = [MIN_DISTANCE * (neighbours.largest or 1)]
        floors += self._traffic.floors if self._traffic else []
        shares = SHARES[: len(floors)] / SHARES[: len(floors)].sum()
        self._scale, scores = fit_scale(measurements, shares, np.array(floors))
        self.threshold = threshold(scores.max(axis=0), self._rate)
        self._warn_of_a_rate_out_of_reach(route, floors[ROUTE])
        return Evidence(scores, route, deviations)

    def judge(self, neighbours: Neighbours, layout: Layout | None) -> Evidence:
        route, measurements, deviations = self._measure(neighbours, layout)
        return Evidence(self._scale.apply(measurements), route, deviations)

    def _measure(
        self, neighbours: Neighbours, layout: Layout | None
    ) -> tuple[Floats, Floats, Deviations | None]:
        route = neighbours.distances[:, : self._n_neighbors].mean(axis=1)
        if self._traffic is None or layout is None:
            return route, route[None], None
        deviations = self._traffic.compare(layout, neighbours.indices, self._n_neighbors)
        return route, np.array([route, *deviations.measurements()]), deviations

    def _warn_of_a_rate_out_of_reach(self, route: Floats, rounding: float) -> None:
        n, n_tied = len(route), np.count_nonzero(route >= route.max() - 1e-6 * rounding)
        if self.threshold == np.inf:
            needed = np.ceil(1 / self._rate - 1 - 1e-9)
            cause = (
                f"With only {n} training tracks no alarm can be raised at a false_alarm_rate of "
                f"{self._rate:g}; train on at least {needed:.0f}, or raise it."
            )
        elif n_tied > max(self._rate * (n + 1), self._n_neighbors):
            cause = (
                f"{n_tied:,} of the {n:,} training tracks tie for the greatest distance from their "
                f"neighbours, too many to meet a false_alarm_rate of {self._rate:g} by route; "
                "use a kernel that tells them apart, or more varied tracks."
            )
        else:
            return
        warnings.warn(cause, StckWarning, stacklevel=4)


class ClusterError:
    """The paper's rule: the squared distance to the nearest cluster, over that cluster's error."""

    def __init__(self, alpha: float) -> None:
        self.threshold = alpha

    def fit(self, distances: Floats) -> Evidence:
        """Score each training track against the others. The distances are left squared."""
        squares = np.square(distances, out=distances)
        # A cluster nearly as loose as the whole set would pass every track, however strange.
        loosest = squares.mean() / 2 * LOOSEST
        space = Squares(squares)
        self.clusters = clusters = divide(space, auto_max_mse(space), len(squares), loosest)
        sizes, (n, k) = clusters.sizes, (len(squares), len(clusters.errors))
        # One member lies on its own mean, so it is given the pooled error instead.
        mse = (clusters.errors + clusters.errors.sum() / max(n - k, 1)) / sizes
        self._mse = np.maximum(mse, MIN_DISTANCE**2 * (squares.max() or 1))
        to_means, own = clusters.squared_distances(squares), (np.arange(n), clusters.labels)
        # Without a member, its cluster's mean moves away from it.
        size = sizes[clusters.labels]
        without = to_means[own] * (size / np.maximum(size - 1, 1)) ** 2
        to_means[own] = np.where(size > 1, without, np.inf)
        return self._score(to_means)

    def judge(self, distances: Floats) -> Evidence:
        return self._score(self.clusters.squared_distances(np.square(distances)))

    def _score(self, to_means: Floats) -> Evidence:
        nearest = to_means.min(axis=1)
        return Evidence((nearest / self._mse[to_means.argmin(axis=1)])[None], np.sqrt(nearest))
