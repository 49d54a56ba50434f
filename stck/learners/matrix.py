"""Checks and summaries of a distance matrix that never copy the whole of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Nearest, Neighbours
from stck.errors import StckError

BLOCK_ENTRIES = 2**20
# Relative to the largest distance. Loose enough for distances derived from a float32 kernel.
NOISE = 1e-3


def row_blocks(n_rows: int, n_columns: int, entries: int = BLOCK_ENTRIES) -> Iterator[slice]:
    step = max(entries // n_columns, 1)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def as_matrix(data: Any, n_columns: int | None = None) -> np.ndarray:
    """A caller's matrix: symmetric, or with `n_columns` columns. Floats are not copied."""
    try:
        matrix = np.asarray(data)
        if matrix.dtype not in (np.float32, np.float64):
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError):
        raise StckError("'precomputed' needs a matrix of numbers.") from None
    if matrix.ndim != 2 or matrix.size == 0 or matrix.shape[1] != (n_columns or len(matrix)):
        expected = (
            f"have one column for each of the {n_columns} training trajectories"
            if n_columns
            else "be square"
        )
        raise StckError(f"A precomputed matrix must {expected}, but its shape is {matrix.shape}.")
    if not np.isfinite(largest := np.maximum(matrix.max(), -matrix.min())):
        raise StckError("A precomputed matrix must be finite.")
    for rows in row_blocks(*matrix.shape) if n_columns is None else ():
        if abs(matrix[rows] - matrix[:, rows].T).max() > NOISE * largest:
            raise StckError("A precomputed matrix must be symmetric.")
    return matrix


def as_distances(data: Any, n_columns: int | None = None) -> np.ndarray:
    matrix = as_matrix(data, n_columns)
    if matrix.min() < 0:
        raise StckError("A precomputed matrix must hold distances, which are not below 0.")
    if n_columns is None and matrix.diagonal().max() > NOISE * matrix.max():
        raise StckError(
            "A precomputed matrix must hold distances, with zeros on its diagonal; "
            "use stck.distances, not stck.gram."
        )
    return matrix


def kernel_distances(gram: np.ndarray, norms: Floats, is_square: bool = False) -> Floats:
    """Distances from kernel values, given k(c, c) for each column.

    For new rows k(s, s) is taken as 1, or as much more as keeps the squares from going below 0.
    That is right for a normalised kernel, and otherwise still tells which mean is the nearest.
    """
    squares = np.multiply(gram, -2, dtype=np.float64)
    squares += norms
    squares += norms[:, None] if is_square else np.maximum(-squares.min(axis=1, keepdims=True), 1)
    if squares.min() < -NOISE * abs(norms).max():
        raise StckError(
            "A precomputed kernel must be a positive semi-definite Gram matrix; "
            "use stck.gram, not stck.distances."
        )
    return np.sqrt(squares.clip(0, out=squares), out=squares)


def count_distinct(matrix: np.ndarray, enough: int) -> int:
    """How many trajectories differ from each other, counting no further than `enough`."""
    is_new = np.ones(len(matrix), dtype=bool)
    for count in range(enough):
        if not is_new.any():
            return count
        first = is_new.argmax()
        is_new[first] = False
        # An indefinite kernel gives a distance of 0 to some that differ, so compare their rows too.
        for twin in np.flatnonzero(is_new & (matrix[first] == 0)):
            is_new[twin] = abs(matrix[twin] - matrix[first]).max() > 1e-6 * matrix[first].max()
    return enough


def nearest_in(matrix: np.ndarray, count: int, skips_itself: bool = False) -> Neighbours:
    nearest = Nearest((len(matrix), matrix.shape[1]), skips_itself, count)
    for rows in row_blocks(*matrix.shape):
        nearest.write(rows, slice(0, None), matrix[rows])
    return nearest.result()


def medoid_of(matrix: np.ndarray, members: Ints) -> int:
    """The member with the least total distance to the others."""
    blocks = row_blocks(len(members), len(members))
    totals = np.concatenate([matrix[np.ix_(members[rows], members)].sum(axis=1) for rows in blocks])
    return int(members[totals.argmin()])
