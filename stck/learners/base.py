"""What every learner shares: getting distances to its training set, or to a sample of it."""

from collections.abc import Iterator
from copy import copy
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import InputTags, check_random_state

from stck.arrays import Ints
from stck.engine.scheduling import Neighbours, Progress
from stck.engine.simd import announcing_compilation
from stck.errors import require_count
from stck.learners.matrix import as_distances, as_matrix, kernel_distances, nearest_in, row_blocks
from stck.measures.base import Estimator, Measure, fitted
from stck.measures.computing import Execution, compute_matrix, compute_nearest, in_parts
from stck.measures.kernels.stck import STCK
from stck.measures.matrices import as_measure
from stck.memory import require_memory
from stck.trajectories import Trajectories, as_trajectories

Metric = Measure | Literal["precomputed"] | None
Data = np.ndarray | Trajectories
# Beyond this many trajectories, learners that need a whole matrix take a sample or an embedding.
MAX_MATRIX_SIDE = 5000


def is_too_many(data: Data, max_samples: int | None) -> bool:
    """A caller's matrix is never too large: it is there already."""
    limit = np.inf if max_samples is None else require_count("max_samples", max_samples, least=2)
    return not isinstance(data, np.ndarray) and len(data) > limit


def draw_sample(data: Data, max_samples: int | None, random_state: Any) -> Ints | None:
    """The sorted indices of a random sample; None if all fit."""
    if not is_too_many(data, max_samples):
        return None
    return np.sort(check_random_state(random_state).choice(len(data), max_samples, replace=False))


def taken(data: Data, sample: Ints | None) -> Data:
    return data if sample is None else data[sample]


class Runner(Estimator):
    """An estimator that computes matrices. Clones share a Dask client; pickles drop it."""

    n_jobs: int | None
    progress: Progress
    backend: Any

    def _running(self) -> Execution:
        return Execution(self.n_jobs, self.progress, self.backend)

    def __sklearn_clone__(self) -> Self:
        twin = super(Runner, copy(self)).__sklearn_clone__()
        twin.backend = self.backend
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state if isinstance(self.backend, str) else state | {"backend": "cpu"}


class Learner(Runner):
    # A precomputed "metric" is a matrix of distances, and a precomputed "kernel" a Gram matrix.
    _parameter: ClassVar[Literal["metric", "kernel"]] = "metric"
    _way_out: ClassVar[str] = "lower max_samples"

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {self._parameter: STCK()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._is_precomputed():
            tags.input_tags = InputTags(pairwise=True, positive_only=self._parameter == "metric")
        return tags

    def _is_precomputed(self) -> bool:
        choice = getattr(self, self._parameter)
        return isinstance(choice, str) and choice == "precomputed"

    def _measure(self, training: Trajectories) -> Measure:
        return as_measure(self._parameter, getattr(self, self._parameter))

    @property
    def _fitted_measure(self) -> Measure:
        return getattr(self, f"{self._parameter}_")

    def _as_input(self, X: Any, n_columns: int | None = None) -> Data:
        if not self._is_precomputed():
            return as_trajectories(X)
        return (as_distances if self._parameter == "metric" else as_matrix)(X, n_columns)

    def _require_room(self, data: Data, n_copies: int) -> None:
        """For the matrix of `data`, and the solver's copies of it."""
        is_ready = isinstance(data, np.ndarray) and self._parameter == "metric"
        # A caller's float32 matrix is widened for the solvers that copy it.
        is_extra = not is_ready or (n_copies and np.asarray(data).dtype != np.float64)
        what = f"{type(self).__name__} on {len(data):,} trajectories"
        remedy = (
            "fit on fewer, and predict the rest" if isinstance(data, np.ndarray) else self._way_out
        )
        require_memory(8 * (n_copies + bool(is_extra)) * len(data) ** 2, what, remedy)

    def _learn(self, data: Data) -> None:
        """Fit the measure, and keep the training set."""
        self._n_training, measure, self.trajectories_ = len(data), None, None
        if isinstance(data, np.ndarray):
            self._norms = None if self._parameter == "metric" else data.diagonal().astype(float)
        else:
            with announcing_compilation(self.progress is not False):
                measure, self.trajectories_ = fitted(self._measure(data), data), data
        setattr(self, f"{self._parameter}_", measure)

    def _own_distances(self, data: Data) -> np.ndarray:
        """Among training data. Only a caller's own matrix of distances is not ours to overwrite."""
        if isinstance(data, np.ndarray):
            return data if self._norms is None else kernel_distances(data, self._norms, True)
        return compute_matrix(self._fitted_measure, data, None, self._execution(), as_distance=True)

    def _own_neighbours(self, data: Any, count: int) -> Neighbours:
        """Among training data, each one's nearest others."""
        if isinstance(data, np.ndarray):
            return nearest_in(self._own_distances(data), count, skips_itself=True)
        return compute_nearest(self._fitted_measure, data, None, count, self._execution())

    def _references(self, among: Ints | None) -> Trajectories:
        training: Any = self.trajectories_
        return training if among is None else training[among]

    def _distance_blocks(self, data: Data, among: Ints | None = None) -> Iterator[np.ndarray]:
        """A few rows at a time, the distances from new input to some or all of the training set."""
        if isinstance(data, np.ndarray):
            columns = slice(None) if among is None else among
            for rows in row_blocks(*data.shape):
                block = data[rows, columns]
                yield (
                    block if self._norms is None else kernel_distances(block, self._norms[columns])
                )
            return
        references, options = self._references(among), self._execution()
        for _, part in in_parts(data, len(references)):
            yield compute_matrix(self._fitted_measure, part, references, options, as_distance=True)

    def _neighbours_of(self, data: Data, count: int, among: Ints | None = None) -> Neighbours:
        """New input's nearest in the training set, or as indices into `among`."""
        if isinstance(data, np.ndarray):
            found = [nearest_in(block, count) for block in self._distance_blocks(data, among)]
        else:
            references, options = self._references(among), self._execution()
            found = [
                compute_nearest(self._fitted_measure, part, references, count, options)
                for _, part in in_parts(data, count)
            ]
        distances, indices, largest = zip(*found, strict=True)
        return Neighbours(np.vstack(distances), np.vstack(indices), max(largest))
