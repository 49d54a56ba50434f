"""What a whole-route score misses in single objects: their lane, detours and pace."""

from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, Mask
from stck.learners.anomaly.paths import index_paths, offsets_from, steps_of
from stck.learners.anomaly.stops import longest_stops, time_near
from stck.trajectories.layout import Layout
from stck.trajectories.resampling import resample
from stck.trajectories.schema import Schema
from stck.trajectories.snapshots import STOP_RADIUS, Snapshots
from stck.trajectories.units import FRAMES

# Waiting is usual only where a quarter of the peers wait, as at a traffic light or an anchorage.
WAITING = 0.75
# Added to spans of time, as a share of the median duration, so that those of 0 have a ratio.
MOMENT = 0.05
# However regular the training set, an alarm takes about this much: more than rounding in place, a
# tenth more or less in duration, a stop that is twice as long, and a path 2% longer.
MIN_OFFSET, MIN_DURATION, MIN_STOP, MIN_WEAVING = 1e-6, 0.1, 0.7, 0.02
OUTLINE_POINTS = 17


class Deviations(NamedTuple):
    """For each track, against its peers. Lengths and times are in the data's units."""

    lane: Floats  # the mean distance from the best-matching paths
    max_offset: Floats  # the greatest distance from them
    farthest: Floats  # the greatest distance from the paths that best match the track's two ends
    farthest_row: Ints
    detour: Floats  # how much farther that is than the ends are
    rejoins: Mask  # whether the ends are less than half as far
    duration: Floats
    usual_duration: Floats
    beyond_durations: Floats  # the logarithm of how many times it is past the peers' range
    stop: Floats  # the longest
    stop_row: Ints
    usual_stop: Floats  # the peers' time at that place, but no more than their own longest stops
    beyond_stops: Floats  # the logarithm of their ratio
    path: Floats  # its length
    outline: Floats  # the length of the line through a few of its points
    weaving: Floats  # the logarithm of their ratio, less that of the peers

    def measurements(self) -> list[Floats]:
        return [
            self.lane,
            self.max_offset,
            self.detour,
            self.beyond_durations,
            self.beyond_stops,
            self.weaving,
        ]


def _tracks(snapshots: Snapshots) -> tuple[Floats, Floats, Ints]:
    return snapshots.centred(), snapshots.elapsed(), np.array(snapshots.layout.offsets)


def _usual_stay(stays: Floats) -> Floats:
    """Among the peers that pass each place; NaN if none does."""
    n_peers, n_absent = stays.shape[1], np.count_nonzero(stays == 0, axis=1)
    ordered, rows = np.sort(stays), np.arange(len(stays))
    place = np.minimum(n_absent + WAITING * (n_peers - 1 - n_absent), n_peers - 1)
    below, above = (ordered[rows, rank(place).astype(int)] for rank in (np.floor, np.ceil))
    return np.where(n_absent < n_peers, below + (above - below) * (place % 1), np.nan)


class Traffic:
    """The training tracks' paths and pace.

    Two things differ when `Motion` chooses the peers. It smooths weaving away, so that is measured
    here. Its peers may also cover only a part of the route, so a stop is judged by those that
    pass its place.
    """

    def __init__(self, layout: Layout, schema: Schema, is_for_motion: bool) -> None:
        self._is_for_motion = is_for_motion
        self._schema, snapshots = schema, schema.conform(layout)
        # Unnamed times with fractions are taken for seconds, as they cannot be frame numbers.
        self._is_in_seconds = layout.time_unit is None and bool((layout.times % 1).any())
        self._radius = STOP_RADIUS * snapshots.auto_sigma
        self.floors = [MIN_OFFSET * snapshots.auto_sigma] * 3 + [MIN_DURATION, MIN_STOP]
        self.floors += [MIN_WEAVING] * is_for_motion
        self._tracks = points, _, offsets = _tracks(snapshots)
        self._paths, self._durations = index_paths(points, offsets), snapshots.clock.durations
        self._stops, _ = longest_stops(*self._tracks, self._radius)
        _, _, self._weaving = self._lengths(snapshots.layout)
        lasting = self._durations[self._durations > 0]
        self._moment = MOMENT * float(np.median(lasting)) if len(lasting) else 1.0

    def compare(self, layout: Layout, peers: Ints, n_best: int) -> Deviations:
        """Each distance is a mean over the `n_best` peers that match best."""
        snapshots = self._schema.conform(layout, is_timed=not self._is_in_seconds)
        points, times, offsets = _tracks(snapshots)
        gaps = offsets_from(self._paths, points, offsets, peers)
        best = np.arange(len(peers))[:, None], gaps.at_ends.argsort(kind="stable")[:, :n_best]
        farthest, at_ends = gaps.farthest[best].mean(axis=1), gaps.at_ends[best].mean(axis=1)
        duration, durations = snapshots.clock.durations, self._durations[peers]
        stop, stop_row = longest_stops(points, times, offsets, self._radius)
        stays = time_near(points[stop_row], peers, *self._tracks, 2 * self._radius)
        usual_stay = _usual_stay(stays) if self._is_for_motion else np.quantile(stays, WAITING, 1)
        usual_stop = np.fmin(usual_stay, np.median(self._stops[peers], axis=1))
        path, outline, weaving = self._lengths(snapshots.layout)
        deviations = Deviations(
            lane=np.sort(gaps.mean)[:, :n_best].mean(axis=1),
            max_offset=np.sort(gaps.farthest)[:, :n_best].mean(axis=1),
            farthest=farthest,
            farthest_row=gaps.farthest_row[best][:, 0],
            detour=farthest - at_ends,
            rejoins=at_ends < farthest / 2,
            duration=duration,
            usual_duration=np.median(durations, axis=1),
            beyond_durations=np.maximum(
                self._log_ratio(duration, durations.max(axis=1)),
                self._log_ratio(durations.min(axis=1), duration),
            ),
            stop=stop,
            stop_row=stop_row,
            usual_stop=usual_stop,
            beyond_stops=self._log_ratio(stop, usual_stop),
            path=path,
            outline=outline,
            weaving=weaving - np.median(self._weaving[peers], axis=1),
        )
        if self._is_in_seconds and layout.time_unit == FRAMES:  # without times it has no pace
            unknown = np.full(len(peers), -np.inf)
            return deviations._replace(beyond_durations=unknown, beyond_stops=unknown)
        return deviations

    def _lengths(self, layout: Layout) -> tuple[Floats, Floats, Floats]:
        """Of each path and of its outline, and the logarithm of their ratio."""
        if not self._is_for_motion:  # nothing reads them, and resampling is slow
            zeros = np.zeros(len(layout.ids))
            return zeros, zeros, zeros
        path, outline = (
            np.add.reduceat(
                np.linalg.norm(steps_of(p.positions, p.offsets), axis=1), p.offsets[:-1]
            )
            for p in (layout, resample(layout, OUTLINE_POINTS, "distance"))
        )
        return path, outline, np.log((path + self._radius) / (outline + self._radius))

    def _log_ratio(self, span: Floats, other: Floats) -> Floats:
        return np.log((span + self._moment) / (other + self._moment))
