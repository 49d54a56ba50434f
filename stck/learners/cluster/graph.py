"""Clustering by the communities in the graph of nearest neighbours."""

import math
from typing import Any, Self

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, spread
from stck.engine.scheduling import Neighbours, Progress
from stck.errors import is_auto, require_count
from stck.learners.base import MAX_MATRIX_SIDE, Metric, taken
from stck.learners.cluster.base import MatrixClusterer, too_few_shapes
from stck.learners.cluster.choose_k import MAX_CLUSTERS, silhouette
from stck.learners.cluster.communities import (
    communities,
    join_linked,
    join_nearest,
    link,
    with_strays_apart,
)
from stck.learners.matrix import medoid_of
from stck.learners.training import Data
from stck.trajectories import TrajectoriesLike

MIN_NEIGHBOURS, MAX_NEIGHBOURS = 3, 30
# In a set of so few, a route may have fewer members than each has neighbours. Cuts of a single
# route have a silhouette below the second number.
FEW, MIN_SILHOUETTE = 100, 0.15
# Closer than this share of the largest distance, two trajectories are copies.
SAME = 1e-6
# The most members that stand for a group when groups are joined, in all and in each.
MAX_WITNESSES, MAX_WITNESSES_EACH = 4096, 32
# A larger cluster's medoid is that of this many members.
MAX_CANDIDATES = 500
# A sample is joined by this share as many more: those farthest from its five nearest members.
STRAYS = 0.1


