"""Cutting long logs into trips: at gaps, at stops, or by the calendar."""

import datetime
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from stck.arrays import Floats, Ints, Mask, owners, ranges, run_offsets
from stck.errors import StckError, is_auto, require_positive
from stck.trajectories.layout import Layout
from stck.trajectories.schema import fit_schema
from stck.trajectories.snapshots import STOP_RADIUS, Snapshots
from stck.trajectories.times import SECOND, in_seconds

# The calendar starts on a Monday, so that weeks do.
MONDAY = np.datetime64("1970-01-05", "ns")


def read_span(name: str, value: Any, layout: Layout) -> float:
    """Seconds where times are dates, and otherwise their own unit."""
    if isinstance(value, str) and pd.notna(number := pd.to_numeric(value, errors="coerce")):
        value = float(number)
    if isinstance(value, Real) and not isinstance(value, np.timedelta64):
        return require_positive(name, value)
    if layout.times.dtype.kind != "M":
        raise StckError(
            f"The times are numbers, so {name} must be one in their unit, not {value!r}."
        )
    try:
        if not isinstance(value, str | datetime.timedelta | np.timedelta64):
            raise ValueError
        text = {"week": "7 days", "day": "1 day", "hour": "1h"}.get(str(value).casefold(), value)
        return require_positive(name, pd.Timedelta(text).total_seconds())
    except (ValueError, OverflowError):
        raise StckError(
            f"{name} must be seconds or a duration such as '30min', '2h' or 'day', not {value!r}."
        ) from None


def _periods(times: np.ndarray, span: float, timezone: str) -> Floats:
    if times.dtype.kind != "M":
        return np.asarray(times // span)
    try:
        local = pd.DatetimeIndex(times, tz="UTC").tz_convert(timezone).tz_localize(None)
    except (KeyError, ValueError, TypeError):
        raise StckError(
            f"timezone must be a name such as 'Africa/Cairo', not {timezone!r}."
        ) from None
    return np.asarray((local.to_numpy() - MONDAY) / SECOND // span)


class _Windows(BaseIndexer):
    """From each row up to its own stop."""

    index_array: Ints

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: Any = None,
        center: Any = None,
        closed: Any = None,
        step: Any = None,
    ) -> tuple[Ints, Ints]:
        return np.arange(num_values), self.index_array


def _stops(scene: Snapshots, span: float, radius: float) -> tuple[Ints, Ints]:
    """The first and last snapshot of each stay that lasts `span` in a box as wide as the circle."""
    points, times, tracks = scene.layout.positions, scene.elapsed(), owners(scene.layout.lengths)
    # Complex numbers sort by their real part first, so one search serves all trajectories.
    last = np.searchsorted(tracks + 1j * times, tracks + 1j * (times + span * (1 - 1e-9)))
    ends = scene.layout.offsets[tracks + 1]
    windows = pd.DataFrame(points).rolling(_Windows(np.minimum(last + 1, ends)), min_periods=1)
    sizes = np.linalg.norm(windows.max() - windows.min(), axis=1)
    starts = np.flatnonzero((last < ends) & (sizes <= 2 * radius))
    if not len(starts):
        return starts, starts
    is_new = np.append(True, starts[1:] > last[starts[:-1]])
    firsts, lasts = starts[is_new], last[starts[np.roll(is_new, -1)]]
    # The box also holds the end of one trip and the start of the next, which go back to them.
    for stop, (first, final) in enumerate(zip(firsts, lasts, strict=True)):
        stay, clock = points[first : final + 1], times[first : final + 1]
        arrival, departure = np.searchsorted(clock, [clock[0] + span / 2, clock[-1] - span / 2])
        firsts[stop] += _approach(stay[: arrival + 1])
        lasts[stop] -= _approach(stay[departure:][::-1])
    return firsts, np.maximum(firsts, lasts)


def _approach(points: Floats) -> int:
    """For how many steps the points get nearer to the last."""
    gaps = np.linalg.norm(points - points[-1], axis=1)
    return int(np.append(np.diff(gaps) >= 0, True).argmax())


def split(
    layout: Layout, gap: Any, stop: Any, every: Any, radius: Any, min_distance: Any, timezone: str
) -> tuple[Layout, Ints]:
    """The pieces, and the trajectory that each is from."""
    if all(option is None for option in (gap, stop, every, min_distance)):
        raise StckError("split needs at least one of gap, stop, every and min_distance.")
    if stop is None and not is_auto(radius):
        raise StckError("radius says how large a stop may be, so it needs stop.")
    times, n = layout.times, len(layout.times)
    is_start = np.zeros(n + 1, bool)
    is_start[layout.offsets] = True
    if gap is not None:
        is_start[1:-1] |= in_seconds(np.diff(times)) > read_span("gap", gap, layout) * (1 + 1e-9)
    if every is not None:
        is_start[1:-1] |= np.diff(_periods(times, read_span("every", every, layout), timezone)) != 0
    if stop is not None or min_distance is not None:
        if not layout.is_single:
            raise StckError("stop and min_distance take one object per track, with coordinates.")
        _, scene = fit_schema(layout, "frames")
    stop_numbers = np.full(n, -1)
    if stop is not None:
        size = (
            STOP_RADIUS * scene.auto_sigma
            if is_auto(radius)
            else require_positive("radius", radius)
        )
        firsts, lasts = _stops(scene, read_span("stop", stop, layout), size)
        is_start[firsts + 1] = is_start[lasts + (lasts == firsts)] = True
        stop_numbers[ranges(firsts, lasts - firsts + 1)] = owners(lasts - firsts + 1)

    edges = np.flatnonzero(is_start)
    at_first, at_last = stop_numbers[edges[:-1]], stop_numbers[edges[1:] - 1]
    is_kept = (at_first < 0) | (at_first != at_last)
    if min_distance is not None:
        points = scene.layout.positions
        from_start = np.linalg.norm(
            points - np.repeat(points[edges[:-1]], np.diff(edges), 0), axis=1
        )
        least = require_positive("min_distance", min_distance)
        is_kept &= np.maximum.reduceat(from_start, edges[:-1]) >= least
    return _pieces(layout, edges, is_kept)


def _pieces(layout: Layout, edges: Ints, is_kept: Mask) -> tuple[Layout, Ints]:
    sources = np.searchsorted(layout.offsets, edges[:-1], "right") - 1
    whole = replace(
        layout, ids=layout.ids[sources], never_seen=layout.never_seen[sources], offsets=edges
    )
    pieces, sources = whole.take(np.flatnonzero(is_kept)), sources[is_kept]
    numbers = ranges(1, np.diff(run_offsets(sources)))
    ids = [f"{name}/{number}" for name, number in zip(pieces.ids, numbers, strict=True)]
    return replace(pieces, ids=np.array(ids, object)), sources
