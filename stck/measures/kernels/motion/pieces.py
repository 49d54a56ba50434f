"""Trajectories as a few even pieces, each with a place and a step.

A piece is a snapshot whose position is its place, followed by its step and its features.
"""

from dataclasses import replace

import numpy as np

from stck.arrays import Floats, Ints, Mask
from stck.engine.simd import compiled
from stck.trajectories.geography import GLOBE, local_axes
from stck.trajectories.jumps import without_jumps
from stck.trajectories.layout import Layout
from stck.trajectories.resampling import interpolate, moves
from stck.trajectories.times import ends

ROUTE_PIECES, PLAY_PIECES = 16, 24
# Within this share of a route's extent, moving about is jitter and no distance travelled.
JITTER = 0.02


@compiled
def _turns(points: Floats, offsets: Ints) -> Mask:
    """The ends of each route, and the points at which it turns after it has left the last turn."""
    is_kept, dims = np.zeros(len(points), np.bool_), points.shape[1]
    for track in range(len(offsets) - 1):
        kept, final = offsets[track], offsets[track + 1] - 1
        is_kept[kept] = is_kept[final] = True
        extent = 0.0
        for row in range(kept, final + 1):
            squared = 0.0
            for axis in range(dims):
                squared += (points[row, axis] - points[kept, axis]) ** 2
            extent = max(extent, squared)
        before = kept
        for row in range(kept + 1, final):
            gone = into = onward = along = 0.0
            for axis in range(dims):
                here = points[row, axis]
                back, ahead = here - points[before, axis], points[row + 1, axis] - here
                gone += (here - points[kept, axis]) ** 2
                into, onward, along = into + back**2, onward + ahead**2, along + back * ahead
            if onward == 0:  # of repeated points, the last stands for all
                continue
            # Points that lie straight on never count, so adding some changes nothing.
            is_straight = along > 0 and along * along > (1 - 1e-9) * into * onward
            if not is_straight and gone > JITTER**2 * (1 + 1e-6) * extent:
                is_kept[row], kept = True, row
            before = row
    return is_kept


def cut_into_pieces(layout: Layout, is_route: bool, is_paced: bool, features: list[str]) -> Layout:
    """A route's pieces are even along its path. If it is paced or a play, they are even in time."""
    span, layout = ends(layout), replace(layout, features={n: layout.features[n] for n in features})
    layout = without_jumps(layout) if is_route else layout
    if is_route and not is_paced:
        is_turn = _turns(np.ascontiguousarray(layout.positions), np.array(layout.offsets))
        corners = interpolate(
            replace(layout, features={}).where(is_turn), ROUTE_PIECES + 1, "distance", span
        )
        values = (
            interpolate(layout, ROUTE_PIECES + 1, "distance", span).features if features else {}
        )
    else:
        corners = interpolate(layout, PLAY_PIECES + 1, "time", span)
        values = corners.features
    dims, wide = layout.positions.shape[1], np.column_stack([corners.positions, *values.values()])
    steps, _ = moves(replace(corners, positions=wide))
    middles = wide - np.nan_to_num(steps) / 2
    positions = np.hstack([middles[:, :dims], steps[:, :dims], middles[:, dims:]])
    is_first = corners.snapshot_of_rows() == corners.offsets[corners.track_of_rows()]
    return replace(corners, positions=positions, features={}).where(~is_first)


def moved_to_origin(pieces: Layout, dims: int, origin: str) -> Layout:
    """Each trajectory with its start or its centre at 0. On the globe, x is east and y is north."""
    positions, tracks = pieces.positions.copy(), pieces.track_of_rows()
    places, steps = positions[:, :dims], positions[:, dims : 2 * dims]
    points, weights = places, np.ones(len(tracks))
    if origin == "start":
        points, weights = places - steps / 2, pieces.snapshot_of_rows() == pieces.offsets[tracks]
    sums = [np.bincount(tracks, weights * axis) for axis in points.T]
    anchors = np.column_stack(sums) / np.bincount(tracks, weights)[:, None]
    places -= anchors[tracks]
    if pieces.crs == GLOBE:
        axes = local_axes(anchors)[tracks]
        for vectors in (places, steps):
            vectors[:, :3] = np.einsum("rij,rj->ri", axes, vectors[:, :3])
    return replace(pieces, positions=positions)


def with_mirror_images(pieces: Layout, dims: int, axis: int) -> Layout:
    """Each trajectory's pieces, followed by the same ones with one axis turned round."""
    doubled = pieces.take(np.arange(len(pieces.ids)).repeat(2))
    is_image = doubled.track_of_rows() % 2 == 1
    doubled.positions[np.ix_(is_image, [axis, dims + axis])] *= -1
    return replace(
        doubled, ids=pieces.ids, never_seen=pieces.never_seen, offsets=doubled.offsets[::2]
    )
