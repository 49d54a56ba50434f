"""Explicit features for a kernel: randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.engine.backends import SINGLE, is_single_precision
from stck.engine.scheduling import Progress, Source, Tile, is_cluster, progress_bar
from stck.errors import require_count
from stck.learners.base import Runner
from stck.measures.base import fitted
from stck.measures.computing import Execution, compute_matrix, in_parts, open_source
from stck.measures.kernels.stck import STCK
from stck.measures.matrices import as_measure, require_true_kernel
from stck.measures.transformers import Kernel
from stck.measures.values import own_values
from stck.memory import require_memory
from stck.trajectories import as_trajectories

# Pivots are proposed this many at a time, so that the updates are matrix products.
BLOCK = 48
# With less than this share of its norm left, a trajectory is explained but for rounding.
EXPLAINED = 1e-10
COLUMNS_AT_ONCE = 2**15


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Runner):
    """Features whose dot products are close to the kernel, in time and memory linear in N.

    Entry (i, j) of `features @ features.T` is off by at most sqrt(residuals_[i] * residuals_[j]).

    Parameters
    ----------
    kernel : a positive semi-definite kernel; None for `STCK()`.
    n_components : the number of features. Fewer are made if they leave nothing out.
    random_state : seeds the choice of landmarks.
    n_jobs, progress, backend : as for `stck.gram`. With Dask, only `transform` uses the cluster.

    Attributes
    ----------
    residuals_ : for each training trajectory, the part of k(i, i) that the features leave out.
    landmark_indices_, n_components_ : the trajectories that the features rest on, and how many.
    kernel_ : the fitted kernel.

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

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """The training set's (N, n_components_) features."""
        self.__dict__.pop("residuals_", None)
        kernel = require_true_kernel("Embedding", as_measure("kernel", self.kernel))
        data, random = as_trajectories(X), check_random_state(self.random_state)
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
        self._n_features_out, self.residuals_ = len(pivots), residuals
        return factor.T

    def transform(self, X: Any) -> Floats:
        """The (len(X), n_components_) features."""
        from scipy.linalg import solve_triangular

        check_is_fitted(self, "residuals_")
        data = as_trajectories(X)
        what = f"{self.n_components_:,} features for each of {len(data):,} trajectories"
        require_memory(8 * self.n_components_ * len(data), what, "transform fewer at a time")
        features = np.empty((len(data), self.n_components_))
        for rows, part in in_parts(data, self.n_components_):
            values = compute_matrix(self.kernel_, part, self._landmarks, self._execution())
            features[rows] = solve_triangular(self._triangle, values.T, "T", overwrite_b=True).T
        return features

    def residuals(self, X: Any) -> Floats:
        """As `residuals_`, for any trajectories."""
        explained = np.square(self.transform(data := as_trajectories(X))).sum(axis=1)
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
