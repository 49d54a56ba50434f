"""A table's ids, objects and groups, as codes and names."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api import types

from stck.arrays import Ints, first_appearances, run_offsets
from stck.errors import StckError
from stck.trajectories.layout import Labels, unique_names
from stck.trajectories.parsing.columns import Columns, Roles
from stck.trajectories.parsing.frames import MAX_EXACT
from stck.trajectories.parsing.rows import ONLY_GROUP, ONLY_OBJECT

UNNAMED = "unnamed"


def is_text(column: pd.Series) -> bool:
    return column.dtype != object and types.is_string_dtype(column.dtype)


def combined(*keys: np.ndarray) -> Ints:
    """A code for each distinct combination, in order of appearance."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        own, values = pd.factorize(key, use_na_sentinel=False)
        codes, _ = pd.factorize(codes * len(values) + own)
    return codes


def read_ids(table: pd.DataFrame, names: Columns) -> tuple[Ints, np.ndarray]:
    """Each row's trajectory, and the ids. Those of several columns are joined, as in "2/50"."""
    if not names:
        return np.zeros(len(table), np.int64), np.zeros(1, np.int64)
    parts = [_complete(table[name]) for name in names]
    if len(parts) == 1:
        return parts[0][0].astype(np.int64, copy=False), parts[0][1]
    tracks = combined(*(codes for codes, _ in parts))
    first_rows = first_appearances(tracks)
    texts = [np.array(_as_names(values), object)[codes[first_rows]] for codes, values in parts]
    return tracks, unique_names(np.array(list(map("/".join, zip(*texts, strict=True))), object))


def read_members(
    table: pd.DataFrame, roles: Roles, tracks: Ints, times: np.ndarray
) -> tuple[Labels, Labels]:
    """The objects and their groups. Like a ball, one object may never have a name, or a group."""
    objects = Labels.constant(ONLY_OBJECT, len(table))
    groups = Labels.constant(ONLY_GROUP, len(table))
    if (name := roles.group if roles.object is None else roles.object) is not None:
        codes, values = _factorize(table[name])
        if (is_missing := codes < 0).any():
            snapshots = combined(tracks, times)
            counts = np.bincount(snapshots[is_missing])
            if counts.max() > 1 or 2 * counts.sum() <= snapshots.max() + 1:
                remedy = ", or name the objects' column with object=" * (roles.object is None)
                raise _gaps_in(name, codes < 0, remedy)
        objects = _as_labels(codes, values)
    if roles.group is not None:
        codes, values = _factorize(table[roles.group])
        if (is_missing := codes < 0).any():
            members = combined(tracks, objects.codes)
            if np.isin(members[is_missing], members[~is_missing]).any():
                raise _gaps_in(roles.group, is_missing)
        groups = _as_labels(codes, values)
    return objects, groups


def _as_labels(codes: np.ndarray, values: np.ndarray) -> Labels:
    names = _as_names(values)
    if codes.min() < 0:
        names, codes = list(unique_names([*names, UNNAMED])), np.where(codes < 0, len(names), codes)
    return Labels.sorted(names, codes)


def _as_names(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        values = values.astype(np.int64)  # pandas turns 7 into 7.0 in a column that had gaps
    return list(map(str, pd.Index(values) if values.dtype.kind in "Mm" else values.tolist()))


def _complete(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes, values = _factorize(column)
    if codes.min(initial=0) < 0:
        raise _gaps_in(column.name, codes < 0)
    return codes, values


def _gaps_in(name: Hashable, is_missing: np.ndarray, remedy: str = "") -> StckError:
    return StckError(
        f"Column {name!r} is empty in {is_missing.sum():,} rows that have a position, first in "
        f"data row {is_missing.argmax() + 1:,}; fill them in or remove them{remedy}."
    )


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    if (runs := _long_runs(column)) is not None:
        codes, found = pd.factorize(column.iloc[runs[:-1]])
        return np.repeat(codes, np.diff(runs)), np.array(found)
    try:
        codes, found = pd.factorize(column)
    except TypeError:
        raise StckError(
            f"Column {column.name!r} holds lists or the like, which cannot be names."
        ) from None
    values = np.array(found)
    if values.dtype.kind == "f" and (abs(values) >= MAX_EXACT).any():
        raise StckError(
            f"Column {column.name!r} holds floats such as {abs(values).max():g}, which have lost "
            "their last digits; load it as text or as integers."
        )
    return codes, values


def _long_runs(column: pd.Series) -> Ints | None:
    """Ids come in long runs, and comparing neighbours is quicker than hashing every row."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        return run_offsets(column.to_numpy())
    if len(column) > 1000 and is_text(column) and column.head(1000).nunique() < 250:
        is_edge = pd.array(column.array[1:] != column.array[:-1]).to_numpy(bool, na_value=True)
        return np.flatnonzero(np.concatenate([[True], is_edge, [True]]))
    return None


def is_constant(column: pd.Series, tracks: Ints, first_rows: Ints) -> bool:
    if len(first_rows) == len(tracks) and column.dtype != object:
        return column.dtype.name != "geometry"
    # Most columns vary within their first rows, which spares a pass over all of them.
    for stop in (1000, len(column)):
        try:
            codes, _ = pd.factorize(column.iloc[:stop])
        except (TypeError, NotImplementedError):  # lists and other unhashable values
            return False
        if (codes != codes[first_rows[tracks[:stop]]]).any():
            return False
    return True


def read_metadata(table: pd.DataFrame, names: list[Hashable], first_rows: Ints) -> pd.DataFrame:
    metadata = pd.DataFrame(table[names]).iloc[first_rows].reset_index(drop=True)
    for name, column in metadata.items():
        if is_text(column):  # whose comparisons would give masks that NumPy cannot index with
            metadata[name] = column.to_numpy(object, na_value=np.nan)
    return metadata
