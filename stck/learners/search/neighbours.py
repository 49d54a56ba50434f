"""The exact nearest trajectories, without a matrix."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, require_choice, require_count
from stck.learners.base import Learner, Metric
from stck.measures.computing import Execution
from stck.trajectories import TrajectoriesLike

# A scan of fewer takes milliseconds.
MIN_INDEXED = 10_000


class NearestNeighbors(Learner):
    """Finds the trajectories most like a query. Memory is linear in their number.

    The results are exact. A set of 10,000 or more gets an index at `fit`, which passes over the
    trajectories that cannot be near, and is saved with the model.

    Parameters
    ----------
    metric : Measure or "precomputed", default=None
        A distance, or a kernel whose own distance is used. None means ``stck.Motion()``. With
        "precomputed", the input is distances to the training set.
    n_neighbors : int, default=5
        How many `kneighbors` returns by default.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar, as for `stck.gram`.
    backend : str or distributed.Client, default="cpu"
        Where to compute, as for `stck.gram`.

    Attributes
    ----------
    n_samples_fit_ : int
        The number of trajectories that are searched.
    metric_ : Measure or None
        The fitted measure; None if precomputed.

    See Also
    --------
    stck.distances : The whole matrix.
    stck.Stream : Compare a trajectory while it is recorded.

    Examples
    --------
    >>> import stck
    >>> plays, moves = stck.datasets.make_linear(n=40, random_state=0)
    >>> distances, indices = stck.NearestNeighbors().fit(plays[1:]).kneighbors(plays[0])
    >>> moves[1:][indices].tolist()
    [[0, 0, 0, 0, 0]]
    """

    _stored = (*Learner._stored, "n_samples_fit_", "_data")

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

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Keep the set to search.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their square matrix.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        if self._keep(X).n_samples_fit_ >= MIN_INDEXED:
            self._training = replace(self._set.indexed(), execution=Execution())
        return self

    def _keep(self, X: TrajectoriesLike) -> Self:
        """Fit with no index, which would not pay for one search."""
        require_count("n_neighbors", self.n_neighbors)
        self._learn(data := self._read(X))
        self._data = data
        self.n_samples_fit_ = len(data)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_samples_fit_")

    def kneighbors(
        self,
        X: TrajectoriesLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Floats, Ints] | Ints:
        """Find each query's nearest trajectories.

        Parameters
        ----------
        X : trajectory-like or ndarray, default=None
            The queries; if precomputed, their distances to the fitted set. With None, each member
            of that set is a query, and is not its own neighbour.
        n_neighbors : int, default=None
            How many to find. None means the estimator's own number.
        return_distance : bool, default=True
            Whether to return the distances too.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            From the nearest up. Only with `return_distance`.
        indices : ndarray of shape (n_queries, n_neighbors)
            Their places in the fitted set. Of equally near ones, the earlier comes first.
        """
        check_is_fitted(self)
        count = require_count(
            "n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors
        )
        if count > (most := self.n_samples_fit_ - (X is None)):
            raise StckError(f"Cannot find {count} neighbours among only {most} trajectories.")
        if X is not None:
            found = self._set.neighbours_of(self._training.read(X), count)
        else:
            found = self._set.own_neighbours(self._data, count)
        return (found.distances, found.indices) if return_distance else found.indices

    def radius_neighbors(
        self,
        X: TrajectoriesLike | None = None,
        radius: float = 0.0,
        return_distance: bool = True,
        sort_results: bool = True,
    ) -> tuple[np.ndarray, np.ndarray] | np.ndarray:
        """Find all the trajectories within a distance of each query, such as its near-duplicates.

        Parameters
        ----------
        X : trajectory-like or ndarray, default=None
            The queries; if precomputed, their distances to the fitted set. With None, each member
            of that set is a query, and is not its own neighbour.
        radius : float, default=0.0
            The greatest distance, which counts as within. The default finds copies.
        return_distance : bool, default=True
            Whether to return the distances too.
        sort_results : bool, default=True
            Taken as in scikit-learn. The results are sorted either way.

        Returns
        -------
        distances : ndarray of shape (n_queries,)
            For each query, an array of distances from the nearest up. Only with `return_distance`.
        indices : ndarray of shape (n_queries,)
            For each query, an array of their places in the fitted set.
        """
        check_is_fitted(self)
        if isinstance(radius, bool) or not isinstance(radius, Real) or not float(radius) >= 0:
            raise StckError(f"radius must be a distance of at least 0, not {radius!r}.")
        data = self._data if X is None else self._training.read(X)
        distances, indices = self._set.within(data, float(radius), X is None)
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self,
        X: TrajectoriesLike | None = None,
        n_neighbors: int | None = None,
        mode: str = "connectivity",
    ) -> Any:
        """Find each query's nearest trajectories, as a sparse matrix.

        Parameters
        ----------
        X : trajectory-like or ndarray, default=None
            The queries; if precomputed, their distances to the fitted set. With None, each member
            of that set is a query, and is not its own neighbour.
        n_neighbors : int, default=None
            How many to find. None means the estimator's own number.
        mode : {"connectivity", "distance"}, default="connectivity"
            Whether the entries are ones or distances.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_queries, n_samples_fit_)
            One row for each query, with an entry for each of its neighbours.
        """
        from scipy.sparse import csr_matrix

        is_weighted = require_choice("mode", mode, ("connectivity", "distance")) == "distance"
        distances, indices = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if is_weighted else np.ones(indices.size)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        return csr_matrix((values, indices.ravel(), starts), (len(indices), self.n_samples_fit_))
