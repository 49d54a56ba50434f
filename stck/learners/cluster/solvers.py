"""k-medoids solvers from other libraries, behind one call."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stck.arrays import Ints
from stck.extras import MissingExtraError, how_to_install
from stck.learners.matrix import medoid_of


class Solution(NamedTuple):
    medoids: Ints
    labels: Ints
    loss: float  # the sum of the distances to the medoids
    squared_error: float


def _fasterpam(matrix: np.ndarray, k: int, seed: int) -> np.ndarray:
    import kmedoids

    # It walks down columns, so the symmetric matrix is read in whichever order makes that quick.
    by_columns = matrix if matrix.flags.f_contiguous else matrix.T
    # Its threads gain nothing, and their number would change the result.
    return np.asarray(kmedoids.fasterpam(by_columns, k, random_state=seed, n_cpu=1).medoids)


def _sklearn_extra(matrix: np.ndarray, k: int, seed: int) -> np.ndarray:
    try:
        from sklearn_extra.cluster import KMedoids
    except (ImportError, ValueError) as error:  # built for NumPy 1, it raises ValueError under 2
        raise MissingExtraError(
            "solver='sklearn-extra' needs scikit-learn-extra, with numpy<2 and scikit-learn<1.8; "
            + how_to_install("sklearn-extra")
        ) from error
    model = KMedoids(k, metric="precomputed", method="pam", init="k-medoids++", random_state=seed)
    return np.asarray(model.fit(np.require(matrix, requirements="W")).medoid_indices_)


class Solver(NamedTuple):
    find_medoids: Callable[[np.ndarray, int, int], np.ndarray]
    n_copies: int  # of the matrix


SOLVERS = {"fasterpam": Solver(_fasterpam, 0), "sklearn-extra": Solver(_sklearn_extra, 1)}


class Starts:
    """Seeded runs of a solver on one matrix, of which none is repeated."""

    def __init__(self, matrix: np.ndarray, solver: Solver, seeds: list[int]) -> None:
        self._matrix, self._solver, self._seeds = matrix, solver, seeds
        self._runs: dict[int, list[Solution]] = defaultdict(list)

    def __call__(self, k: int, n_starts: int | None = None) -> Solution:
        """The lowest loss of the first `n_starts`, or of all."""
        matrix, runs = self._matrix, self._runs[k]
        if k == 1:
            return _solution(matrix, np.array([medoid_of(matrix, np.arange(len(matrix)))]))
        for seed in self._seeds[len(runs) : n_starts]:
            runs.append(_solution(matrix, self._solver.find_medoids(matrix, k, seed)))
        return min(runs[:n_starts], key=lambda solution: solution.loss)


def _solution(matrix: np.ndarray, found: np.ndarray) -> Solution:
    medoids = np.sort(found).astype(np.int64)
    rows = matrix[medoids].astype(np.float64)
    labels, gaps = rows.argmin(axis=0), rows.min(axis=0)
    labels[medoids] = np.arange(len(medoids))
    return Solution(medoids, labels, float(gaps.sum()), float(np.square(gaps).sum()))
