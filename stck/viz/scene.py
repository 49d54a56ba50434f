"""Trajectories laid flat: a pitch or a plain scene, and the lines that stand for each."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, Mask
from stck.errors import StckError, is_auto, require_positive
from stck.pitch import STANDARD_PITCH, is_ball
from stck.trajectories import Trajectories
from stck.trajectories.geography import flat_map_for, on_map
from stck.trajectories.layout import Layout
from stck.trajectories.schema import fit_schema
from stck.trajectories.times import unit_clock

PITCH_MARGIN = 3.0


class Lines(NamedTuple):
    """Each is one object's unbroken path."""

    points: list[Floats]
    tracks: Ints
    groups: Ints


@dataclass(frozen=True)
class Scene:
    bounds: Floats  # [[left, bottom], [right, top]]
    pitch: tuple[float, float] | None
    is_map: bool  # or else a single coordinate against time
    crs: str | None = None

    @classmethod
    def of(cls, *sets: Trajectories, pitch: Any = "auto", crs: str | None = None) -> "Scene":
        """`pitch` is a length and a width, True, False, or "auto" for plays cut from a match."""
        is_map = sets[0].dims > 1
        # A saved model's trajectories have no metadata, so any of the sets may know the pitch.
        if (
            size := next(filter(None, (_pitch_size(s, pitch) for s in sets)), None)
        ) is not None and is_map:
            corner = np.array(size) / 2 + PITCH_MARGIN
            return cls(np.array([-corner, corner]), size, True)
        crs = crs or flat_map_for(sets[0].layout)
        points = np.vstack([_inlier_points(on_map(part.layout, crs)) for part in sets])
        low, high = points.min(axis=0), points.max(axis=0)
        spans = np.where(high > low, high - low, (high - low).max() or 1)
        if is_map:  # not so thin that nothing can be seen
            spans = np.maximum(spans, spans.max() / 2.5)
        return cls((low + high) / 2 + np.outer([-0.54, 0.54], spans), None, is_map, crs)

    def flat(self, layout: Layout) -> Floats:
        return _flat(on_map(layout, self.crs))

    def lines(self, layout: Layout, of_all: bool = False) -> Lines:
        """Those that stand for each trajectory, or every object's."""
        rows = np.arange(len(layout.positions)) if of_all else np.flatnonzero(is_lead(layout))
        tracks, objects = layout.track_of_rows()[rows], layout.objects.codes[rows]
        order = np.lexsort((objects, tracks))
        rows, tracks, objects = rows[order], tracks[order], objects[order]
        is_start = np.diff(layout.snapshot_of_rows()[rows], prepend=-2) != 1
        is_start[1:] |= (np.diff(tracks) != 0) | (np.diff(objects) != 0)
        starts = np.flatnonzero(is_start)
        points = np.split(self.flat(layout)[rows], starts[1:]) if len(rows) else []
        return Lines(points, tracks[starts], layout.groups.codes[rows[starts]].astype(np.int64))


def _pitch_size(tracks: Trajectories, pitch: Any) -> tuple[float, float] | None:
    if pitch is None or pitch is False:
        return None
    if pitch is True or is_auto(pitch):
        sizes = tracks.metadata.filter(["pitch_length", "pitch_width"]).max(numeric_only=True)
        if sizes.count() < 2:
            return STANDARD_PITCH if pitch is True else None
        pitch = sizes.tolist()
    if np.shape(pitch) != (2,):
        raise StckError(
            f"pitch must be 'auto', True, False, or a length and a width, not {pitch!r}."
        )
    return require_positive("A pitch's length", pitch[0]), require_positive("Its width", pitch[1])


def _inlier_points(layout: Layout) -> Floats:
    """One wild fix must not shrink the whole picture to a dot."""
    is_inlier = fit_schema(layout, "frames")[1].is_inlier
    return _flat(layout) if is_inlier is None else _flat(layout)[is_inlier]


def _flat(layout: Layout) -> Floats:
    """Each row's first two coordinates, or a lone one against its share of the duration."""
    if layout.positions.shape[1] > 1:
        return layout.positions[:, :2]
    return np.column_stack([unit_clock(layout).times[layout.snapshot_of_rows()], layout.positions])


def is_lead(layout: Layout) -> Mask:
    """The rows that stand for a trajectory: the ball's, where there is one, or else all."""
    of_ball = np.array([is_ball(name) for name in layout.groups.names])[layout.groups.codes]
    tracks = layout.track_of_rows()
    return np.asarray(of_ball | (np.bincount(tracks, of_ball) == 0)[tracks])
