"""Splitting clusters along their first kernel-PCA axis, from squared distances or from features."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from stck.arrays import Floats, Ints, first_of_the_largest
from stck.learners.matrix import medoid_of, row_blocks

# By default, splitting ends once this share of the whole error is left.
ERROR_SHARE = 0.1
N_PROBES = 1000


class Division(NamedTuple):
    labels: Ints
    errors: Floats  # each cluster's sum of squared distances to its mean
    medoids: Ints

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    def averaging(self) -> Any:
        """The sparse (members, clusters) matrix that takes each cluster's mean."""
        from scipy.sparse import csr_array

        return csr_array((1 / self.sizes[self.labels], (np.arange(len(self.labels)), self.labels)))

    def squared_distances(self, squares: Floats) -> Floats:
        """From rows of squared distances to the members, those to each cluster's mean."""
        averaging = self.averaging()
        means = np.vstack([squares[rows] @ averaging for rows in row_blocks(*squares.shape)])
        return np.maximum(means - self.errors / self.sizes, 0)


class Space(Protocol):
    def __len__(self) -> int: ...

    def error(self) -> float:
        """Of one cluster that holds everything."""

    def some_squares(self) -> Iterator[Floats]:
        """Rows of squared distances to all, which stand for all rows."""

    def cuts(self, members: Ints) -> tuple[Ints, Floats, Floats]:
        """The members along their first axis, and the errors before and after each cut."""

    def medoid(self, members: Ints) -> int: ...


def _along(axis: Floats) -> Ints:
    return np.argsort(axis * np.sign(axis[first_of_the_largest(abs(axis))]), kind="stable")


class Squares:
    """A matrix of squared distances.

    Centring -D² / 2 gives the centred Gram matrix, and a cluster's squared error is the sum of its
    squared distances, counted once, over its size. So the kernel's own values are never needed.
    """

    def __init__(self, squares: Floats) -> None:
        self._squares = squares

    def __len__(self) -> int:
        return len(self._squares)

    def error(self) -> float:
        return float(self._squares.sum()) / (2 * len(self))

    def some_squares(self) -> Iterator[Floats]:
        return (self._squares[rows] for rows in row_blocks(len(self), len(self)))

    def cuts(self, members: Ints) -> tuple[Ints, Floats, Floats]:
        n = len(members)
        block = self._squares if n == len(self) else self._squares[np.ix_(members, members)]
        order = _along(_first_axis(block))
        rank = np.argsort(order)
        to_earlier, to_later = np.empty((2, n))
        for rows in row_blocks(n, n):
            is_earlier = rank < rank[rows, None]
            to_earlier[rows] = np.einsum("ij,ij->i", block[rows], is_earlier)
            to_later[rows] = np.einsum("ij,ij->i", block[rows], ~is_earlier)
        counts = np.arange(1, n)
        before = np.cumsum(to_earlier[order])[:-1] / counts
        return members[order], before, (np.cumsum(to_later[order[::-1]])[:-1] / counts)[::-1]

    def medoid(self, members: Ints) -> int:
        return medoid_of(self._squares, members)


def _first_axis(squares: Floats) -> Floats:
    from scipy.sparse.linalg import LinearOperator, eigsh

    scale = -1 / squares.max()

    def centred(vector: Floats) -> Floats:
        product = squares @ (vector - vector.mean())
        return scale * (product - product.mean())

    start = np.random.default_rng(0).normal(size=len(squares))
    operator = LinearOperator(squares.shape, centred, dtype=float)
    # Symmetric scenes have nearly equal axes. Any mix serves, and telling them apart stalls.
    return np.asarray(eigsh(operator, 1, which="LA", v0=start, tol=1e-4)[1][:, 0])


class Features:
    """An embedding. What it leaves out of each trajectory is taken to be shared with no other."""

    def __init__(self, features: Floats, residuals: Floats) -> None:
        self.features, self._residuals = features, residuals
        self._own = np.einsum("ij,ij->i", features, features) + residuals

    def __len__(self) -> int:
        return len(self.features)

    def _centred(self, members: Ints) -> tuple[Floats, Floats]:
        """A copy of the members' features, and each one's squared distance from their mean."""
        centred = self.features[members]
        centred -= centred.mean(axis=0)
        return centred, np.einsum("ij,ij->i", centred, centred) + self._residuals[members]

    def error(self) -> float:
        return self._rounded(
            self._centred(np.arange(len(self)))[1].sum() - self._residuals.mean(), len(self)
        )

    def _rounded(self, errors: Any, sizes: Any) -> Any:
        """Twins must have no error, or they would be split for ever."""
        return errors * (errors > 1e-9 * sizes * self._own.mean())

    def some_squares(self) -> Iterator[Floats]:
        probes = np.linspace(0, len(self) - 1, min(N_PROBES, len(self))).astype(np.int64)
        for rows in row_blocks(len(probes), len(self), 2**24):
            chosen = probes[rows]
            squares = self.features[chosen] @ self.features.T
            squares = self._own[chosen, None] + self._own - 2 * squares
            squares[np.arange(len(chosen)), chosen] = 0
            yield squares

    def cuts(self, members: Ints) -> tuple[Ints, Floats, Floats]:
        centred, squares = self._centred(members)
        order = _along(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1])
        sums = centred[order]
        del centred
        # The features after a cut sum to the opposite of those before it.
        norms = np.einsum("ij,ij->i", np.cumsum(sums, axis=0, out=sums), sums)[:-1]
        squares = squares[order]
        residuals = self._residuals[members[order]]
        counts = np.arange(1, len(order))
        before, after = (
            self._rounded(
                np.cumsum(squares[::way])[:-1]
                - (norms[::way] + np.cumsum(residuals[::way])[:-1]) / counts,
                counts,
            )
            for way in (1, -1)
        )
        return members[order], before, after[::-1]

    def medoid(self, members: Ints) -> int:
        return int(members[self._centred(members)[1].argmin()])


def auto_max_mse(space: Space, share: float = ERROR_SHARE) -> float:
    """Clusters need not be tighter than a typical track's sqrt(N) nearest neighbours are."""
    size = max(round(np.sqrt(len(space))), 1) - 1
    local = np.concatenate(
        [np.partition(rows, size)[:, size].copy() for rows in space.some_squares()]
    )
    return float(max(share * space.error() / len(space), local.mean() / 2))


def _split(space: Space, members: Ints) -> list[tuple[Ints, float]]:
    """The two parts and their errors, for the cut along the axis that leaves the least error."""
    ordered, before, after = space.cuts(members)
    cut = first_of_the_largest((before + after).max() - (before + after))
    return [(np.sort(ordered[: cut + 1]), before[cut]), (np.sort(ordered[cut + 1 :]), after[cut])]


def divide(space: Space, max_mse: float, most: int, loosest: float = np.inf) -> Division:
    """Split the cluster with the largest error, until the mean error or the count says stop.

    After that, clusters whose own mean error is above `loosest` are still split.
    """
    n = len(space)
    clusters = [(np.arange(n), float(space.error()))]
    while True:
        errors = np.array([error for _, error in clusters])
        sizes = np.array([len(members) for members, _ in clusters])
        too_large = errors if errors.sum() > max_mse * n else errors * (errors > loosest * sizes)
        if len(clusters) == most or not too_large.any():
            break
        largest = first_of_the_largest(too_large)
        clusters[largest : largest + 1] = _split(space, clusters[largest][0])
    labels = np.empty(n, np.int64)
    for label, (members, _) in enumerate(clusters):
        labels[members] = label
    return Division(labels, errors, np.array([space.medoid(part) for part, _ in clusters]))
