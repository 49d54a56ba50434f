"""Splitting clusters along their first kernel-PCA axis, from a matrix of squared distances.

Centring -D² / 2 gives the centred Gram matrix, and a cluster's squared error is the sum of its
squared distances, counted once, over its size. So the kernel's own values are never needed.
"""

from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, first_of_the_largest
from stck.cluster.matrix import medoid_of, row_blocks

# By default, splitting ends once this share of the whole error is left.
ERROR_SHARE = 0.1


class Clusters(NamedTuple):
    labels: Ints
    errors: Floats  # each cluster's sum of squared distances to its mean
    medoids: Ints

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    def squared_distances(self, squares: Floats) -> Floats:
        """From rows of squared distances to the members, those to each cluster's mean."""
        from scipy.sparse import csr_array

        sizes, n = self.sizes, len(self.labels)
        averaging = csr_array((1 / sizes[self.labels], (np.arange(n), self.labels)))
        means = np.vstack([squares[rows] @ averaging for rows in row_blocks(*squares.shape)])
        return np.maximum(means - self.errors / sizes, 0)


def auto_max_mse(squares: Floats) -> float:
    """Clusters need not be tighter than a typical track's sqrt(N) nearest neighbours are."""
    n = len(squares)
    size = max(round(np.sqrt(n)), 1) - 1
    local = np.concatenate(
        [np.partition(squares[rows], size)[:, size] for rows in row_blocks(n, n)]
    )
    return float(max(ERROR_SHARE * squares.mean(), local.mean()) / 2)


def _first_axis(squares: Floats) -> Floats:
    from scipy.sparse.linalg import LinearOperator, eigsh

    scale = -1 / squares.max()

    def centred(vector: Floats) -> Floats:
        product = squares @ (vector - vector.mean())
        return scale * (product - product.mean())

    start = np.random.default_rng(0).normal(size=len(squares))
    operator = LinearOperator(squares.shape, centred, dtype=float)
    # Symmetric scenes have nearly equal axes. Any mix serves, and telling them apart stalls.
    axis = eigsh(operator, 1, which="LA", v0=start, tol=1e-4)[1][:, 0]
    return axis * np.sign(axis[first_of_the_largest(abs(axis))])


def _split(squares: Floats, members: Ints) -> list[tuple[Ints, float]]:
    """The two parts and their errors, for the cut along the axis that leaves the least error."""
    n = len(members)
    block = squares if n == len(squares) else squares[np.ix_(members, members)]
    order = np.argsort(_first_axis(block), kind="stable")
    rank = np.argsort(order)
    to_earlier, to_later = np.empty((2, n))
    for rows in row_blocks(n, n):
        is_earlier = rank < rank[rows, None]
        to_earlier[rows] = np.einsum("ij,ij->i", block[rows], is_earlier)
        to_later[rows] = np.einsum("ij,ij->i", block[rows], ~is_earlier)
    counts = np.arange(1, n)
    before = np.cumsum(to_earlier[order])[:-1] / counts
    after = (np.cumsum(to_later[order[::-1]])[:-1] / counts)[::-1]
    cut = first_of_the_largest((before + after).max() - (before + after))
    parts = np.split(members[order], [cut + 1])
    return [(np.sort(parts[0]), before[cut]), (np.sort(parts[1]), after[cut])]


def divide(squares: Floats, max_mse: float, most: int, loosest: float = np.inf) -> Clusters:
    """Split the cluster with the largest error, until the mean error or the count says stop.

    After that, clusters whose own mean error is above `loosest` are still split.
    """
    n = len(squares)
    clusters = [(np.arange(n), float(squares.sum()) / (2 * n))]
    while True:
        errors = np.array([error for _, error in clusters])
        sizes = np.array([len(members) for members, _ in clusters])
        too_large = errors if errors.sum() > max_mse * n else errors * (errors > loosest * sizes)
        if len(clusters) == most or not too_large.any():
            break
        largest = first_of_the_largest(too_large)
        clusters[largest : largest + 1] = _split(squares, clusters[largest][0])
    labels = np.empty(n, np.int64)
    for label, (members, _) in enumerate(clusters):
        labels[members] = label
    return Clusters(labels, errors, np.array([medoid_of(squares, part) for part, _ in clusters]))
