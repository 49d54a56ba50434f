"""Explicit features for a kernel: randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.engine.backends import SINGLE, is_single_precision
from stck.engine.scheduling import Progress, Source, Tile, is_cluster, progress_bar
from stck.errors import require_count
from stck.learners.base import Runner, measure_for_learning
from stck.measures.base import fitted
from stck.measures.computing import Execution, compute_matrix, in_parts, open_source
from stck.measures.kernels.stck import STCK
from stck.measures.matrices import require_true_kernel
from stck.measures.transformers import Kernel, Transformer
from stck.measures.values import own_values
from stck.memory import require_memory
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories

# Pivots are proposed this many at a time, so that the updates are matrix products.
BLOCK = 48
# With less than this share of its norm left, a trajectory is explained but for rounding.
EXPLAINED = 1e-10
COLUMNS_AT_ONCE = 2**15


class Embedding(ClassNamePrefixFeaturesOutMixin, Transformer, Runner):
    """Features whose dot products are close to the kernel, in time and memory linear in N.

    They come from randomly pivoted Cholesky, a Nyström method. Entry (i, j) of
    ``features @ features.T`` is off by at most ``sqrt(residuals_[i] * residuals_[j])``.

    Parameters
    ----------
    kernel : Kernel, default=None
        A positive semi-definite kernel. None means ``stck.STCK()``, as for `stck.gram`.
    n_components : int, default=256
        The number of features. Fewer are made if they leave nothing out.
    random_state : int or RandomState, default=0
        Seeds the choice of landmarks.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar, as for `stck.gram`.
    backend : str or distributed.Client, default="cpu"
        Where to compute, as for `stck.gram`. Only `transform` uses a Dask cluster.

    Attributes
    ----------
    residuals_ : ndarray of shape (n_trajectories,)
        For each training trajectory, the part of k(i, i) that the features leave out.
    landmark_indices_ : ndarray of shape (n_components_,)
        The trajectories that the features rest on.
    n_components_ : int
        The number of features.
    kernel_ : Kernel
        The fitted kernel.

    See Also
    --------
    stck.gram : The exact matrix.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=100, random_state=0)
    >>> embedding = stck.Embedding(n_components=32)
    >>> features = embedding.fit_transform(plays)
    >>> errors = abs(features @ features.T - stck.gram(plays))
    >>> bool(errors.max() <= embedding.residuals_.max() + 1e-9)
    True
    """

    _stored = (
        "kernel_",
        "residuals_",
        "landmark_indices_",
        "n_components_",
        "_landmarks",
        "_triangle",
    )

    def __init__(
        self,
        kernel: Kernel | None = None,
        n_components: int = 256,
        *,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.backend = backend

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {"kernel": STCK()}

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Choose the landmarks.

        Parameters
        ----------
        X : trajectory-like
            The training set.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit_transform(as_trajectories(X))
        return self

    def _fit_transform(self, data: Trajectories) -> Floats:
        self.__dict__.pop("residuals_", None)
        kernel = measure_for_learning("kernel", self._or_default("kernel"))
        kernel = require_true_kernel("Embedding", kernel)
        random = check_random_state(self.random_state)
        count = min(require_count("n_components", self.n_components), len(data))
        what = f"{count:,} features for each of {len(data):,} trajectories"
        require_memory(8 * count * len(data), what, "lower n_components, or fit on a sample")
        self.kernel_ = fitted(kernel, data)
        with (
            open_source(self.kernel_, [data], False, self._locally()) as source,
            progress_bar(self.progress, count) as expect,
        ):
            source.prepare()
            factor, pivots, residuals = _pivoted_cholesky(source, count, random, expect(1))
        self.landmark_indices_, self.n_components_ = pivots, len(pivots)
        self._landmarks, self._triangle = data[pivots], np.triu(factor[:, pivots])
        self.residuals_ = residuals
        return factor.T

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "residuals_")

    def _transform(self, data: Trajectories) -> Floats:
        from scipy.linalg import solve_triangular

        what = f"{self.n_components_:,} features for each of {len(data):,} trajectories"
        require_memory(8 * self.n_components_ * len(data), what, "transform fewer at a time")
        features = np.empty((len(data), self.n_components_))
        for rows, part in in_parts(data, self.n_components_):
            values = compute_matrix(self.kernel_, part, self._landmarks, self._execution())
            features[rows] = solve_triangular(self._triangle, values.T, "T", overwrite_b=True).T
        return features

    def residuals(self, X: TrajectoriesLike) -> Floats:
        """Compute the part of k(i, i) that the features leave out.

        Parameters
        ----------
        X : trajectory-like
            The trajectories.

        Returns
        -------
        ndarray of shape (len(X),)
            As `residuals_`, for any trajectories.
        """
        check_is_fitted(self)
        explained = np.square(self._transform(data := as_trajectories(X))).sum(axis=1)
        if getattr(self.kernel_, "normalize", True):
            return np.maximum(1 - explained, 0)
        with open_source(self.kernel_, [data], False, self._locally()) as source:
            source.prepare()
            return np.maximum(own_values(source) - explained, 0)

    def _execution(self) -> Execution:
        """Never in single precision: the factorisation would magnify its rounding."""
        execution = super()._execution()
        if is_single_precision(execution.backend):
            return execution._replace(backend=execution.backend.removesuffix(SINGLE))
        return execution

    def _locally(self) -> Execution:
        """Each landmark depends on those before it, which leaves a cluster nothing to share out."""
        execution = self._execution()
        return execution._replace(backend="cpu") if is_cluster(execution.backend) else execution


def _pivoted_cholesky(
    source: Source, count: int, random: np.random.RandomState, advance: Callable[[float], object]
) -> tuple[Floats, Ints, Floats]:
    """The (pivots, N) factor, the pivots, and the residuals.

    Each pivot is drawn in proportion to the residuals. A block's proposals are drawn at once, and
    each is then accepted with the share of its residual that the earlier ones have left.
    """
    from scipy.linalg import solve_triangular

    residuals = own_values(source)
    n, floor = len(residuals), EXPLAINED * residuals
    factor, pivots = np.empty((count, n)), np.empty(count, np.int64)
    done = 0
    while done < count and (chances := residuals * (residuals > floor)).any():
        first, proposals = done, random.choice(n, BLOCK, p=chances / chances.sum())
        earlier, left = factor[:first, proposals], residuals[proposals]
        thresholds = np.maximum(random.uniform(size=BLOCK) * left, floor[proposals])
        block, accepted = np.zeros((BLOCK, BLOCK)), []
        for slot, pivot in enumerate(proposals):
            if done == count or left[slot] <= thresholds[slot]:
                continue
            for start in range(0, n, 4 * COLUMNS_AT_ONCE):
                tile = Tile(
                    slice(pivot, pivot + 1), slice(start, min(start + 4 * COLUMNS_AT_ONCE, n))
                )
                factor[done, tile.columns] = source.entries(tile, source.workers)[0]
            row = factor[done, proposals] - earlier[:, slot] @ earlier - block[:, slot] @ block
            block[slot] = row / np.sqrt(left[slot])
            left -= np.square(block[slot])
            pivots[done], done = pivot, done + 1
            accepted.append(slot)
            advance(1)
        # As one product: the inverse of the block's own triangle, and the earlier rows' removal.
        inverse = solve_triangular(block[np.ix_(accepted, accepted)], np.eye(len(accepted)), "T")
        update = np.hstack([-inverse @ earlier[:, accepted].T, inverse])
        for start in range(0, n, COLUMNS_AT_ONCE):
            columns = slice(start, start + COLUMNS_AT_ONCE)
            factor[first:done, columns] = new = update @ factor[:done, columns]
            residuals[columns] -= np.einsum("ij,ij->j", new, new)
        residuals[pivots[first:done]] = 0
    return factor[:done], pivots[:done], np.maximum(residuals, 0)
