"""Brun, Saggese and Vento's clustering by repeated kernel-PCA splits."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, is_auto, require_count, require_positive
from stck.learners.base import MAX_MATRIX_SIDE, Data, Metric, is_too_many
from stck.learners.cluster.base import MatrixClusterer, too_few_shapes
from stck.learners.cluster.splitting import Division, Features, Space, Squares, auto_max_mse, divide
from stck.learners.embedding import Embedding
from stck.measures.base import Measure
from stck.measures.matrices import require_true_kernel
from stck.trajectories import Trajectories


class DivisiveClustering(MatrixClusterer):
    """Keeps splitting the cluster with the largest squared error, along its first kernel-PCA axis.

    Parameters
    ----------
    kernel : a positive semi-definite kernel; None for `STCK()`; or a "precomputed" Gram matrix.
    max_mse : stop once the mean squared distance to the clusters' means is at most this. "auto" is
        a tenth of its value for one cluster, or, if that is more, half the mean squared distance
        to a trajectory's sqrt(N)-th nearest.
    n_clusters : stop at this many. With `max_mse="auto"`, exactly this many are made.
    max_samples : more trajectories than this are split in their `Embedding`, not their matrix.
        None always takes the matrix.
    n_jobs, progress, backend : as for `stck.gram`.

    Attributes
    ----------
    labels_ : each trajectory's cluster, numbered from the largest down.
    medoid_indices_ : the trajectory nearest to each cluster's mean.
    n_clusters_, max_mse_ : the number of clusters, and the limit in use.
    mse_, cluster_mse_ : the mean squared error of all trajectories, and of each cluster.
    embedding_ : the fitted `Embedding`; None if the matrix was used.
    kernel_, trajectories_ : the fitted kernel and the training set; None if precomputed.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=40, random_state=0)
    >>> stck.DivisiveClustering().fit(plays).n_clusters_
    4
    """

    _parameter = "kernel"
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

    def fit(self, X: Any, y: Any = None) -> Self:
        k = None if self.n_clusters is None else require_count("n_clusters", self.n_clusters)
        limit = 0.0 if is_auto(self.max_mse) else require_positive("max_mse", self.max_mse)
        space = self._space(self._read(X))
        if self.embedding_ is not None and not k and 0 < limit < self.embedding_.residuals_.mean():
            raise StckError(
                f"max_mse is below the {self.embedding_.residuals_.mean():.2g} that the embedding "
                "of these trajectories leaves out; raise max_mse, or max_samples."
            )
        self.max_mse_ = limit if limit or k else auto_max_mse(space)
        labels, errors, medoids = divide(space, self.max_mse_, k or len(space))
        if k and not limit and len(errors) < k:
            raise too_few_shapes(f"make {k} clusters", len(space), len(errors))
        order = self._keep(labels, medoids)
        self._clusters = Division(self.labels_, errors[order], self.medoid_indices_)
        self.mse_ = float(errors.sum() / len(labels))
        self.cluster_mse_: Floats = errors[order] / self._clusters.sizes
        if isinstance(space, Features):
            self._means = self._clusters.averaging().T @ space.features
        return self

    def _space(self, data: Data) -> Space:
        self.embedding_ = None
        if is_too_many(data, self.max_samples):
            self._learn(data)
            self.embedding_ = Embedding(self.kernel_, **self._execution()._asdict())
            return Features(self.embedding_.fit_transform(data), self.embedding_.residuals_)
        self._require_room(data, n_copies=1)
        self._learn(data)
        distances = self._own_distances(data)
        return Squares(np.square(distances, out=distances))

    def predict(self, X: Any) -> Ints:
        """The cluster with the nearest mean. A split is final, so `labels_` may differ a little."""
        check_is_fitted(self)
        if self.embedding_ is not None:
            products = self.embedding_.transform(X) @ self._means.T
            return np.asarray((np.square(self._means).sum(axis=1) - 2 * products).argmin(axis=1))
        blocks = self._distance_blocks(self._as_input(X, len(self.labels_)))
        to_means = (self._clusters.squared_distances(block**2) for block in blocks)
        return np.concatenate([block.argmin(axis=1) for block in to_means])

    def _measure(self, training: Trajectories) -> Measure:
        return require_true_kernel(type(self).__name__, super()._measure(training))
