"""What every learner on a matrix shares: getting distances to its training set."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import BaseEstimator

from stck.arrays import Ints
from stck.cluster.matrix import as_distances, as_matrix, kernel_distances, row_blocks
from stck.engine.compiler import announcing_compilation
from stck.engine.memory import require_memory
from stck.engine.scheduler import Progress
from stck.kernels.base import Estimator, Measure, fitted
from stck.kernels.matrices import as_measure, distances
from stck.kernels.stck import STCK
from stck.trajectories import Trajectories, as_trajectories

Metric = Measure | Literal["precomputed"] | None
Data = np.ndarray | Trajectories
QUERY_ENTRIES = 2**25


class Learner(Estimator):
    # A precomputed "metric" is a matrix of distances, and a precomputed "kernel" a Gram matrix.
    _parameter: ClassVar[Literal["metric", "kernel"]] = "metric"
    n_jobs: int | None
    progress: Progress
    backend: str

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {self._parameter: STCK()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        return tags

    def _is_precomputed(self) -> bool:
        choice = getattr(self, self._parameter)
        return isinstance(choice, str) and choice == "precomputed"

    def _measure(self, training: Trajectories) -> Measure:
        return as_measure(self._parameter, getattr(self, self._parameter))

    def _as_input(self, X: Any, n_columns: int | None = None) -> Data:
        if not self._is_precomputed():
            return as_trajectories(X)
        return (as_distances if self._parameter == "metric" else as_matrix)(X, n_columns)

    def _read(self, X: Any, n_copies: int) -> Data:
        """Validate the training input, and that the solver's copies of its matrix will fit."""
        data = self._as_input(X)
        is_ready = isinstance(data, np.ndarray) and self._parameter == "metric"
        # A caller's float32 matrix is widened for the solvers that copy it.
        is_extra = not is_ready or (n_copies and np.asarray(data).dtype != np.float64)
        n_matrices = n_copies + bool(is_extra)
        what = f"{type(self).__name__} on {len(data):,} trajectories"
        require_memory(
            8 * n_matrices * len(data) ** 2, what, "fit on a sample, and predict the rest"
        )
        return data

    def _training_distances(self, data: Data) -> np.ndarray:
        """Fit the measure. Only a caller's own matrix of distances is not ours to overwrite."""
        self._n_training = len(data)
        if isinstance(data, np.ndarray):
            self.trajectories_ = None
            setattr(self, f"{self._parameter}_", None)
            self._norms = None if self._parameter == "metric" else data.diagonal().astype(float)
            return data if self._norms is None else kernel_distances(data, self._norms, True)
        with announcing_compilation(self.progress is not False):
            setattr(self, f"{self._parameter}_", fitted(self._measure(data), data))
        self.trajectories_ = data
        return self._distances(data, data)

    def _distances(self, X: Trajectories, Y: Trajectories) -> np.ndarray:
        options = {name: getattr(self, name) for name in ("n_jobs", "progress", "backend")}
        return distances(X, Y, getattr(self, f"{self._parameter}_"), **options)

    def _distance_blocks(self, data: Data, among: Ints | None = None) -> Iterator[np.ndarray]:
        """A few rows at a time, the distances from new input to some or all of the training set."""
        columns = slice(None) if among is None else among
        if isinstance(data, np.ndarray):
            for rows in row_blocks(*data.shape):
                block = data[rows, columns]
                yield (
                    block if self._norms is None else kernel_distances(block, self._norms[columns])
                )
        elif self.trajectories_ is not None:
            references = self.trajectories_ if among is None else self.trajectories_[among]
            for rows in row_blocks(len(data), len(references), QUERY_ENTRIES):
                yield self._distances(data[rows], references)
