"""Array types, and index arithmetic on ragged arrays stored as values and offsets."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each run starts, followed by where the last one ends."""
    offsets = np.zeros(np.size(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def owners(sizes: Ints) -> Ints:
    """For each value, the number of the run that holds it."""
    return np.repeat(np.arange(len(sizes)), sizes)


def ranges(starts: Ints | int, sizes: Ints) -> Ints:
    """`arange(start, start + size)` for each run, end to end."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def first_appearances(codes: Ints) -> Ints:
    """Where each code first appears, for codes that are numbered in order of appearance."""
    starts = run_offsets(codes)[:-1]
    return starts[run_offsets(np.maximum.accumulate(codes[starts]))[:-1]]


def run_offsets(*keys: np.ndarray) -> Ints:
    """The offsets of the runs in which every key stays the same."""
    is_edge = np.zeros(len(keys[0]) + 1, dtype=bool)
    is_edge[[0, -1]] = True
    for key in keys:
        is_edge[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(is_edge)


def first_of_the_largest(values: Floats) -> int:
    """`argmax`, except that rounding does not break ties. The values are at least 0."""
    return int(np.argmax(values >= values.max() * (1 - 1e-9)))


def spread(indices: Ints, most: int) -> Ints:
    """At most that many of the indices, evenly spaced, with the first and the last."""
    return indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).round().astype(int)]


def corners(points: Floats, offsets: Ints) -> list[Floats]:
    """The lowest and the highest coordinates in each run of points."""
    return [end.reduceat(points, offsets[:-1]) for end in (np.minimum, np.maximum)]
