"""k-medoids on a trajectory distance."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from stck.arrays import Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, is_auto, require_choice, require_count
from stck.learners.base import MAX_MATRIX_SIDE, Metric, draw_sample, taken
from stck.learners.cluster.base import MatrixClusterer, too_few_shapes
from stck.learners.cluster.choose_k import CRITERIA, MAX_CLUSTERS, choose_k
from stck.learners.cluster.solvers import SOLVERS, Starts
from stck.learners.matrix import count_distinct
from stck.limits import MAX_STARTS


class KMedoids(MatrixClusterer):
    """Clusters around real trajectories, so as to minimise the total distance to them.

    Parameters
    ----------
    n_clusters : a number, or "auto" to try 2 to 30 and choose by `criterion`.
    metric : a kernel, whose own distance is used; `DTW` or `Hausdorff`; None for `STCK()`; or
        "precomputed" distances.
    criterion : "silhouette", "hartigan" or "consistency".
    solver : "fasterpam" or "sklearn-extra".
    n_init : the lowest loss of this many starts is kept.
    max_samples : with more trajectories than this, k and the medoids are chosen on a random sample
        of this size, and each trajectory then joins its nearest medoid. None never samples.
    random_state : seeds the starts and the sample.
    n_jobs, progress, backend : as for `stck.gram`.

    Attributes
    ----------
    labels_ : each trajectory's cluster, numbered from the largest down.
    medoid_indices_ : the trajectory at the centre of each cluster.
    n_clusters_, inertia_ : the number of clusters, and the total distance to the medoids.
    scores_ : the criterion's value for each k tried; empty if `n_clusters` was given.
    sample_indices_ : the sample; None if all trajectories were used.
    metric_, trajectories_ : the fitted kernel and the training set; None if precomputed.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=40, noise=0.01, random_state=0)
    >>> stck.KMedoids(n_clusters=4).fit(plays).medoid_indices_.shape
    (4,)
    """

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

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_distances(X)
        return self

    def fit_distances(self, X: Any) -> np.ndarray:
        """Fit, and return the distances that were clustered: the sample's, if there is one."""
        k = None if is_auto(self.n_clusters) else require_count("n_clusters", self.n_clusters)
        require_choice("criterion", self.criterion, CRITERIA)
        solver = SOLVERS[require_choice("solver", self.solver, SOLVERS)]
        n_init = require_count("n_init", self.n_init, most=MAX_STARTS)
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=n_init).tolist()
        whole = self._read(X)
        self.sample_indices_ = draw_sample(whole, self.max_samples, self.random_state)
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
        matrix = self._own_distances(data)
        n_distinct = count_distinct(matrix, k or MAX_CLUSTERS)
        if n_distinct < (k or 2):
            raise too_few_shapes(goal, len(data), n_distinct)
        solve = Starts(matrix, solver, seeds)
        self.scores_: dict[int, float] = {}
        if k is None:
            (k, *_), self.scores_ = choose_k(
                matrix, solve, self.criterion, min(n_distinct, len(data) - 1)
            )
        medoids, labels, self.inertia_, _ = solve(k)
        if self.sample_indices_ is not None:
            medoids = self.sample_indices_[medoids]
            gaps, nearest, _ = self._neighbours_of(whole, 1, medoids)
            labels, self.inertia_ = nearest[:, 0], float(gaps.sum())
            labels[medoids] = np.arange(k)
        self._keep(labels, medoids)
        return matrix

    def predict(self, X: Any) -> Ints:
        """The nearest medoid's cluster. If precomputed, `X` is distances to the training set."""
        return self._nearest(X, medoids_only=True)[0]
