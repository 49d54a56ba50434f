"""What a whole-route score misses in single objects: their lane, detours and pace."""

from typing import NamedTuple

import numpy as np

from stck.anomaly.paths import index_paths, offsets_from
from stck.anomaly.stops import longest_stops
from stck.arrays import Floats, Ints, Mask
from stck.trajectories.layout import Layout
from stck.trajectories.schema import fit_schema

# A stop is a stay within this share of the scene's "auto" sigma.
STOP_RADIUS = 0.1
# Added to durations, as a share of the usual one, so that those of 0 have a ratio.
MOMENT = 0.05
# Differences of pace below about a tenth, and of place below rounding, never raise an alarm.
LEAST_PACE, LEAST_OFFSET = 0.1, 1e-6


class Motion(NamedTuple):
    """For each track, against its neighbours. Lengths and times are in the data's units."""

    lane: Floats  # the mean distance from the best-matching paths
    reach: Floats  # the greatest distance from them
    farthest: Floats  # the greatest distance from the paths that best match the track's two ends
    detour: Floats  # how much farther that is than the ends are
    rejoins: Mask  # whether the ends are much nearer than that
    farthest_row: Ints
    duration: Floats
    usual_duration: Floats
    beyond_durations: Floats  # the logarithm of how many times it is past the neighbours' range
    stop: Floats
    usual_stop: Floats
    beyond_stops: Floats  # the same for the usual duration, were the extra stop added to it
    stop_row: Ints

    def measurements(self) -> list[Floats]:
        return [self.lane, self.reach, self.detour, self.beyond_durations, self.beyond_stops]


class Traffic:
    """The training tracks' paths and pace."""

    def __init__(self, layout: Layout) -> None:
        self._schema, snapshots = fit_schema(layout, "frames")
        self._radius = STOP_RADIUS * snapshots.auto_sigma
        self.floors = [LEAST_OFFSET * snapshots.auto_sigma] * 3 + [LEAST_PACE] * 2
        points, offsets, self._durations, (self._stops, _) = self._read(layout)
        self._paths = index_paths(points, offsets)
        lasting = self._durations[self._durations > 0]
        self._moment = MOMENT * float(np.median(lasting)) if len(lasting) else 1.0

    def _read(self, layout: Layout) -> tuple[Floats, Ints, Floats, tuple[Floats, Ints]]:
        snapshots, offsets = self._schema.conform([layout]), np.array(layout.offsets)
        points = np.subtract(layout.positions, snapshots.origin, order="C")
        stops = longest_stops(points, snapshots.elapsed(), offsets, self._radius)
        return points, offsets, snapshots.clock.durations, stops

    def compare(self, layout: Layout, neighbours: Ints, n_best: int) -> Motion:
        """Each distance is a mean over the `n_best` neighbours that match best."""
        points, offsets, duration, (stop, stop_row) = self._read(layout)
        gaps = offsets_from(self._paths, points, offsets, neighbours)
        tracks, best = np.arange(len(neighbours))[:, None], gaps.at_ends.argsort()[:, :n_best]
        farthest, at_ends = (
            gap[tracks, best].mean(axis=1) for gap in (gaps.farthest, gaps.at_ends)
        )
        durations, own = self._durations[neighbours] + self._moment, duration + self._moment
        usual_duration = np.median(self._durations[neighbours], axis=1)
        usual_stop = np.median(self._stops[neighbours], axis=1)
        extra_stop = np.maximum(stop - usual_stop, 0) / (usual_duration + self._moment)
        return Motion(
            lane=np.sort(gaps.mean)[:, :n_best].mean(axis=1),
            detour=farthest - at_ends,
            farthest=farthest,
            reach=np.sort(gaps.farthest)[:, :n_best].mean(axis=1),
            rejoins=at_ends < farthest / 2,
            farthest_row=gaps.farthest_row[tracks, best][:, 0],
            duration=duration,
            usual_duration=usual_duration,
            beyond_durations=np.log(
                np.maximum(own / durations.max(axis=1), durations.min(axis=1) / own)
            ),
            stop=stop,
            usual_stop=usual_stop,
            beyond_stops=np.log1p(extra_stop),
            stop_row=stop_row,
        )
