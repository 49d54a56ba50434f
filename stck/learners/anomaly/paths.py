"""How far a track lies from the paths of its peers."""

import math
from typing import Any, NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, owners, ranges
from stck.engine.simd import compiled, inline

# Points handled in one compiled call, which bounds the wait for Ctrl-C.
CHUNK = 2**13


class Paths(NamedTuple):
    """Tracks as segments, in blocks of about sqrt(length) that a search can skip by their boxes."""

    starts: Floats
    steps: Floats  # to the next point; 0 at a track's last
    inverse_squares: Floats  # 1 / |step|², or 0
    track_blocks: Ints  # where each track's blocks start
    block_rows: Ints  # where each block's segments start
    lower: Floats
    upper: Floats


def steps_of(points: Floats, offsets: Ints) -> Floats:
    steps = np.diff(points, axis=0, append=points[-1:])
    steps[offsets[1:] - 1] = 0
    return steps


def index_paths(points: Floats, offsets: Ints) -> Paths:
    lengths, steps = np.diff(offsets), steps_of(points, offsets)
    squares = np.square(steps).sum(axis=1)
    sizes = np.ceil(np.sqrt(lengths)).astype(np.int64)
    n_blocks = -(-lengths // sizes)
    tracks = owners(n_blocks)
    rows = offsets[tracks] + ranges(0, n_blocks) * sizes[tracks]
    return Paths(
        points,
        steps,
        np.divide(1, squares, out=np.zeros(len(steps)), where=squares > 1e-300),
        offsets_of(n_blocks),
        np.append(rows, len(points)),
        np.minimum.reduceat(points + np.minimum(steps, 0), rows),
        np.maximum.reduceat(points + np.maximum(steps, 0), rows),
    )


@inline
def _to_segment(points: Floats, row: int, segments: Any, segment: int) -> float:
    starts, steps, inverse_squares = segments
    along = squared = 0.0
    for axis in range(points.shape[1]):
        along += (points[row, axis] - starts[segment, axis]) * steps[segment, axis]
    share = min(max(along * inverse_squares[segment], 0.0), 1.0)
    for axis in range(points.shape[1]):
        squared += (points[row, axis] - starts[segment, axis] - share * steps[segment, axis]) ** 2
    return squared


@inline
def _to_box(points: Floats, row: int, lower: Floats, upper: Floats, block: int) -> float:
    squared = 0.0
    for axis in range(points.shape[1]):
        x = points[row, axis]
        squared += max(lower[block, axis] - x, x - upper[block, axis], 0.0) ** 2
    return squared


@compiled
def _distances(paths: Any, points: Floats, tracks: Ints, peers: Ints) -> Floats:
    """The (peers, points) distances. Point r belongs to the track tracks[r]."""
    starts, steps, inverse_squares, track_blocks, block_rows, lower, upper = paths
    segments = starts, steps, inverse_squares
    distances = np.empty((peers.shape[1], len(points)))
    best = 0
    for rank in range(len(distances)):
        for row in range(len(points)):
            other = peers[tracks[row], rank]
            # The last point's nearest segment is a good first guess, which rules most blocks out.
            if row == 0 or tracks[row] != tracks[row - 1]:
                best = block_rows[track_blocks[other]]
            nearest = _to_segment(points, row, segments, best)
            for block in range(track_blocks[other], track_blocks[other + 1]):
                if _to_box(points, row, lower, upper, block) < nearest:
                    for segment in range(block_rows[block], block_rows[block + 1]):
                        squared = _to_segment(points, row, segments, segment)
                        if squared < nearest:
                            nearest, best = squared, segment
            distances[rank, row] = math.sqrt(nearest)
    return distances


class Offsets(NamedTuple):
    """Each is (tracks, peers)."""

    mean: Floats  # along the track's path, so that waiting adds no weight
    farthest: Floats
    farthest_row: Ints
    at_ends: Floats  # the larger of the first and the last point's


def offsets_from(paths: Paths, points: Floats, offsets: Ints, peers: Ints) -> Offsets:
    """The distances of each track's points from the path of each of its peers."""
    tracks, first, last = owners(np.diff(offsets)), offsets[:-1], offsets[1:] - 1
    chunks = (slice(start, start + CHUNK) for start in range(0, len(points), CHUNK))
    parts = [_distances(tuple(paths), points[rows], tracks[rows], peers) for rows in chunks]
    distances = np.hstack(parts)
    weights = np.linalg.norm(steps_of(points, offsets), axis=1)
    weights += np.roll(weights, 1)
    weights += (np.add.reduceat(weights, first) == 0)[tracks]  # for tracks that never move
    mean = np.add.reduceat(distances * weights, first, axis=1) / np.add.reduceat(weights, first)
    farthest = np.maximum.reduceat(distances, first, axis=1)
    rows = np.where(distances == farthest[:, tracks], np.arange(len(points)), len(points))
    farthest_row = np.minimum.reduceat(rows, first, axis=1)
    at_ends = np.maximum(distances[:, first], distances[:, last])
    return Offsets(mean.T, farthest.T, farthest_row.T, at_ends.T)
