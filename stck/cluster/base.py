"""What every clusterer shares: getting distances, numbering clusters and finding the nearest."""

from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.cluster.matrix import as_distances, row_blocks
from stck.engine.compiler import announcing_compilation
from stck.engine.memory import require_memory
from stck.engine.scheduler import Progress
from stck.kernels.base import Estimator, Measure, fitted
from stck.kernels.matrices import as_measure, distances
from stck.kernels.stck import STCK
from stck.trajectories import Trajectories, as_trajectories

Metric = Measure | Literal["precomputed"] | None
QUERY_ENTRIES = 2**25


class Clusterer(ClusterMixin, Estimator):
    metric: Metric
    n_jobs: int | None
    progress: Progress
    labels_: Ints
    medoid_indices_: Ints

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {"metric": STCK()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def _is_precomputed(self) -> bool:
        return isinstance(self.metric, str) and self.metric == "precomputed"

    def _read(self, X: Any, n_copies: int) -> np.ndarray | Trajectories:
        """Validate the training input, and that the solver's copies of its matrix will fit."""
        self.__dict__.pop("labels_", None)
        data = as_distances(X) if self._is_precomputed() else as_trajectories(X)
        # A caller's float32 matrix is widened for the solvers that copy it.
        is_extra = not isinstance(data, np.ndarray) or (n_copies and data.dtype != np.float64)
        n_matrices = n_copies + bool(is_extra)
        what = f"{type(self).__name__} on {len(data):,} trajectories"
        require_memory(
            8 * n_matrices * len(data) ** 2, what, "fit on a sample, and predict the rest"
        )
        return data

    def _training_distances(self, data: np.ndarray | Trajectories) -> np.ndarray:
        if isinstance(data, np.ndarray):
            self.metric_, self.trajectories_ = None, None
            return data
        with announcing_compilation(self.progress is not False):
            self.metric_, self.trajectories_ = fitted(as_measure("metric", self.metric), data), data
        return self._distances(data, data)

    def _distances(self, X: Trajectories, Y: Trajectories) -> np.ndarray:
        return distances(X, Y, self.metric_, n_jobs=self.n_jobs, progress=self.progress)

    def _keep(self, labels: Ints, medoids: Ints) -> None:
        """Number the clusters from the largest down, whatever order the solver found them in."""
        _, first_members, sizes = np.unique(
            labels[labels >= 0], return_index=True, return_counts=True
        )
        order = np.lexsort((first_members, -sizes))
        self.n_clusters_ = len(medoids)
        self.medoid_indices_ = medoids[order]
        self.labels_ = np.append(np.argsort(order), -1)[labels]

    def _nearest(self, X: Any, medoids_only: bool) -> tuple[Ints, Floats]:
        """For each of `X`, the nearest medoid or training trajectory, and the distance to it."""
        check_is_fitted(self)
        among = self.medoid_indices_ if medoids_only else np.arange(len(self.labels_))
        if self.trajectories_ is None:
            matrix = as_distances(X, len(self.labels_))
            blocks = (matrix[rows, among] for rows in row_blocks(*matrix.shape))
        else:
            queries, references = as_trajectories(X), self.trajectories_[among]
            parts = row_blocks(len(queries), len(among), QUERY_ENTRIES)
            blocks = (self._distances(queries[rows], references) for rows in parts)
        nearest, gaps = zip(
            *((block.argmin(axis=1), block.min(axis=1)) for block in blocks), strict=True
        )
        return np.concatenate(nearest), np.concatenate(gaps)
