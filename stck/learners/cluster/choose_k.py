"""The three ways to choose the number of clusters."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from stck.arrays import Ints
from stck.errors import StckWarning
from stck.learners.cluster.solvers import Starts
from stck.learners.matrix import nearest_in

MAX_CLUSTERS = 30
HARTIGAN_LIMIT = 10
CONSISTENCY_NEIGHBOURS = 5
CONSISTENCY_MARGIN = 0.03
WEAK_SILHOUETTE = 0.25
# In larger sets than this, each k is screened with a few starts, and only the leaders get them all.
MAX_UNSCREENED, SCREENING_STARTS, N_LEADERS = 1000, 2, 3


class Choice(NamedTuple):
    ranking: list[int]  # the chosen k, then the runners-up
    scores: dict[int, float]


def silhouette(matrix: np.ndarray, labels: Ints) -> float:
    import kmedoids

    return float(kmedoids.silhouette(matrix, labels, n_cpu=1)[0])


def consistency(neighbours: Ints, labels: Ints) -> float:
    """The share of the trajectories' nearest neighbours that are in their cluster."""
    return float(np.mean(labels[neighbours] == labels[:, None]))


def _by_silhouette(matrix: np.ndarray, solve: Starts, candidates: range) -> Choice:
    n_starts = SCREENING_STARTS if len(matrix) > MAX_UNSCREENED else None
    scores = {k: silhouette(matrix, solve(k, n_starts).labels) for k in candidates}
    screened = set(candidates if n_starts else [])
    while True:
        ranking = sorted(scores, key=lambda k: -scores[k])
        if scores[ranking[0]] < WEAK_SILHOUETTE:
            # The scores then differ by chance, and clusters of a few members each would win.
            ranking.sort(key=lambda k: k > max(math.sqrt(len(matrix)), 2))
        if not (leaders := screened.intersection(ranking[:N_LEADERS])):
            return Choice(ranking, scores)
        scores |= {k: silhouette(matrix, solve(k).labels) for k in leaders}
        screened -= leaders


def _by_hartigan(matrix: np.ndarray, solve: Starts, candidates: range) -> Choice:
    def index(k: int) -> float:
        if (error := solve(k).squared_error) == 0:
            return 0.0
        if k + 1 == len(matrix):  # one cluster each: no degree of freedom is left
            return 0.0
        next_error = solve(k + 1).squared_error
        return (error / next_error - 1) * (len(matrix) - k - 1) if next_error else math.inf

    scores = {k: index(k) for k in candidates}
    ranking = [k for k in candidates if scores[k] <= HARTIGAN_LIMIT]
    if not ranking:
        warnings.warn(
            f"Hartigan's index stays above {HARTIGAN_LIMIT} for every k up to {candidates[-1]}, "
            "so that k was taken; try another criterion.",
            StckWarning,
            stacklevel=4,
        )
    return Choice(ranking or list(reversed(candidates)), scores)


def _by_consistency(matrix: np.ndarray, solve: Starts, candidates: range) -> Choice:
    neighbours = nearest_in(matrix, min(CONSISTENCY_NEIGHBOURS, len(matrix) - 1), True).indices
    scores = {k: consistency(neighbours, solve(k).labels) for k in candidates}
    good_enough = max(scores.values()) - CONSISTENCY_MARGIN
    return Choice(sorted(scores, key=lambda k: (-min(scores[k], good_enough), -k)), scores)


CRITERIA = {"silhouette": _by_silhouette, "hartigan": _by_hartigan, "consistency": _by_consistency}


def choose_k(matrix: np.ndarray, solve: Starts, criterion: str, most: int) -> Choice:
    choice = CRITERIA[criterion](matrix, solve, range(2, most + 1))
    best, scores = choice.ranking[0], choice.scores
    # Hartigan's index has a warning of its own, and a smaller set has no more clusters to try.
    if criterion != "hartigan" and best == MAX_CLUSTERS and scores[best] >= scores[best - 1]:
        warnings.warn(
            f"The {criterion} is still rising at k = {best}, the most that is tried; give a larger "
            "n_clusters, or use GraphClustering.",
            StckWarning,
            stacklevel=4,
        )
    return choice


def checked_silhouette(matrix: np.ndarray, labels: Ints, runners_up: list[int]) -> float | None:
    """The silhouette, with a warning if it is weak. One cluster has none, nor have singletons."""
    if not 1 < (k := int(labels.max()) + 1) < len(labels):
        return None
    if (score := silhouette(matrix, labels)) < WEAK_SILHOUETTE:
        others = f" The runners-up were k = {', '.join(map(str, runners_up[:3]))}."
        warnings.warn(
            f"The cluster structure is weak: k = {k} has a silhouette of {score:.2f}."
            + others * bool(runners_up),
            StckWarning,
            stacklevel=4,
        )
    return score
