"""Keeping only each row's smallest entries, so that memory does not grow with the matrix."""

import threading
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling.output import WholeSink
from stck.engine.simd.compiler import compiled, inline
from stck.memory import require_memory


class Neighbours(NamedTuple):
    """(rows, count), the nearest first. Of equally near ones, the earlier comes first."""

    distances: Floats
    indices: Ints
    largest: float  # of the distances that were computed


@inline
def _is_before(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@compiled
def _offer(
    block: Floats,
    rows: Ints,
    firsts: Ints,
    numbers: Ints,
    skips_itself: bool,
    distances: Floats,
    indices: Ints,
) -> None:
    """Each row is a heap with its farthest on top."""
    count = distances.shape[1]
    for line in range(len(rows)):
        row = rows[line]
        farthest = distances[row, 0]
        for column in range(block.shape[1]):
            distance = block[line, column]
            if distance > farthest:
                continue
            index = numbers[firsts[line] + column]
            if index < 0 or (skips_itself and index == row):
                continue
            if not _is_before(distance, index, farthest, indices[row, 0]):
                continue
            slot = 0
            while 2 * slot + 1 < count:
                child = 2 * slot + 1
                other = min(child + 1, count - 1)
                child += _is_before(
                    distances[row, child],
                    indices[row, child],
                    distances[row, other],
                    indices[row, other],
                )
                if not _is_before(distance, index, distances[row, child], indices[row, child]):
                    break
                distances[row, slot], indices[row, slot] = (
                    distances[row, child],
                    indices[row, child],
                )
                slot = child
            distances[row, slot], indices[row, slot] = distance, index
            farthest = distances[row, 0]


class Selection(WholeSink, ABC):
    """A sink that keeps a row's entries only up to some limit."""

    count = 0  # how many entries a row must have met before it has a limit

    def __init__(self, shape: tuple[int, int], skips_itself: bool) -> None:
        self.shape, self._skips_itself, self._lock = shape, skips_itself, threading.Lock()

    @abstractmethod
    def limits(self, rows: Ints) -> Floats:
        """No greater entry can be kept any more."""

    @abstractmethod
    def offer(self, block: Floats, rows: Ints, firsts: Ints, numbers: Ints) -> None:
        """block[r, c] is the entry (rows[r], numbers[firsts[r] + c]). A number of -1 is padding."""

    @abstractmethod
    def result(self) -> Any: ...

    def write(self, rows: slice, columns: slice, block: Floats) -> None:
        (height, width), block = block.shape, np.require(block, np.float64, ["C", "W"])
        numbers = columns.start + np.arange(width)
        self.offer(block, rows.start + np.arange(height), np.zeros(height, np.int64), numbers)


class Within(Selection):
    """The entries of at most `radius`."""

    def __init__(self, shape: tuple[int, int], skips_itself: bool, radius: float) -> None:
        super().__init__(shape, skips_itself)
        self._radius, self._size, self._checked = radius, 0, 2**20
        self._found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]

    def limits(self, rows: Ints) -> Floats:
        return np.full(len(rows), self._radius)

    def offer(self, block: Floats, rows: Ints, firsts: Ints, numbers: Ints) -> None:
        line, column = np.nonzero(block <= self._radius)
        row, index = rows[line], numbers[firsts[line] + column]
        is_kept = (index >= 0) & ~(self._skips_itself & (index == row))
        with self._lock:
            self._found.append((row[is_kept], index[is_kept], block[line, column][is_kept]))
            self._size += len(row)
            if self._size > self._checked:
                self._checked = 2 * self._size
                what = f"A list of over {self._size:,} neighbours"
                require_memory(80 * self._checked, what, "lower the radius")

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, an array of distances from the nearest up, and one of their indices."""
        rows, indices, distances = map(np.concatenate, zip(*self._found, strict=True))
        order, n_rows = np.lexsort((indices, distances, rows)), self.shape[0]
        cuts = np.searchsorted(rows[order], np.arange(1, n_rows))
        by_row = (np.split(values[order], cuts) for values in (distances, indices))
        return np.fromiter(next(by_row), object, n_rows), np.fromiter(next(by_row), object, n_rows)


class Nearest(Selection):
    """The `count` smallest entries."""

    def __init__(self, shape: tuple[int, int], skips_itself: bool, count: int) -> None:
        what = f"A list of {count:,} neighbours for each of {shape[0]:,} trajectories"
        require_memory(40 * shape[0] * count, what, "ask for fewer")
        super().__init__(shape, skips_itself)
        self.count, self._largest = count, 0.0
        self._distances = np.full((shape[0], count), np.inf)
        self._indices = np.full((shape[0], count), shape[1])

    def limits(self, rows: Ints) -> Floats:
        return self._distances[rows, 0]

    def offer(self, block: Floats, rows: Ints, firsts: Ints, numbers: Ints) -> None:
        largest, heaps = float(block.max()), (self._distances, self._indices)
        with self._lock:
            self._largest = max(self._largest, largest)
            _offer(block, rows, firsts, numbers, self._skips_itself, *heaps)

    def result(self) -> Neighbours:
        order = np.lexsort((self._indices, self._distances))
        distances, indices = (
            np.take_along_axis(a, order, 1) for a in (self._distances, self._indices)
        )
        return Neighbours(distances, indices, self._largest)
