"""Trajectories given as one array each."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, owners, ranges
from stck.errors import StckError, StckWarning
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.parsing.rows import ONLY_GROUP, Rows, assemble
from stck.trajectories.parsing.timestamps import read_times, unit_of_durations
from stck.trajectories.units import FRAMES, Units

SHAPES = "(frames, dims) or (frames, objects, dims)"
MANY_DIMS = 10


def layout_from_arrays(
    arrays: Any, times: Any, groups: Sequence[object] | None, crs: str | None
) -> Layout:
    tracks = _read_tracks(arrays)
    lengths, widths, dims = np.array([track.shape for track in tracks], np.int64).T
    if (is_odd := dims != dims[0]).any():
        raise StckError(
            f"Trajectory {is_odd.argmax()} has {dims[is_odd][0]}-dimensional positions, "
            f"but trajectory 0 has {dims[0]}-dimensional ones."
        )
    is_sideways = (lengths == lengths[0]).all() and 1 < lengths[0] <= 3 and dims[0] >= MANY_DIMS
    if is_sideways and times is None and (widths == 1).all():
        warnings.warn(
            f"Each trajectory has {lengths[0]} frames in {dims[0]:,} dimensions. If the arrays are "
            "(dims, frames), as in aeon, transpose each; if not, give their times.",
            StckWarning,
            stacklevel=3,
        )
    row_times, unit = (ranges(0, lengths), FRAMES) if times is None else _read_times(times, lengths)
    if (widths == 1).all():
        columns = np.zeros(len(row_times), np.int32)
    else:
        sizes = np.repeat(widths, lengths)
        row_times, columns = np.repeat(row_times, sizes), ranges(0, sizes).astype(np.int32)
    rows = Rows(
        tracks=owners(lengths * widths),
        times=row_times,
        positions=np.ascontiguousarray(np.concatenate([t.reshape(-1, dims[0]) for t in tracks])),
        objects=Labels(tuple(map(str, range(widths.max()))), columns),
        groups=_read_groups(groups, widths, columns),
    )
    return assemble(rows, np.arange(len(tracks)), None, crs, Units(time=unit))


def _read_tracks(arrays: Any) -> list[Floats]:
    if isinstance(arrays, str | bytes | Mapping) or not isinstance(arrays, Iterable):
        raise StckError(
            f"Expected trajectories, a frame or a list of arrays, not {type(arrays).__name__}; "
            "to open a file, use stck.read."
        )
    if (
        isinstance(arrays, np.ndarray)
        and arrays.dtype != object
        and arrays.ndim < 3
        and arrays.size
    ):
        raise StckError(
            f"An array of shape {arrays.shape} is not a set of trajectories; "
            f"pass a list of arrays, each {SHAPES}."
        )
    tracks = [_read_track(array, number) for number, array in enumerate(arrays)]
    if not tracks:
        raise StckError("There are no trajectories in the input.")
    return tracks


def _read_track(array: Any, number: int) -> Floats:
    """Return the array as (frames, objects, dims)."""
    if hasattr(array, "columns"):
        raise StckError(
            f"Trajectory {number} is a frame, whose columns need not all be coordinates; "
            "join the frames into one with an id column, or pass their coordinates as arrays."
        )
    try:
        track = np.asanyarray(array)
        if track.dtype.kind not in "biufO":
            raise TypeError(f"its type is {track.dtype}")
        track = np.asarray(np.ma.filled(track.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise StckError(f"Trajectory {number} is not an array of real numbers: {error}.") from None
    if track.size == 0:
        raise StckError(f"Trajectory {number} is empty: it has no position; remove it.")
    if not 1 <= track.ndim <= 3:
        raise StckError(f"Trajectory {number} has shape {track.shape}; it must be {SHAPES}.")
    return track if track.ndim == 3 else track.reshape(len(track), 1, -1)


def _read_times(times: Any, lengths: Ints) -> tuple[np.ndarray, str | None]:
    if isinstance(times, str) or not isinstance(times, Iterable):
        raise StckError(f"times must hold one array per trajectory, not {times!r}.")
    columns = list(times)
    if columns and np.ndim(columns[0]) == 0:
        columns = [np.asarray(times)] * len(lengths)
    if len(columns) != len(lengths):
        raise StckError(f"times has {len(columns)} arrays for {len(lengths)} trajectories.")
    columns = [np.asarray(column) for column in columns]
    for number, (column, length) in enumerate(zip(columns, lengths, strict=True)):
        if column.shape != (length,):
            raise StckError(
                f"Trajectory {number} has {length} frames, but times of shape {column.shape}."
            )
    if len({column.dtype.kind in "iuf" for column in columns}) > 1:
        raise StckError("times mixes numbers with dates or durations; use one kind throughout.")
    given = pd.Series(np.concatenate(columns))
    values = read_times(given, "times")
    return values, unit_of_durations(given, values)


def _read_groups(groups: Sequence[object] | None, widths: Ints, columns: np.ndarray) -> Labels:
    if groups is None:
        return Labels.constant(ONLY_GROUP, len(columns))
    if isinstance(groups, Mapping) or np.asarray(groups, dtype=object).ndim != 1:
        raise StckError(f"groups must list one name per object column, not {groups!r}.")
    if (is_odd := widths != len(groups)).any():
        raise StckError(
            f"groups names {len(groups)} objects, but trajectory {is_odd.argmax()} "
            f"has {widths[is_odd][0]}."
        )
    return Labels.sorted(groups, columns)
