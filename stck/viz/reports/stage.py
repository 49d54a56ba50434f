"""Trajectories in the page's own coordinates: as SVG paths, and as frames for the player."""

from typing import Any, NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, spread
from stck.pitch import BOX_DEPTH, BOX_WIDTH
from stck.trajectories import Trajectories
from stck.trajectories.layout import Layout
from stck.trajectories.times import in_seconds
from stck.viz.colours import group_rank
from stck.viz.scene import Scene

WIDTH = 1000
MAX_POINTS, MAX_FRAMES = 120, 150
# The positions that one page may hold for playing: about 10 MB.
BUDGET = 1_000_000


class Sketch(NamedTuple):
    """One trajectory as an SVG path, and where it starts."""

    path: str
    x: int
    y: int


class Stage:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        width, height = spans = scene.bounds[1] - scene.bounds[0]
        if not scene.is_map:
            self._scale = np.array([WIDTH, 0.6 * WIDTH]) / spans
        else:
            self._scale = np.full(2, WIDTH / max(width, height))
        self.width, self.height = WIDTH, round(height * self._scale[1])
        self.clips: list[dict[str, Any]] = []
        self._room = BUDGET

    def place(self, points: Floats) -> Ints:
        """y grows upwards in the data, and downwards on the page."""
        centred = (points - self.scene.bounds.mean(axis=0)) * self._scale * [1, -1]
        placed = centred + np.array([self.width, self.height]) / 2
        return np.rint(placed.clip(-10 * WIDTH, 10 * WIDTH)).astype(np.int64)

    def markings(self) -> dict[str, Any] | None:
        if self.scene.pitch is None:
            return None
        x, y = np.array(self.scene.pitch) / 2
        boxes = [(2 * x, 2 * y), (x, 2 * y), (BOX_DEPTH, BOX_WIDTH), (5.5, 18.32), (-1.8, 7.32)]
        outlines = [
            np.array([[x, -w / 2], [x - d, -w / 2], [x - d, w / 2], [x, w / 2], [x, -w / 2]])
            * [end, 1]
            for d, w in boxes
            for end in (-1, 1)
        ]
        return {"path": self._path(outlines), "radius": round(9.15 * self._scale[0])}

    def sketches(self, tracks: Trajectories, most_points: int = MAX_POINTS) -> list[Sketch]:
        if not len(tracks):
            return []
        drawn = self.scene.lines(tracks.layout)
        parts: list[list[Floats]] = [[] for _ in range(len(tracks))]
        for track, points in zip(drawn.tracks, drawn.points, strict=True):
            parts[track].append(points[spread(np.arange(len(points)), most_points)])
        return [Sketch(self._path(own), *self.place(own[0][0]).tolist()) for own in parts]

    def _path(self, polylines: list[Floats]) -> str:
        texts = []
        for points in polylines:
            placed = self.place(points)
            # A step of no length would turn the arrowhead east.
            steps = np.diff(placed, axis=0)
            moves = " ".join(map(str, steps[steps.any(axis=1)].ravel().tolist())) or "0 0"
            texts.append(f"M{placed[0, 0]} {placed[0, 1]}l{moves}")
        return "".join(texts)

    def add_clips(self, tracks: Trajectories, always: bool = False) -> list[int | None]:
        """Make the trajectories playable while there is room, and return their clips' numbers."""
        costs = np.cumsum(tracks.layout.n_rows * np.minimum(MAX_FRAMES / tracks.lengths, 1))
        count = len(tracks) if always else int(np.searchsorted(costs, self._room, "right"))
        first, layout = len(self.clips), tracks[:count].layout
        if count:
            self._room -= int(costs[count - 1])
            points = self.place(self.scene.flat(layout))
            for track, sketch in enumerate(self.sketches(tracks[:count])):
                self.clips.append({"path": sketch.path, **_frames(layout, track, points)})
        return [first + track if track < count else None for track in range(len(tracks))]


def _frames(layout: Layout, track: int, points: Ints) -> dict[str, Any]:
    """The times, each frame's flat list of object, x and y, and each object's group."""
    snapshots = spread(np.arange(*layout.offsets[track : track + 2]), MAX_FRAMES)
    starts, stops = layout.row_offsets[snapshots], layout.row_offsets[snapshots + 1]
    rows = slice(starts[0], stops[-1])
    # Numbers in place of names: the page needs no more.
    _, first_rows, objects = np.unique(
        layout.objects.codes[rows], return_index=True, return_inverse=True
    )
    table = np.column_stack([objects, points[rows]])
    groups = [layout.groups.names[code] for code in layout.groups.codes[rows][first_rows]]
    times = in_seconds(layout.times[snapshots] - layout.times[snapshots[0]])
    return {
        "times": [float(f"{time:.5g}") for time in times],
        "frames": [
            table[a:b].ravel().tolist()
            for a, b in zip(starts - rows.start, stops - rows.start, strict=True)
        ],
        "kinds": [kind_of(group, layout.groups.names) for group in groups],
    }


def kind_of(group: str, groups: tuple[str, ...]) -> str:
    """The class that a group's dots are styled by."""
    return {None: "ball", 0: "own"}.get(group_rank(group, groups), "other")
