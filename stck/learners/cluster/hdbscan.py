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
from stck.trajectories import TrajectoriesLike

# At its peak the library holds two more matrices.
N_COPIES = 2


class HDBSCAN(MatrixClusterer):
    """Finds dense clusters of any number and shape, and labels what lies between them -1.

    Parameters
    ----------
    metric : Measure or "precomputed", default=None
        A distance, or a kernel whose own distance is used. None means ``stck.Motion()``. With
        "precomputed", the input is distances to the training set.
    min_cluster_size : int or "auto", default="auto"
        The size of the smallest cluster. "auto" is the natural logarithm of the number of
        trajectories, rounded, and at least 5.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar, as for `stck.gram`.
    backend : str or distributed.Client, default="cpu"
        Where to compute, as for `stck.gram`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_trajectories,)
        Each trajectory's cluster, numbered from the largest down; -1 for noise.
    medoid_indices_ : ndarray of shape (n_clusters_,)
        The trajectory at the centre of each cluster.
    n_clusters_ : int
        The number of clusters.
    min_cluster_size_ : int
        The size in use.
    core_distances_ : ndarray of shape (n_trajectories,)
        The distance within which each trajectory has `min_cluster_size_` neighbours.
    metric_ : Measure or None
        The fitted measure; None if precomputed.

    See Also
    --------
    stck.KMedoids : Clusters that hold every trajectory, for sets of any size.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=40, noise=0.01, random_state=0)
    >>> stck.HDBSCAN().fit(plays).n_clusters_
    4
    """

    _stored = (*MatrixClusterer._stored, "min_cluster_size_", "core_distances_")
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

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The training set. If precomputed, its square matrix.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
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
        matrix = self._set.own_distances(data).astype(np.float64, copy=False)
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

    def predict(self, X: TrajectoriesLike) -> Ints:
        """Give each trajectory the label of its nearest training trajectory.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The clusters; -1 beyond that trajectory's core distance.
        """
        nearest, gaps = self._nearest(X)
        return np.where(gaps <= self.core_distances_[nearest], self.labels_[nearest], -1)

    def _needed(self) -> None:
        return None
