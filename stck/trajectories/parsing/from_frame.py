"""Trajectories given as a long table: one row per object and instant."""

import warnings
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from pandas.api import types

from stck.arrays import Floats, Ints, first_appearances, run_offsets
from stck.errors import StckError, StckWarning, listing
from stck.trajectories.geography import DEGREES, is_in_degrees
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.parsing.columns import Roles
from stck.trajectories.parsing.fixes import is_hemisphere, repair_fixes
from stck.trajectories.parsing.rows import ONLY_GROUP, ONLY_OBJECT, Rows, assemble, has_position
from stck.trajectories.parsing.time_columns import times_of_rows
from stck.trajectories.parsing.timestamps import as_text

MISSING_NUMBERS = ("", "na", "n/a", "#n/a", "nan", "null", "none")


def is_frame(data: object) -> bool:
    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


def to_pandas(frame: Any) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        if not is_frame(frame):
            raise StckError(
                f"Expected a pandas, Polars or Arrow frame, not {type(frame).__name__}."
            )
        frame = nw.from_native(frame)
        frame = (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_pandas()
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def layout_from_frame(
    frame: pd.DataFrame, roles: Roles, time_format: str | None, crs: str | None
) -> tuple[Layout, pd.DataFrame]:
    """Return the layout, and the columns that are constant within each trajectory."""
    positions, categories = _read_positions(frame, roles)
    crs, n_skipped = crs or (DEGREES if roles.is_in_degrees else None), 0
    if is_in_degrees(crs) and positions.shape[1] > 1:
        repair_fixes(positions, frame)
    if np.isnan(positions.max(initial=0)):
        is_placed = has_position(positions)
        # A row with no position and no name either, such as a blank one, says nothing at all.
        keys = [name for name in (roles.id, roles.object, roles.group) if name is not None]
        is_kept = is_placed | frame[keys].notna().all(axis=1).to_numpy()
        n_skipped = int((~is_placed).sum() - frame[~is_kept].isna().all(axis=1).sum())
        frame, positions = frame[is_kept], positions[is_kept]
    if frame.empty:
        raise StckError("There are no trajectories in the input: no row has a position.")

    tracks, ids = _read_ids(frame, roles)
    first_rows = first_appearances(tracks)

    @cache
    def is_constant(name: Hashable) -> bool:
        return _is_constant(frame[name], tracks, first_rows)

    roles = _without_idle_guesses(roles, is_constant)
    spare = [name for name in frame.columns if name not in _used(roles)]
    constant = [name for name in spare if is_constant(name)]
    changing = [name for name in spare if name not in constant]
    unexplained = [n for n in changing if n != roles.date and not (crs and is_hemisphere(n))]
    for role in ("id", "time"):
        if getattr(roles, role) is None and unexplained:
            raise StckError(
                f"Found no {role} among the columns {listing(unexplained)}; name it with {role}=."
            )

    groups = _read_labels(frame, roles.group, ONLY_GROUP)
    objects = _read_labels(
        frame, roles.group if roles.object is None else roles.object, ONLY_OBJECT
    )
    if roles.time is not None:
        times = times_of_rows(frame, roles, time_format, tracks, changing)
    elif len(objects.names) == 1:
        times = pd.Series(tracks).groupby(tracks).cumcount().to_numpy()
    else:
        raise StckError("A table of several objects needs a time column; name it with time=.")
    layout = assemble(Rows(tracks, times, positions, objects, groups), ids, categories, crs)
    if roles.id in roles.guessed and len(ids) == len(frame) > 1:
        raise StckError(
            f"Column {roles.id!r} numbers the rows, so it would make {len(ids):,} one-point "
            f"trajectories; choose among {listing(frame.columns)} with id=."
        )
    if n_skipped:
        warnings.warn(f"Skipped {n_skipped:,} rows without a position.", StckWarning, stacklevel=3)
    metadata = frame[constant].iloc[first_rows].reset_index(drop=True)
    for name, column in metadata.items():
        if _is_text(column):  # whose comparisons would give masks that NumPy cannot index with
            metadata[name] = column.to_numpy(object, na_value=np.nan)
    return layout, metadata


def _is_text(column: pd.Series) -> bool:
    return column.dtype != object and types.is_string_dtype(column.dtype)


def _used(roles: Roles) -> list[Hashable]:
    return [roles.id, roles.time, roles.object, roles.group, *roles.position]


def _read_ids(frame: pd.DataFrame, roles: Roles) -> tuple[Ints, np.ndarray]:
    if roles.id is None:
        return np.zeros(len(frame), np.int64), np.zeros(1, np.int64)
    tracks, ids = _factorize(frame, roles.id)
    return tracks.astype(np.int64, copy=False), ids


def _factorize(frame: pd.DataFrame, name: Hashable) -> tuple[np.ndarray, np.ndarray]:
    column = frame[name]
    if (runs := _long_runs(column)) is not None:
        codes, values = pd.factorize(column.array[runs[:-1]])
        if codes.min() >= 0:
            return np.repeat(codes, np.diff(runs)), np.array(values)
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise StckError(
            f"Column {name!r} holds lists or the like, which cannot be names."
        ) from None
    if (is_missing := codes < 0).any():
        raise StckError(
            f"Column {name!r} is empty in {is_missing.sum():,} rows that have a position, first in "
            f"data row {is_missing.argmax() + 1:,}; fill them in or remove them."
        )
    return codes, np.array(values)


def _long_runs(column: pd.Series) -> Ints | None:
    """Ids come in long runs, and comparing neighbours is quicker than hashing every row."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        return run_offsets(column.to_numpy())
    if _is_text(column) and column.head(1000).nunique() < 250:
        is_edge = pd.array(column.array[1:] != column.array[:-1]).to_numpy(bool, na_value=True)
        return np.flatnonzero(np.concatenate([[True], is_edge, [True]]))
    return None


def _read_labels(frame: pd.DataFrame, name: Hashable | None, default: str) -> Labels:
    if name is None:
        return Labels.constant(default, len(frame))
    codes, values = _factorize(frame, name)
    if values.dtype.kind == "f" and (abs(values) < 2**53).all() and (values % 1 == 0).all():
        values = values.astype(np.int64)  # pandas turns 7 into 7.0 in a column that had gaps
    return Labels.sorted(values.tolist(), codes)


def _is_constant(column: pd.Series, tracks: Ints, first_rows: Ints) -> bool:
    # Most columns vary within their first rows, which spares a pass over all of them.
    for stop in (1000, len(column)):
        try:
            codes, _ = pd.factorize(column.iloc[:stop])
        except TypeError:  # lists and other unhashable values
            return False
        if (codes != codes[first_rows[tracks[:stop]]]).any():
            return False
    return True


def _without_idle_guesses(roles: Roles, is_constant: Callable[[Hashable], bool]) -> Roles:
    """A `team` or `player` that never changes within a trajectory describes it, as metadata."""
    idle: dict[str, Any] = {
        role: None
        for role, name in (("object", roles.object), ("group", roles.group))
        if name in roles.guessed and is_constant(name)
    }
    return replace(roles, **idle)


def _read_positions(frame: pd.DataFrame, roles: Roles) -> tuple[Floats, tuple[str, ...] | None]:
    first = frame[roles.position[0]]
    is_text = not types.is_numeric_dtype(first.infer_objects())
    if len(roles.position) == 1 and is_text:
        places = first.astype("category").cat
        codes = places.codes.to_numpy()
        if len(places.categories):
            names, sorted_codes = Labels.sorted(list(places.categories), codes)
            return np.where(codes < 0, np.nan, sorted_codes)[:, None], names
    axes = [read_numbers(frame[name]) for name in roles.position]
    if roles.position[-1] in roles.guessed and (np.isnan(axes[-1]) & ~np.isnan(axes[0])).any():
        warnings.warn(
            f"Left out column {roles.position[-1]!r}, which some positions lack; "
            "choose the coordinates with position=.",
            StckWarning,
            stacklevel=4,
        )
        axes.pop()
    return np.column_stack(axes), None


def read_numbers(column: pd.Series) -> Floats:
    if not types.is_any_real_numeric_dtype(column):
        text = (
            as_text(column, f"Column {column.name!r}")
            .str.strip()
            .str.replace("\N{MINUS SIGN}", "-")
        )
        numbers = pd.to_numeric(text, errors="coerce")
        unread = text[numbers.isna()].dropna()
        if len(unread := unread[~unread.str.lower().isin(MISSING_NUMBERS)]):
            raise StckError(
                f"Column {column.name!r} holds {unread.iloc[0]!r}, which is not a number "
                "written like 1234.5; correct it, or leave the cell empty."
            )
        column = numbers
    return column.to_numpy(np.float64, na_value=np.nan)
