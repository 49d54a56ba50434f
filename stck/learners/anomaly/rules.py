"""The two ways to score a track from its distances to the training set. Higher is stranger."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from stck.arrays import Floats, Mask
from stck.engine.scheduling import Neighbours
from stck.errors import StckError, StckWarning
from stck.learners.anomaly.calibration import fit_scale, threshold, within_rate
from stck.learners.anomaly.traffic import Deviations, Traffic
from stck.learners.base import MAX_MATRIX_SIDE
from stck.learners.cluster.splitting import Squares, auto_max_mse, divide
from stck.learners.matrix import nearest_in
from stck.learners.training import Data, Tracks, TrainingSet
from stck.measures.base import Measure
from stck.measures.kernels.motion import Motion
from stck.measures.matrices import require_true_kernel
from stck.trajectories.layout import Layout
from stck.trajectories.schema import fit_schema

# The share of the false alarms for each measurement: the kernel's route, then the `Deviations`.
ROUTE, LANE, MAX_OFFSET, DETOUR, DURATION, STOP, WEAVING = range(7)
SHARES = np.array([0.2, 0.5, 0.1, 0.05, 0.05, 0.1, 0.1])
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


Judgement = tuple[Data, Evidence, Neighbours]


class Rule(ABC):
    """`training` is the sample that it learns from, and `data` is that sample or new input."""

    max_samples: ClassVar[int]  # by default
    threshold: float
    n_neighbors = 1  # that a score rests on

    def measure(self, chosen: Measure) -> Measure:
        """The measure, if the rule can use it."""
        return chosen

    def n_peers(self, n_training: int) -> int:
        return min(max(N_PEERS, self.n_neighbors), n_training - 1)

    def restore(self, layout: Layout | None) -> None:
        """Derive from the training tracks what is not stored."""
        return

    @abstractmethod
    def fit(self, training: TrainingSet, data: Data) -> tuple[Evidence, Neighbours]:
        """Score each training track against the others."""

    @abstractmethod
    def judge(self, training: TrainingSet, data: Data, n_training: int) -> Iterator[Judgement]:
        """Score new input, a part at a time."""

    @abstractmethod
    def are_abnormal(self, scores: Floats, p_values: Floats) -> Mask: ...

    @abstractmethod
    def expected_rate(self, training_rate: float) -> float:
        """Of alarms among normal tracks, given the rate in the training set."""


class Conformal(Rule):
    """Distances to the nearest training tracks, calibrated on the training set itself."""

    # It keeps only neighbours, so time and not memory sets its limit.
    max_samples = 20_000
    _stored = ("rate", "n_neighbors", "threshold", "_scale", "_schema", "_is_for_motion")

    def __init__(self, rate: float, n_neighbors: int) -> None:
        self.rate, self.n_neighbors = rate, n_neighbors

    def restore(self, layout: Layout | None) -> None:
        self._traffic = None
        if layout and self._schema:
            self._traffic = Traffic(layout, self._schema, self._is_for_motion)

    def fit(self, training: TrainingSet, data: Data) -> tuple[Evidence, Neighbours]:
        layout = training.layout_of(data)
        self._schema = fit_schema(layout, "frames")[0] if layout and layout.is_single else None
        self._is_for_motion = isinstance(training, Tracks) and isinstance(training.measure, Motion)
        self.restore(layout)
        neighbours = training.own_neighbours(data, self.n_peers(len(data)))
        route, measurements, deviations = self._measure(neighbours, layout)
        floors = [MIN_DISTANCE * (neighbours.largest or 1)]
        floors += self._traffic.floors if self._traffic else []
        shares = SHARES[: len(floors)] / SHARES[: len(floors)].sum()
        self._scale, scores = fit_scale(measurements, shares, np.array(floors))
        self.threshold = threshold(scores.max(axis=0), self.rate)
        self._warn_of_a_rate_out_of_reach(route, floors[ROUTE])
        return Evidence(scores, route, deviations), neighbours

    def judge(self, training: TrainingSet, data: Data, n_training: int) -> Iterator[Judgement]:
        whole, n_peers = training.layout_of(data), self.n_peers(n_training)
        if self._traffic and whole and whole.categories is None and not whole.is_single:
            raise StckError(
                "The detector was trained on single objects, but these trajectories have several; "
                "give each object an id of its own."
            )
        for part in training.parts(data, 64 * n_peers):
            neighbours = training.neighbours_of(part, n_peers)
            route, measurements, deviations = self._measure(neighbours, training.layout_of(part))
            yield part, Evidence(self._scale.apply(measurements), route, deviations), neighbours

    def are_abnormal(self, scores: Floats, p_values: Floats) -> Mask:
        return within_rate(p_values, self.rate)

    def expected_rate(self, training_rate: float) -> float:
        return self.rate

    def _measure(
        self, neighbours: Neighbours, layout: Layout | None
    ) -> tuple[Floats, Floats, Deviations | None]:
        route = neighbours.distances[:, : self.n_neighbors].mean(axis=1)
        if self._traffic is None or layout is None:
            return route, route[None], None
        deviations = self._traffic.compare(layout, neighbours.indices, self.n_neighbors)
        measurements = [route, *deviations.measurements()][: 1 + len(self._traffic.floors)]
        return route, np.array(measurements), deviations

    def _warn_of_a_rate_out_of_reach(self, route: Floats, rounding: float) -> None:
        n, n_tied = len(route), np.count_nonzero(route >= route.max() - 1e-6 * rounding)
        if self.threshold == np.inf:
            needed = np.ceil(1 / self.rate - 1 - 1e-9)
            cause = (
                f"With only {n} training tracks no alarm can be raised at a false_alarm_rate of "
                f"{self.rate:g}; train on at least {needed:.0f}, or raise it."
            )
        elif n_tied > max(self.rate * (n + 1), self.n_neighbors):
            cause = (
                f"{n_tied:,} of the {n:,} training tracks tie for the greatest distance from their "
                f"neighbours, too many to meet a false_alarm_rate of {self.rate:g} by route; "
                "use a kernel that tells them apart, or more varied tracks."
            )
        else:
            return
        warnings.warn(cause, StckWarning, stacklevel=4)


class ClusterError(Rule):
    """The paper's rule: the squared distance to the nearest cluster, over that cluster's error."""

    max_samples = MAX_MATRIX_SIDE
    _stored = ("threshold", "_division", "_mse")

    def __init__(self, alpha: float) -> None:
        self.threshold = alpha

    def measure(self, chosen: Measure) -> Measure:
        return require_true_kernel("The rule 'mse'", chosen)

    def fit(self, training: TrainingSet, data: Data) -> tuple[Evidence, Neighbours]:
        training.require_room(data, 1, "AnomalyDetector", "lower max_samples")
        distances = training.own_distances(data)
        neighbours = nearest_in(distances, self.n_peers(len(data)), skips_itself=True)
        squares = np.square(distances, out=distances)
        # A cluster nearly as loose as the whole set would pass every track, however strange.
        loosest = squares.mean() / 2 * LOOSEST
        space = Squares(squares)
        self._division = clusters = divide(space, auto_max_mse(space), len(squares), loosest)
        sizes, (n, k) = clusters.sizes, (len(squares), len(clusters.errors))
        # One member lies on its own mean, so it is given the pooled error instead.
        mse = (clusters.errors + clusters.errors.sum() / max(n - k, 1)) / sizes
        self._mse = np.maximum(mse, MIN_DISTANCE**2 * (squares.max() or 1))
        to_means, own = clusters.squared_distances(squares), (np.arange(n), clusters.labels)
        # Without a member, its cluster's mean moves away from it.
        size = sizes[clusters.labels]
        without = to_means[own] * (size / np.maximum(size - 1, 1)) ** 2
        to_means[own] = np.where(size > 1, without, np.inf)
        return self._score(to_means), neighbours

    def judge(self, training: TrainingSet, data: Data, n_training: int) -> Iterator[Judgement]:
        for part in training.parts(data, n_training):
            distances = np.vstack(list(training.distance_blocks(part)))
            evidence = self._score(self._division.squared_distances(np.square(distances)))
            yield part, evidence, nearest_in(distances, self.n_peers(n_training))

    def are_abnormal(self, scores: Floats, p_values: Floats) -> Mask:
        return scores > self.threshold

    def expected_rate(self, training_rate: float) -> float:
        return training_rate

    def _score(self, to_means: Floats) -> Evidence:
        nearest = to_means.min(axis=1)
        return Evidence((nearest / self._mse[to_means.argmin(axis=1)])[None], np.sqrt(nearest))