class GraphClustering(MatrixClusterer):
    """Finds the routes in a set of trajectories, and how many there are.

    Each trajectory is linked to its nearest others. Clusters are the communities in that graph,
    by the Leiden method, after those with many links between them are joined. No matrix is kept,
    and the same input always gives the same clusters.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        The number of clusters. To reach a given number, the nearest communities are joined by
        Ward's linkage.
    metric : Measure or "precomputed", default=None
        A distance, or a kernel whose own distance is used. None means ``stck.Motion()``. With
        "precomputed", the input is distances to the training set.
    max_samples : int or None, default=5000
        With more trajectories than this, the graph holds a random sample of this size and the
        trajectories that are least like it. Each of the rest joins the cluster of its nearest.
        None never samples.
    random_state : int or RandomState, default=0
        Seeds the sample.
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
        The trajectory at the centre of each cluster, or of 500 of its members if it has more.
    n_clusters_ : int
        The number of clusters.
    sample_indices_ : ndarray or None
        The trajectories in the graph; None if all are.
    metric_ : Measure or None
        The fitted measure; None if precomputed.

    See Also
    --------
    stck.KMedoids : Compact clusters, which suit sets without gaps, such as a team's plays.
    stck.plot.clusters : Draw the medoids over their members.

    Examples
    --------
    >>> import stck
    >>> traffic, _ = stck.datasets.make_traffic(n=120, random_state=0)
    >>> stck.GraphClustering().fit(traffic).n_clusters_
    12
    """

    _stored = (*MatrixClusterer._stored, "sample_indices_")

    def __init__(
        self,
        n_clusters: int | str = "auto",
        metric: Metric = None,
        *,
        max_samples: int | None = MAX_MATRIX_SIDE,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.max_samples = max_samples
        self.random_state = random_state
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
        k = None if is_auto(self.n_clusters) else require_count("n_clusters", self.n_clusters)
        data = self._read(X)
        sample = self._sample(data, self.max_samples, self.random_state)
        self._learn(data)
        stand_ins = np.arange(len(data)) if sample is None else self._stand_ins(data, sample)
        in_graph, places = np.unique(stand_ins, return_inverse=True)
        self.sample_indices_ = None if sample is None else in_graph
        labels = self._cluster(taken(data, self.sample_indices_), k)[places]
        medoids = []
        for members in _members(labels):
            some = spread(members, MAX_CANDIDATES)
            matrix = self._set.own_distances(self._set.subset(data, some))
            medoids.append(some[medoid_of(matrix, np.arange(len(some)))])
        if sample is not None:  # a saved model keeps only these
            self.sample_indices_ = np.union1d(in_graph, medoids)
        self._keep(labels, np.array(medoids))
        return self

    def predict(self, X: TrajectoriesLike) -> Ints:
        """Put each trajectory in the cluster of its nearest training trajectory.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The clusters.
        """
        nearest, _ = self._nearest(X)
        return self.labels_[
            nearest if self.sample_indices_ is None else self.sample_indices_[nearest]
        ]

    def _needed(self) -> Ints | None:
        return self.sample_indices_

    def _stand_ins(self, data: Data, sample: Ints) -> Ints:
        """For each trajectory, the nearest one in the graph.

        A sample would miss a small group that lies far from the rest, so the strays are added.
        """
        rest, stand_ins = np.setdiff1d(np.arange(len(data)), sample), np.arange(len(data))
        found = self._set.only(sample).neighbours_of(data[rest], min(5, len(sample)))
        farthest = np.argsort(-found.distances[:, -1], kind="stable")
        strays = np.sort(rest[farthest[: math.ceil(STRAYS * len(sample))]])
        other = self._set.only(strays).neighbours_of(data[rest], 1)
        is_nearer = other.distances[:, 0] < found.distances[:, 0]
        stand_ins[rest] = np.where(
            is_nearer, strays[other.indices[:, 0]], sample[found.indices[:, 0]]
        )
        stand_ins[strays] = strays
        return stand_ins

    def _cluster(self, data: Data, k: int | None, n_given: int = 0) -> Ints:
        n = len(data)
        if n < (k or 1):
            raise too_few_shapes(f"make {k} clusters", n_given or n, n)
        if n == 1:
            return np.zeros(1, np.int64)
        count = min(max(round(0.4 * math.sqrt(n)), MIN_NEIGHBOURS), MAX_NEIGHBOURS, n - 1)
        neighbours = self._set.own_neighbours(data, count)
        # Copies count once, or they would fill each other's lists.
        distinct, copy_of = np.unique(_originals(neighbours), return_inverse=True)
        if len(distinct) < n:
            return self._cluster(self._set.subset(data, distinct), k, n_given or n)[copy_of]
        graph, resolution = link(neighbours), 1.0
        while (labels := communities(graph, resolution)).max() + 1 < (k or 1):
            resolution *= 2
        labels = join_linked(graph, labels, k or 1, None if k else self._squares(data, labels))
        if (apart := with_strays_apart(neighbours, labels)).max() >= labels.max():
            labels = apart  # and not if that would take groups away
        if k is None:
            return _finer(self._set.own_distances(data), labels) if n <= FEW else labels
        if labels.max() < k:
            return labels
        return join_nearest(self._squares(data, labels), np.bincount(labels), k)[labels]

    def _squares(self, data: Data, labels: Ints) -> Floats:
        """The mean squared distance between each two groups, from a few members of each."""
        sizes = np.bincount(labels)
        each = min(max(MAX_WITNESSES // len(sizes), 1), MAX_WITNESSES_EACH)
        witnesses = np.concatenate([spread(members, each) for members in _members(labels)])
        squares = np.square(self._set.own_distances(self._set.subset(data, witnesses)), dtype=float)
        counts = np.minimum(sizes, each)
        for axis in (0, 1):
            squares = np.add.reduceat(squares, offsets_of(counts)[:-1], axis)
        return squares / np.outer(counts, counts)


def _members(labels: Ints) -> list[Ints]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def _finer(matrix: np.ndarray, labels: Ints) -> Ints:
    """The labels; or more clusters by Ward's linkage, if those have a clearly better silhouette."""
    from scipy.cluster.hierarchy import cut_tree, ward

    if not (counts := range(labels.max() + 2, min(MAX_CLUSTERS + 1, len(matrix)))):
        return labels
    cuts = cut_tree(ward(matrix[np.triu_indices(len(matrix), 1)]), counts).T
    scores = [silhouette(matrix, np.ascontiguousarray(cut)) for cut in cuts]
    to_beat = max(silhouette(matrix, labels) if labels.any() else 0, MIN_SILHOUETTE)
    return cuts[np.argmax(scores)] if max(scores) > to_beat else labels


def _originals(neighbours: Neighbours) -> Ints:
    """For each trajectory, its earliest copy."""
    distances, indices, largest = neighbours
    own = np.arange(len(indices))
    earliest = np.where(distances <= SAME * largest, indices, own[:, None]).min(axis=1)
    return np.minimum(earliest, own)
