"""k-medoids on a trajectory distance."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from stck.arrays import Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, is_auto, require_choice, require_count
from stck.learners.base import MAX_MATRIX_SIDE, Metric, taken
from stck.learners.cluster.base import MatrixClusterer, too_few_shapes
from stck.learners.cluster.choose_k import CRITERIA, MAX_CLUSTERS, checked_silhouette, choose_k
from stck.learners.cluster.solvers import SOLVERS, Starts
from stck.learners.matrix import count_distinct
from stck.limits import MAX_STARTS
from stck.trajectories import TrajectoriesLike


class KMedoids(MatrixClusterer):
    """Clusters around real trajectories, so as to minimise the total distance to them.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        The number of clusters. "auto" tries 2 to 30, and chooses by `criterion`.
    metric : Measure or "precomputed", default=None
        A distance, or a kernel whose own distance is used. None means ``stck.Motion()``. With
        "precomputed", the input is distances to the training set.
    criterion : {"silhouette", "hartigan", "consistency"}, default="silhouette"
        How the number of clusters is chosen.
    solver : {"fasterpam", "sklearn-extra"}, default="fasterpam"
        The library that finds the medoids.
    n_init : int, default=10
        The number of random starts. The one with the lowest inertia is kept.
    max_samples : int or None, default=5000
        With more trajectories than this, the medoids are chosen in a random sample of this size,
        and each trajectory then joins its nearest medoid. None never samples.
    random_state : int or RandomState, default=0
        Seeds the starts and the sample.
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
        The trajectory at the centre of each cluster.
    n_clusters_ : int
        The number of clusters.
    inertia_ : float
        The total distance to the medoids.
    scores_ : dict
        The criterion's value for each number of clusters tried; empty if `n_clusters` was given.
    silhouette_ : float or None
        How well the clusters stand apart, from -1 to 1. Below 0.25 there is a warning.
    sample_indices_ : ndarray or None
        The sample; None if all trajectories were used.
    metric_ : Measure or None
        The fitted measure; None if precomputed.

    See Also
    --------
    stck.GraphClustering : Finds routes of any shape, and how many there are.
    stck.HDBSCAN : Dense clusters of any shape, with noise between them.
    stck.plot.clusters : Draw the medoids over their members.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=40, noise=0.01, random_state=0)
    >>> stck.KMedoids(n_clusters=4).fit(plays).medoid_indices_.shape
    (4,)
    """

    _stored = (*MatrixClusterer._stored, "inertia_", "scores_", "silhouette_", "sample_indices_")
    metric_: Any

    def __init__(
        self,
        n_clusters: int | str = "auto",
        metric: Metric = None,
        criterion: str = "silhouette",
        solver: str = "fasterpam",
        *,
        n_init: int = 10,
        max_samples: int | None = MAX_MATRIX_SIDE,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.criterion = criterion
        self.solver = solver
        self.n_init = n_init
        self.max_samples = max_samples
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.backend = backend

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Find the medoids.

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
        self._fit_distances(X)
        return self

    def _fit_distances(self, X: TrajectoriesLike) -> np.ndarray:
        """Fit, and return the distances that were clustered: the sample's, if there is one."""
        k = None if is_auto(self.n_clusters) else require_count("n_clusters", self.n_clusters)
        require_choice("criterion", self.criterion, CRITERIA)
        solver = SOLVERS[require_choice("solver", self.solver, SOLVERS)]
        n_init = require_count("n_init", self.n_init, most=MAX_STARTS)
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=n_init).tolist()
        whole = self._read(X)
        self.sample_indices_ = self._sample(whole, self.max_samples, self.random_state)
        self._require_room(data := taken(whole, self.sample_indices_), solver.n_copies)
        sampled = "" if self.sample_indices_ is None else " in a sample of max_samples"
        goal = "choose the number of clusters" if k is None else f"make {k} clusters"
        goal += sampled
        if len(data) < (k or 3):
            raise StckError(
                f"Cannot {goal} from only {len(data)} trajectories; "
                f"ask for at most {len(data)} clusters."
            )

        self._learn(whole)
        matrix = self._set.own_distances(data)
        n_distinct = count_distinct(matrix, k or MAX_CLUSTERS)
        if n_distinct < (k or 2):
            raise too_few_shapes(goal, len(data), n_distinct)
        solve = Starts(matrix, solver, seeds)
        self.scores_: dict[int, float] = {}
        runners_up: list[int] = []
        if k is None:
            (k, *runners_up), self.scores_ = choose_k(
                matrix, solve, self.criterion, min(n_distinct, len(data) - 1)
            )
        medoids, labels, self.inertia_, _ = solve(k)
        self.silhouette_ = checked_silhouette(matrix, labels, runners_up)
        if self.sample_indices_ is not None:
            medoids = self.sample_indices_[medoids]
            gaps, nearest, _ = self._set.only(medoids).neighbours_of(whole, 1)
            labels, self.inertia_ = nearest[:, 0], float(gaps.sum())
            labels[medoids] = np.arange(k)
        self._keep(labels, medoids)
        return matrix

    def predict(self, X: TrajectoriesLike) -> Ints:
        """Put each trajectory in the cluster of its nearest medoid.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The clusters.
        """
        return self._nearest(X)[0]
