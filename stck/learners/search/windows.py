"""The windows of recordings that may be hits, and cutting them out.

Snapshots are numbered through all recordings. A window is a row of its first and its last.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, Mask, offsets_of, owners, ranges
from stck.engine.simd import compiled
from stck.trajectories import Trajectories
from stck.trajectories.layout import Layout
from stck.trajectories.times import in_seconds
from stck.trajectories.units import DATES

# A hit lasts up to this many times as long as the query, or as short.
STRETCH = 1.5
# A gap is a step of more than this many usual ones, and more than this share of the query.
GAP_STEPS, GAP_SHARE = 10, 0.1
# Durations this close, relatively, are equal.
ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Candidates:
    """The windows of about the query's `duration` that lie within one open stretch."""

    clock: Floats  # per snapshot; it stands still between recordings and across gaps
    duration: float
    edges: Ints  # where the stretches start
    is_open: Mask  # per stretch

    @classmethod
    def of(cls, layout: Layout, duration: float, max_gap: float | None) -> Self:
        steps = np.zeros(len(layout.times))
        steps[1:] = in_seconds(np.diff(layout.times))
        steps[layout.offsets[:-1]] = 0
        # No window could hold a longer step than this, whatever counts as a gap.
        longest = STRETCH * duration
        least = min(max_gap or GAP_SHARE * duration, longest)
        gaps = np.flatnonzero(steps > least * (1 + ROUNDING))
        if max_gap is None and len(gaps):
            tracks = owners(layout.lengths)
            usual = pd.Series(np.where(steps > 0, steps, np.nan)).groupby(tracks).median()
            limits = np.minimum(GAP_STEPS * usual.to_numpy()[tracks[gaps]], longest)
            gaps = gaps[steps[gaps] > limits * (1 + ROUNDING)]
        steps[gaps] = 0
        edges = np.union1d(layout.offsets, gaps)
        return cls(np.cumsum(steps, out=steps), duration, edges, np.ones(len(edges) - 1, bool))

    @property
    def shortest(self) -> float:
        return self.duration / STRETCH * (1 - ROUNDING)

    @property
    def longest(self) -> float:
        return self.duration * STRETCH * (1 + ROUNDING)

    def stretch_of(self, snapshots: Ints) -> Ints:
        return np.searchsorted(self.edges, snapshots, "right") - 1

    def stretches(self) -> Ints:
        """The open ones that last long enough, as windows."""
        whole = np.column_stack([self.edges[:-1], self.edges[1:] - 1])
        return whole[self.is_open & (self.durations(whole) >= self.shortest)]

    def durations(self, windows: Ints) -> Floats:
        return self.clock[windows[:, 1]] - self.clock[windows[:, 0]]

    def usual_snapshots(self) -> float:
        """In a window as long as the query, on average."""
        return float(self.duration * len(self.clock) / self.clock[-1])

    def every(self, stride: int) -> Self:
        """The candidates among every so many snapshots, which are numbered anew."""
        return replace(self, clock=self.clock[::stride], edges=-(-self.edges // stride))

    def max_snapshots(self) -> int:
        """At least as many as any candidate has."""
        firsts = np.arange(0, len(self.clock), 256)
        lasts = np.append(firsts[1:], len(self.clock)) - 1
        stops = np.searchsorted(self.clock, self.clock[lasts] + self.longest, "right")
        return int(min((stops - firsts).max(), np.diff(self.edges).max()))

    def without(self, first: int, last: int) -> Self:
        edges = np.union1d(self.edges, [first, last + 1])
        starts = edges[:-1]
        is_open = self.is_open[self.stretch_of(starts)] & ((starts < first) | (last < starts))
        return replace(self, edges=edges, is_open=is_open)

    def ends(self, starts: Ints) -> tuple[Ints, Ints]:
        """The earliest and the latest end for each start. If it has none, they are out of order."""
        times, stretch = self.clock[starts], self.stretch_of(starts)
        stops = np.searchsorted(self.clock, times + self.longest, "right")
        latest = np.minimum(stops, self.edges[stretch + 1]) - 1
        earliest = np.maximum(np.searchsorted(self.clock, times + self.shortest), starts + 1)
        return earliest, np.where(self.is_open[stretch], latest, starts)

    def nearest(self, windows: Ints) -> tuple[Ints, Mask]:
        """For each window the candidate with its start and the nearest end, if there is one."""
        starts = windows[:, 0].clip(0, len(self.clock) - 1)
        earliest, latest = self.ends(starts)
        return np.column_stack([starts, windows[:, 1].clip(earliest, latest)]), earliest <= latest

    def some(self) -> Ints:
        """The first and shortest candidate of each stretch that has any."""
        firsts, lasts = self.stretches().T
        windows, exists = self.nearest(ranges(firsts, lasts - firsts).repeat(2).reshape(-1, 2))
        windows = windows[exists]
        return windows[np.diff(self.stretch_of(windows[:, 0]), prepend=-1) > 0]

    def lattice(self, step: float) -> tuple[Floats, Ints]:
        """Times at this step along each stretch, and the stretch of each as a window."""
        stretches = self.stretches()
        counts = np.ceil(self.durations(stretches) / step * (1 - ROUNDING)).astype(np.int64)
        stretches = stretches.repeat(counts, axis=0)
        return self.clock[stretches[:, 0]] + step * ranges(0, counts), stretches

    def snapshots_at(self, times: Floats, stretches: Ints) -> Ints:
        """The nearest to each row of times, within that row's stretch."""
        firsts, lasts = stretches[:, :1], stretches[:, 1:]
        after = np.searchsorted(self.clock, times).clip(firsts + 1, lasts)
        return after - (2 * times < self.clock[after - 1] + self.clock[after])


@compiled
def _first_apart(windows: Ints, order: Ints, count: int) -> Ints:
    chosen, n_chosen = np.empty(count, np.int64), 0
    for row in order:
        is_apart = True
        for other in chosen[:n_chosen]:
            is_apart &= windows[row, 1] < windows[other, 0] or windows[other, 1] < windows[row, 0]
        if is_apart:
            chosen[n_chosen] = row
            n_chosen += 1
            if n_chosen == count:
                break
    return chosen[:n_chosen]


def best_apart(windows: Ints, scores: Floats, count: int) -> Ints:
    """The row of the lowest score, then of the lowest that overlaps no earlier one, and so on."""
    order = np.argsort(scores, kind="stable")
    return _first_apart(np.ascontiguousarray(windows), order, min(count, len(order)))


def recording_of(layout: Layout, snapshots: Ints) -> Ints:
    return np.searchsorted(layout.offsets, snapshots, "right") - 1


def _gathered(layout: Layout, snapshots: Ints, offsets: Ints, times: np.ndarray) -> Trajectories:
    sources = recording_of(layout, snapshots[offsets[:-1]])
    return Trajectories(layout.with_snapshots(snapshots, offsets, sources, times))


def cut(layout: Layout, windows: Ints) -> Trajectories:
    """Each window as a trajectory, under its recording's id."""
    lengths = windows[:, 1] - windows[:, 0] + 1
    snapshots = ranges(windows[:, 0], lengths)
    return _gathered(layout, snapshots, offsets_of(lengths), layout.times[snapshots])


def thinned(layout: Layout, snapshots: Ints, durations: Floats | float) -> Trajectories:
    """Each row of snapshots as a trajectory, evenly timed. Durations in dates are in seconds."""
    (count, length), unit = snapshots.shape, layout.time_unit
    layout = replace(layout, units=layout.units._replace(time="s" if unit == DATES else unit))
    times = np.outer(np.broadcast_to(durations, count), np.linspace(0, 1, length)).ravel()
    return _gathered(layout, snapshots.ravel(), length * np.arange(count + 1), times)
