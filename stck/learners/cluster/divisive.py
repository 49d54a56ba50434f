"""Brun, Saggese and Vento's clustering by repeated kernel-PCA splits."""

from typing import Any, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, is_auto, require_count, require_positive
from stck.learners.base import MAX_MATRIX_SIDE, Metric
from stck.learners.cluster.base import MatrixClusterer, too_few_shapes
from stck.learners.cluster.splitting import (
    ERROR_SHARE,
    Division,
    Features,
    Space,
    Squares,
    auto_max_mse,
    divide,
)
from stck.learners.embedding import Embedding
from stck.learners.training import Data, Tracks
from stck.measures.base import Measure
from stck.measures.kernels.motion import Motion
from stck.measures.matrices import require_true_kernel
from stck.trajectories import Trajectories, TrajectoriesLike


class DivisiveClustering(MatrixClusterer):
    """Clusters by splitting again and again along the first kernel-PCA axis.

    Each step splits the cluster with the largest squared error [1]_.

    Parameters
    ----------
    kernel : Kernel or "precomputed", default=None
        A positive semi-definite kernel. None means ``stck.Motion()``. With "precomputed", the input
        is a Gram matrix with the training set.
    max_mse : float or "auto", default="auto"
        Stop once the mean squared distance to the clusters' means is at most this. "auto" is a
        tenth of its value for one cluster or, if that is more, half the mean squared distance to a
        trajectory's sqrt(N)-th nearest.
    n_clusters : int, default=None
        Stop at this many clusters. With ``max_mse="auto"``, exactly this many are made.
    max_samples : int or None, default=5000
        More trajectories than this are split in their `Embedding`, and not in their matrix. None
        always takes the matrix.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar, as for `stck.gram`.
    backend : str or distributed.Client, default="cpu"
        Where to compute, as for `stck.gram`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_trajectories,)
        Each trajectory's cluster, numbered from the largest down.
    medoid_indices_ : ndarray of shape (n_clusters_,)
        The trajectory nearest to each cluster's mean.
    n_clusters_ : int
        The number of clusters.
    max_mse_ : float
        The limit in use.
    mse_ : float
        The mean squared error of all trajectories.
    cluster_mse_ : ndarray of shape (n_clusters_,)
        The mean squared error of each cluster.
    embedding_ : Embedding or None
        The fitted embedding; None if the matrix was used.
    kernel_ : Measure or None
        The fitted measure; None if precomputed.

    See Also
    --------
    stck.KMedoids : Clusters around real trajectories, for any distance.

    References
    ----------
    .. [1] L. Brun, A. Saggese and M. Vento, "Learning and classification of car trajectories in
       road video by string kernels".

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=40, random_state=0)
    >>> stck.DivisiveClustering().fit(plays).n_clusters_
    4
    """

    _parameter = "kernel"
    _stored = (
        *MatrixClusterer._stored,
        "max_mse_",
        "mse_",
        "cluster_mse_",
        "embedding_",
        "_division",
        "_means",
    )
    kernel_: Any

    def __init__(
        self,
        kernel: Metric = None,
        max_mse: float | str = "auto",
        n_clusters: int | None = None,
        *,
        max_samples: int | None = MAX_MATRIX_SIDE,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.kernel = kernel
        self.max_mse = max_mse
        self.n_clusters = n_clusters
        self.max_samples = max_samples
        self.n_jobs = n_jobs
        self.progress = progress
        self.backend = backend

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Split the trajectories into clusters.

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
        k = None if self.n_clusters is None else require_count("n_clusters", self.n_clusters)
        limit = 0.0 if is_auto(self.max_mse) else require_positive("max_mse", self.max_mse)
        space = self._space(self._read(X))
        if self.embedding_ is not None and not k and 0 < limit < self.embedding_.residuals_.mean():
            raise StckError(
                f"max_mse is below the {self.embedding_.residuals_.mean():.2g} that the embedding "
                "of these trajectories leaves out; raise max_mse, or max_samples."
            )
        # Under Motion, the ways of travel alone make about half of the whole error.
        share = ERROR_SHARE / (2 if isinstance(self.kernel_, Motion) else 1)
        self.max_mse_ = limit if limit or k else auto_max_mse(space, share)
        labels, errors, medoids = divide(space, self.max_mse_, k or len(space))
        if k and not limit and len(errors) < k:
            raise too_few_shapes(f"make {k} clusters", len(space), len(errors))
        order = self._keep(labels, medoids)
        self._division = Division(self.labels_, errors[order], self.medoid_indices_)
        self.mse_ = float(errors.sum() / len(labels))
        self.cluster_mse_: Floats = errors[order] / self._division.sizes
        if isinstance(space, Features):
            self._means = self._division.averaging().T @ space.features
        return self

    def _space(self, data: Data) -> Space:
        self.embedding_ = None
        if self._is_too_many(data, self.max_samples):
            self._learn(data)
            self.embedding_ = Embedding(self.kernel_, **self._execution()._asdict())
            return Features(
                self.embedding_._fit_transform(self._compared(data)), self.embedding_.residuals_
            )
        self._require_room(data, n_copies=1)
        self._learn(data)
        distances = self._set.own_distances(data)
        return Squares(np.square(distances, out=distances))

    def predict(self, X: TrajectoriesLike) -> Ints:
        """Put each trajectory in the cluster with the nearest mean.

        A split is final, so for the training set this may differ a little from `labels_`.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The clusters.
        """
        check_is_fitted(self)
        if self.embedding_ is not None:
            products = (
                self.embedding_._transform(self._compared(self._training.read(X))) @ self._means.T
            )
            return np.asarray((np.square(self._means).sum(axis=1) - 2 * products).argmin(axis=1))
        blocks = self._set.distance_blocks(self._training.read(X))
        to_means = (self._division.squared_distances(block**2) for block in blocks)
        return np.concatenate([block.argmin(axis=1) for block in to_means])

    def _compared(self, data: Any) -> Trajectories:
        return cast(Tracks, self._training).compared(data)

    def _needed(self) -> Ints | None:
        return None if self.embedding_ is None else self.medoid_indices_

    def _measure(self, training: Trajectories) -> Measure:
        return require_true_kernel(type(self).__name__, super()._measure(training))
