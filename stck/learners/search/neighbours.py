"""The exact nearest trajectories, without a matrix."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, require_choice, require_count
from stck.learners.base import Learner, Metric


class NearestNeighbors(Learner):
    """Finds the trajectories most like a query. Memory is linear in their number.

    Parameters
    ----------
    metric : a kernel, whose own distance is used; `DTW` or `Hausdorff`; None for `STCK()`; or
        "precomputed" distances.
    n_neighbors : how many `kneighbors` returns by default.
    n_jobs, progress, backend : as for `stck.gram`.

    Attributes
    ----------
    metric_, trajectories_ : the fitted kernel and the set to search; None if precomputed.

    Examples
    --------
    >>> import stck
    >>> plays, moves = stck.datasets.make_linear(n=40, random_state=0)
    >>> distances, indices = stck.NearestNeighbors().fit(plays[1:]).kneighbors(plays[0])
    >>> moves[1:][indices].tolist()
    [[0, 0, 0, 0, 0]]
    """

    def __init__(
        self,
        metric: Metric = None,
        n_neighbors: int = 5,
        *,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.metric = metric
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.progress = progress
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        self.__dict__.pop("n_samples_fit_", None)
        require_count("n_neighbors", self.n_neighbors)
        data = self._as_input(X)
        self._learn(data)
        self._matrix = data if isinstance(data, np.ndarray) else None
        self.n_samples_fit_ = len(data)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """The distances and indices of each query's nearest, in order; of equals, the earlier.

        Without `X`, each trajectory of the fitted set is a query, and not its own neighbour.
        """
        check_is_fitted(self, "n_samples_fit_")
        count = require_count(
            "n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors
        )
        if count > (most := self.n_samples_fit_ - (X is None)):
            raise StckError(f"Cannot find {count} neighbours among only {most} trajectories.")
        if X is not None:
            found = self._neighbours_of(self._as_input(X, self.n_samples_fit_), count)
        else:
            found = self._own_neighbours(self.trajectories_ or self._matrix, count)
        return (found.distances, found.indices) if return_distance else found.indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The same as a sparse matrix: of ones, or with `mode="distance"` of distances."""
        from scipy.sparse import csr_matrix

        is_weighted = require_choice("mode", mode, ("connectivity", "distance")) == "distance"
        distances, indices = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if is_weighted else np.ones(indices.size)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        return csr_matrix((values, indices.ravel(), starts), (len(indices), self.n_samples_fit_))
