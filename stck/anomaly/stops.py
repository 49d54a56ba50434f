"""Each track's longest stop."""

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.compiler import compiled, inline


@inline
def _squared_distance(points: Floats, first: int, second: int) -> float:
    squared = 0.0
    for axis in range(points.shape[1]):
        squared += (points[first, axis] - points[second, axis]) ** 2
    return squared


@compiled
def longest_stops(
    points: Floats, times: Floats, offsets: Ints, radius: float
) -> tuple[Floats, Ints]:
    """The longest time that each track stays within `radius` of one of its points, and that row.

    The centre moves on only by a good part of the radius, so that jitter costs linear time.
    """
    longest, rows = np.zeros(len(offsets) - 1), offsets[:-1].copy()
    for track in range(len(longest)):
        centre, stop = offsets[track], offsets[track + 1]
        while centre < stop:
            last, following = centre, stop
            while last + 1 < stop:
                squared = _squared_distance(points, centre, last + 1)
                if squared > (radius / 2) ** 2:
                    following = min(following, last + 1)
                if squared > radius**2:
                    break
                last += 1
            if times[last] - times[centre] > longest[track]:
                longest[track], rows[track] = times[last] - times[centre], centre
            # A long stay is not walked again from every point in it.
            centre = max(following, (centre + last) // 2)
    return longest, rows
