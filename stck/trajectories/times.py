"""Timestamps as spans, and scaled to [0, 1] within each trajectory."""

from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Mask, ranges
from stck.trajectories.layout import Layout

SECOND = np.timedelta64(1, "s")
# Scaled times closer than this are the same time, whatever their source.
MIN_SLACK = 5e-13


class Clock(NamedTuple):
    times: Floats  # per snapshot, in [0, 1]
    slack: Floats  # per trajectory, how far the timestamps' rounding may have moved those times
    is_even: Mask  # per trajectory, whether the times are evenly spaced
    durations: Floats  # per trajectory, before scaling


def in_seconds(spans: np.ndarray) -> Floats:
    """Differences of dates become seconds; differences of numbers keep their unit."""
    return spans / SECOND if spans.dtype.kind == "m" else spans.astype(np.float64, copy=False)


def ends(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each trajectory's first and last time."""
    return layout.times[layout.offsets[:-1]], layout.times[layout.offsets[1:] - 1]


def unit_clock(layout: Layout) -> Clock:
    """Scale each trajectory's times to [0, 1]. One without duration sits at 0.5."""
    lengths, (first, last) = layout.lengths, ends(layout)
    spans = in_seconds(last - first)
    is_instant = spans == 0
    durations = np.where(is_instant, 1.0, spans)
    times = in_seconds(layout.times - np.repeat(first, lengths)) / np.repeat(durations, lengths)
    times[np.repeat(is_instant, lengths)] = 0.5

    resolution = {"i": 0.0, "M": 1e-9}.get(layout.times.dtype.kind)
    rounding = np.spacing(np.maximum(abs(first), abs(last))) if resolution is None else resolution
    steps = np.maximum(lengths - 1, 1)
    # However coarse the timestamps, the slack stays far below the usual step between them.
    slack = np.minimum(2 * rounding / durations, 1e-3 / steps) * ~is_instant + MIN_SLACK
    grid = ranges(0, lengths) / np.repeat(steps, lengths)
    is_even = np.maximum.reduceat(abs(times - grid), layout.offsets[:-1]) <= slack
    return Clock(np.where(np.repeat(is_even, lengths), grid, times), slack, is_even, spans)
