"""Keeping only each row's smallest entries, so that memory is linear in the number of rows."""

import threading
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling.output import WholeSink
from stck.engine.simd.compiler import compiled, inline
from stck.memory import require_memory


class Neighbours(NamedTuple):
    """(rows, count), the nearest first. Of equally near ones, the earlier comes first."""

    distances: Floats
    indices: Ints
    largest: float  # of all the distances


@inline
def _is_before(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@compiled
def _offer(block: Floats, first: int, own: int, distances: Floats, indices: Ints) -> None:
    """Each row is a heap with its farthest on top. Row r skips the index own + r."""
    count = distances.shape[1]
    for row in range(len(block)):
        farthest = distances[row, 0]
        for column in range(block.shape[1]):
            distance, index = block[row, column], first + column
            if distance > farthest or index == own + row:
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


class Nearest(WholeSink):
    def __init__(self, shape: tuple[int, int], count: int, skips_itself: bool) -> None:
        what = f"A list of {count:,} neighbours for each of {shape[0]:,} trajectories"
        require_memory(40 * shape[0] * count, what, "ask for fewer")
        self.shape, self._skips_itself, self._largest = shape, skips_itself, 0.0
        self._distances = np.full((shape[0], count), np.inf)
        self._indices, self._lock = np.full((shape[0], count), shape[1]), threading.Lock()

    def write(self, rows: slice, columns: slice, block: Floats) -> None:
        block = np.require(block, np.float64, ["C", "W"])
        own, largest = rows.start if self._skips_itself else self.shape[1], float(block.max())
        with self._lock:
            self._largest = max(self._largest, largest)
            _offer(block, columns.start, own, self._distances[rows], self._indices[rows])

    def result(self) -> Neighbours:
        order = np.lexsort((self._indices, self._distances))
        distances, indices = (
            np.take_along_axis(a, order, 1) for a in (self._distances, self._indices)
        )
        return Neighbours(distances, indices, self._largest)
