"""Density clustering on a trajectory distance."""

import math
import warnings
from typing import Any, Self

import numpy as np

from stck.arrays import Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, StckWarning, is_auto, require_count
from stck.learners.base import Metric
from stck.learners.cluster.base import MatrixClusterer
from stck.learners.matrix import medoid_of, nearest_in

# At its peak the library holds two more matrices.
N_COPIES = 2


class HDBSCAN(MatrixClusterer):
    """Finds dense clusters of any number and shape, and labels what lies between them -1.

    Parameters
    ----------
    metric : a kernel, whose own distance is used; `DTW` or `Hausdorff`; None for `STCK()`; or
        "precomputed" distances.
    min_cluster_size : "auto" is the natural logarithm of the number of trajectories, rounded, and
        at least 5. A trajectory's core distance is the distance to this many neighbours.
    n_jobs, progress, backend : as for `stck.gram`.

    Attributes
    ----------
    labels_ : each trajectory's cluster, numbered from the largest down; -1 for noise.
    medoid_indices_ : the trajectory at the centre of each cluster.
    n_clusters_, min_cluster_size_, core_distances_ : as found and used.
    metric_, trajectories_ : the fitted kernel and the training set; None if precomputed.
    """

    _way_out = (
        "fit on a sample and predict the rest, "
        "or give the features of stck.Embedding to sklearn.cluster.HDBSCAN"
    )

    def __init__(
        self,
        metric: Metric = None,
        min_cluster_size: int | str = "auto",
        *,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.metric = metric
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        import hdbscan

        self._require_room(data := self._read(X), N_COPIES)
        size = max(5, round(math.log(len(data))))
        if not is_auto(self.min_cluster_size):
            size = require_count("min_cluster_size", self.min_cluster_size, least=2)
        if len(data) <= size:
            raise StckError(
                f"min_cluster_size is {size}, but there are only {len(data)} trajectories; "
                "lower it, or use k-medoids."
            )
        self._learn(data)
        matrix = self._own_distances(data).astype(np.float64, copy=False)
        labels = hdbscan.HDBSCAN(min_cluster_size=size, metric="precomputed").fit(matrix).labels_
        if labels.max() < 0:
            warnings.warn(
                "HDBSCAN found no clusters, so every label is -1; "
                "lower min_cluster_size, or use k-medoids.",
                StckWarning,
                stacklevel=2,
            )
        self.min_cluster_size_ = size
        self.core_distances_ = nearest_in(matrix, size, skips_itself=True).distances[:, -1]
        medoids = [
            medoid_of(matrix, np.flatnonzero(labels == label)) for label in range(labels.max() + 1)
        ]
        self._keep(labels, np.array(medoids, np.int64))
        return self

    def predict(self, X: Any) -> Ints:
        """The nearest training trajectory's label within its core distance, and -1 beyond."""
        nearest, gaps = self._nearest(X, medoids_only=False)
        return np.where(gaps <= self.core_distances_[nearest], self.labels_[nearest], -1)
