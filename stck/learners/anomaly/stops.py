"""Where tracks stop, and for how long."""

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.simd import compiled, inline

# Of stays that only rounding tells apart, the first counts.
CLEARLY = 1 + 1e-4


@inline
def _squared_distance(a: Floats, b: Floats) -> float:
    squared = 0.0
    for axis in range(len(a)):
        squared += (a[axis] - b[axis]) ** 2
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
                squared = _squared_distance(points[centre], points[last + 1])
                if squared > (radius / 2) ** 2:
                    following = min(following, last + 1)
                if squared > radius**2:
                    break
                last += 1
            if times[last] - times[centre] > longest[track] * CLEARLY:
                longest[track], rows[track] = times[last] - times[centre], centre
            # A long stay is not walked again from every point in it.
            centre = max(following, (centre + last) // 2)
    return longest, rows


@compiled
def time_near(
    places: Floats, peers: Ints, points: Floats, times: Floats, offsets: Ints, radius: float
) -> Floats:
    """For each place and each of its peers, how long that track spends within `radius` of it."""
    spent = np.zeros(peers.shape)
    for place in range(len(places)):
        for rank in range(peers.shape[1]):
            start, stop = offsets[peers[place, rank]], offsets[peers[place, rank] + 1]
            for row in range(start, stop):
                if _squared_distance(places[place], points[row]) <= radius**2:
                    spent[place, rank] += (
                        times[min(row + 1, stop - 1)] - times[max(row - 1, start)]
                    ) / 2
    return spent
