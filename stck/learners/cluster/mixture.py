"""A mixture of multinomials over bags of positions and directions, fitted by EM."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.errors import StckWarning, require_count
from stck.learners.cluster.bags import Vocabulary
from stck.learners.cluster.base import Clusterer, too_few_shapes
from stck.learners.training import Tracks
from stck.limits import MAX_STARTS, MAX_ZONES
from stck.measures.kernels.zones.partition import AUTO_ZONES
from stck.trajectories import TrajectoriesLike, as_trajectories
from stck.trajectories.schema import fit_schema

# Added to every count, so that a word which a cluster has not seen is unlikely but possible.
SMOOTHING = 0.1
MAX_STEPS, TOLERANCE = 300, 1e-8


class Mixture(NamedTuple):
    weights: Floats
    words: Floats  # (clusters, words) probabilities

    def assign(self, counts: Floats) -> tuple[Floats, float]:
        """Each bag's probability of each cluster, and the log-likelihood of all."""
        joint = counts @ np.log(self.words.T) + np.log(self.weights)
        best = joint.max(axis=1, keepdims=True)
        odds = np.exp(joint - best)
        total = odds.sum(axis=1, keepdims=True)
        return odds / total, float(np.sum(best + np.log(total)))


def _estimate(counts: Floats, shares: Floats) -> Mixture:
    sizes, words = shares.sum(axis=0) + SMOOTHING, shares.T @ counts + SMOOTHING
    return Mixture(sizes / sizes.sum(), words / words.sum(axis=1, keepdims=True))


def _run_em(counts: Floats, labels: Ints) -> tuple[float, Mixture, Ints]:
    shares, likelihood = np.eye(labels.max() + 1)[labels], -np.inf
    for _ in range(MAX_STEPS):
        mixture, last = _estimate(counts, shares), likelihood
        shares, likelihood = mixture.assign(counts)
        if abs(likelihood - last) <= TOLERANCE * abs(likelihood):
            break
    return likelihood, mixture, shares.argmax(axis=1)


class MultinomialMixture(Clusterer):
    """Clusters bags of each group's positions and directions. Order plays no part.

    A position's word is its zone, as `ZoneKernel` cuts them, or its category. A move's word is the
    axis along which it is longest, and its sign. The cost is linear in the number of trajectories.

    Parameters
    ----------
    n_clusters : int
        The number of clusters. If every start leaves some empty, there is a warning.
    n_zones : int, default=32
        The most zones to cut the scene into.
    n_init : int, default=10
        The number of random starts. The most likely result is kept.
    random_state : int or RandomState, default=0
        Seeds the starts.

    Attributes
    ----------
    labels_ : ndarray of shape (n_trajectories,)
        Each trajectory's cluster, numbered from the largest down.
    medoid_indices_ : ndarray of shape (n_clusters_,)
        The member whose frequencies of words are nearest to each cluster's.
    n_clusters_ : int
        The number of clusters.
    weights_ : ndarray of shape (n_clusters_,)
        Each cluster's prior probability.
    word_probabilities_ : ndarray of shape (n_clusters_, n_words)
        The probability of each word in each cluster.
    log_likelihood_ : float
        How well the mixture fits the training set.

    See Also
    --------
    stck.KMedoids : Clusters that respect the order of the positions.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=40, random_state=0)
    >>> stck.MultinomialMixture(4).fit(plays).predict_proba(plays[:3]).shape
    (3, 4)
    """

    _stored = (
        *Clusterer._stored,
        "schema_",
        "vocabulary_",
        "weights_",
        "word_probabilities_",
        "log_likelihood_",
    )

    def __init__(
        self, n_clusters: int, *, n_zones: int = AUTO_ZONES, n_init: int = 10, random_state: Any = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.n_zones = n_zones
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Fit the mixture.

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
        from sklearn.cluster import kmeans_plusplus

        self.__dict__.pop("labels_", None)
        k = require_count("n_clusters", self.n_clusters)
        n_init = require_count("n_init", self.n_init, most=MAX_STARTS)
        self._training = Tracks(size=len(data := as_trajectories(X)), members=data)
        self.schema_, snapshots = fit_schema(data.layout, "frames")
        self.vocabulary_ = Vocabulary.fit(
            snapshots, require_count("n_zones", self.n_zones, most=MAX_ZONES)
        )
        counts = self.vocabulary_.count(snapshots)
        # Between these roots, the dot product is the overlap of two bags' frequencies.
        roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
        if (n_distinct := len({row.tobytes() for row in roots})) < k:
            raise too_few_shapes(f"make {k} clusters", len(counts), n_distinct)

        random = check_random_state(self.random_state)
        seeds = (kmeans_plusplus(roots, k, random_state=random)[0] for _ in range(n_init))
        fits = [_run_em(counts, (roots @ centres.T).argmax(axis=1)) for centres in seeds]
        _, mixture, labels = max(fits, key=lambda fit: (len(np.unique(fit[2])), fit[0]))
        used, labels = np.unique(labels, return_inverse=True)
        if len(used) < k:
            warnings.warn(
                f"Only {len(used)} of the {k} clusters have members; lower n_clusters.",
                StckWarning,
                stacklevel=2,
            )
        mixture = Mixture(mixture.weights[used] / mixture.weights[used].sum(), mixture.words[used])
        self.log_likelihood_ = mixture.assign(counts)[1]
        overlaps = np.where(np.eye(len(used))[labels], roots @ np.sqrt(mixture.words.T), -1)
        order = self._keep(labels, overlaps.argmax(axis=0))
        self.weights_, self.word_probabilities_ = mixture.weights[order], mixture.words[order]
        return self

    def predict_proba(self, X: TrajectoriesLike) -> Floats:
        """Compute each trajectory's probability of each cluster.

        Parameters
        ----------
        X : trajectory-like
            The trajectories.

        Returns
        -------
        ndarray of shape (len(X), n_clusters_)
            The probabilities.
        """
        check_is_fitted(self)
        counts = self.vocabulary_.count(self.schema_.conform(as_trajectories(X).layout))
        return Mixture(self.weights_, self.word_probabilities_).assign(counts)[0]

    def predict(self, X: TrajectoriesLike) -> Ints:
        """Put each trajectory in its most probable cluster.

        Parameters
        ----------
        X : trajectory-like
            The trajectories.

        Returns
        -------
        ndarray of shape (len(X),)
            The clusters.
        """
        return self.predict_proba(X).argmax(axis=1)
