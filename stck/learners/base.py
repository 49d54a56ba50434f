"""What every learner shares: its training set, a sample of it, and how it computes."""

from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import InputTags, check_random_state

from stck.arrays import Ints
from stck.engine.scheduling import Progress
from stck.errors import require_count
from stck.learners.training import Data, DistanceMatrix, GramMatrix, Tracks, TrainingSet
from stck.measures.base import Estimator, Measure
from stck.measures.computing import Execution
from stck.measures.kernels.motion import Motion
from stck.measures.matrices import as_measure
from stck.trajectories import Trajectories

Metric = Measure | Literal["precomputed"] | None
# Beyond this many trajectories, learners that need a whole matrix take a sample or an embedding.
MAX_MATRIX_SIDE = 5000


def default_measure() -> Measure:
    return Motion()


def measure_for_learning(name: str, choice: object) -> Measure:
    return as_measure(name, default_measure() if choice is None else choice)._for_routes()


def random_sample(size: int, count: int, random_state: Any) -> Ints:
    return np.sort(check_random_state(random_state).choice(size, count, replace=False))


def taken(data: Data, sample: Ints | None) -> Data:
    return data if sample is None else data[sample]


class Runner(Estimator):
    """An estimator that computes matrices. Clones share a Dask client; pickles drop it."""

    n_jobs: int | None
    progress: Progress
    backend: Any

    def _execution(self) -> Execution:
        return Execution(self.n_jobs, self.progress, self.backend)

    def __sklearn_clone__(self) -> Self:
        twin = super(Runner, copy(self)).__sklearn_clone__()
        twin.backend = self.backend
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state if isinstance(self.backend, str) else state | {"backend": "cpu"}


class Model(Estimator):
    """An estimator that keeps its training set, of which a saved file holds only a part."""

    _stored: ClassVar[tuple[str, ...]] = ("_training",)
    _training: TrainingSet

    @property
    def trajectories_(self) -> Trajectories | None:
        """The training set; None if it was a matrix, or if it was not saved."""
        return self._training.whole

    def _needed(self) -> Ints | None:
        """The training trajectories that its answers rest on; None for all."""
        return None


class Learner(Model, Runner):
    """A model of the distances between trajectories."""

    # A precomputed "metric" is a matrix of distances, and a precomputed "kernel" a Gram matrix.
    _parameter: ClassVar[Literal["metric", "kernel"]] = "metric"
    _way_out: ClassVar[str] = "lower max_samples"
    _skips_jumps: ClassVar[bool] = False

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {self._parameter: default_measure()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if not isinstance(self._unfitted_set(), Tracks):
            tags.input_tags = InputTags(pairwise=True, positive_only=self._parameter == "metric")
        return tags

    def _unfitted_set(self) -> TrainingSet:
        """The one place that tells trajectories from a precomputed matrix."""
        choice = getattr(self, self._parameter)
        if isinstance(choice, str) and choice == "precomputed":
            return DistanceMatrix() if self._parameter == "metric" else GramMatrix()
        return Tracks(skips_jumps=self._skips_jumps)

    @property
    def _set(self) -> TrainingSet:
        """The training set, computing as the parameters say now."""
        return replace(self._training, execution=self._execution())

    def _measure(self, training: Trajectories) -> Measure:
        return measure_for_learning(self._parameter, self._or_default(self._parameter))

    def _read(self, X: Any) -> Data:
        """Forget the last fit, and check the new training data."""
        for name in self._stored:
            self.__dict__.pop(name, None)
        self._training = self._unfitted_set()
        return self._training.read(X)

    def _is_too_many(self, data: Data, max_samples: int | None) -> bool:
        limit = np.inf if max_samples is None else require_count("max_samples", max_samples, 2)
        return self._training.exceeds(data, limit)

    def _sample(self, data: Data, max_samples: Any, random_state: Any) -> Ints | None:
        """The sorted indices of a random sample; None if all fit."""
        is_needed = self._is_too_many(data, max_samples)
        return random_sample(len(data), max_samples, random_state) if is_needed else None

    def _require_room(self, data: Data, n_copies: int) -> None:
        self._training.require_room(data, n_copies, type(self).__name__, self._way_out)

    def _learn(self, data: Data) -> None:
        """Fit the measure, and keep the training set."""
        self._training = replace(self._set.fit(data, self._measure), execution=Execution())
        Learner._restore(self)

    def _restore(self) -> None:
        setattr(self, f"{self._parameter}_", getattr(self._training, "measure", None))
