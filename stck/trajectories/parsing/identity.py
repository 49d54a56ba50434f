"""Holding a guessed or missing id against the data, before it is trusted."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, Mask, run_offsets
from stck.errors import StckError, listing
from stck.trajectories.parsing.columns import Roles, usual_geometry
from stck.trajectories.parsing.labels import combined
from stck.trajectories.parsing.request import Origin
from stck.trajectories.parsing.rows import Rows, has_position
from stck.trajectories.parsing.spellings import DOUBTFUL_IDS, OCCASIONS, is_id_like, plain
from stck.trajectories.times import in_seconds

# A step from one trip to another is this many times as long as the usual step within a trip.
LEAP = 10
ONE_TRAJECTORY = "say that the table is one trajectory with id=[]"


class Breaks(NamedTuple):
    """What happens, as a rule, where a column's value changes along a path."""

    is_pause: bool = False
    is_leap: bool = False
    is_at_once: bool = False  # both values are there at one time


def _as_numbers(column: pd.Series) -> Floats:
    """Its distinct values, with NaN for those that are no numbers."""
    values = column.head(10_000).dropna().astype(str).drop_duplicates().str.replace(",", ".")
    return pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)


def is_no_id(table: pd.DataFrame, roles: Roles, origin: Origin) -> bool:
    """Whether the guessed id is plainly a measurement, or counts the rows of one track's file."""
    if (name := roles.guessed_id) is None or len(roles.position) == 1:
        return False
    if plain(name) in DOUBTFUL_IDS and (_as_numbers(table[name]) % 1 > 0).any():
        return True
    if not (origin.among_others and roles.time and len(table) > 1):
        return False
    return table[name].astype(str).is_unique and table[roles.time[0]].astype(str).is_unique


def require_sound_guess(
    table: pd.DataFrame, roles: Roles, rows: Rows, changing: list[Hashable], is_on_earth: bool
) -> None:
    name = roles.guessed_id
    if rows.tracks[-1] + 1 == len(table) > 1:
        remedy = ONE_TRAJECTORY
        if others := _could_be_ids(table, roles.spare(table)):
            remedy = f"choose among {listing(others)} with id=, or {remedy}"
        if (lines := usual_geometry([n for n in table if n not in roles.position])) is not None:
            remedy = f"read each row's line with position={lines!r}, or {remedy}"
        raise StckError(
            f"Column {name!r} numbers the rows, so it would make {len(table):,} one-point "
            f"trajectories; {remedy}."
        )
    if plain(name) in DOUBTFUL_IDS:
        _require_no_measurement(table, roles, rows, is_on_earth)
    if plain(name) == "individuallocalidentifier":  # an animal outlasts its tags and deployments
        return
    for other in filter(is_id_like, changing):
        codes = _codes(table[other])
        if _counts_points(rows, codes):
            raise StckError(
                f"Column {name!r} counts the points of each {other!r}; tell the trajectories "
                f"apart with id={other!r}, or keep it with id={name!r}."
            )
        breaks = _breaks(rows, rows.tracks, codes)
        if any(breaks) or plain(other) in OCCASIONS:
            is_object = breaks.is_at_once and roles.object is None and plain(other) not in OCCASIONS
            raise StckError(
                f"Column {name!r} joins tracks that {other!r} tells apart; "
                + f"make them objects of one trajectory with object={other!r}, " * is_object
                + f"keep them apart with id={[other, name]!r}, or join them with id={name!r}."
            )


def _require_no_measurement(
    table: pd.DataFrame, roles: Roles, rows: Rows, is_on_earth: bool
) -> None:
    """A heading in whole degrees changes in the midst of a path, with no pause and no leap."""
    name = roles.guessed_id
    if np.isnan(numbers := _as_numbers(table[name])).any():
        return
    names = [n for n in table if is_id_like(n) and n not in roles.labels]
    others = _could_be_ids(table, names)
    if not others and is_on_earth and numbers.max(initial=0) <= 360:
        others = {n: c for n, c in _could_be_ids(table, roles.spare(table)).items() if c.max()}
        others[None] = np.zeros(len(table), np.int64)
    better = [
        other
        for other, codes in others.items()
        if combined(codes, rows.tracks).max() > codes.max()
        and not any(_breaks(rows, codes, rows.tracks))
        and (codes.max() or len(others) == 1 or other is None)
    ]
    if better:
        named = [other for other in better if other is not None]
        remedies = [f"choose among {listing(named)} with id="] * bool(named)
        remedy = ", ".join(remedies + [ONE_TRAJECTORY] * (None in better))
        raise StckError(
            f"Column {name!r} changes in the midst of a path, like a heading or a count; "
            f"{remedy}, or keep it with id={name!r}."
        )


def _could_be_ids(table: pd.DataFrame, names: list[Hashable]) -> dict[Hashable, Ints]:
    """The codes of those columns that hold no fractions, and whose values repeat."""
    columns = {name: _codes(table[name]) for name in names if not _has_fractions(table[name])}
    return {name: codes for name, codes in columns.items() if 2 * codes.max() < len(table)}


def _has_fractions(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column % 1 > 0).any())


def _counts_points(rows: Rows, codes: Ints) -> bool:
    """Whether the tracks take one row from each of these, whose own steps are far shorter."""
    if not 2 * codes.max() < len(codes) <= 2 * combined(rows.tracks, codes).max():
        return False
    known = np.flatnonzero(_is_known(rows))
    rows, codes = rows.take(known), codes[known]
    guessed, other = (_steps(rows, keys, keys)[:2] for keys in (rows.tracks, codes))
    if not len(guessed[0]) or not len(other[0]):
        return False
    (span, length), (other_span, other_length) = np.median(guessed, 1), np.median(other, 1)
    # Visits to one stop are close together too, but far apart in time.
    return bool(length > LEAP * other_length and span >= other_span)


def require_one_trajectory(
    table: pd.DataFrame, rows: Rows, changing: list[Hashable], is_expected: bool
) -> None:
    """A table without an id must have no column that could be one.

    Where one trajectory `is_expected`, as of each file in a folder, that takes evidence.
    """
    suspects = []
    for name in changing:
        column = table[name]
        if _has_fractions(column):
            continue
        codes = _codes(column)
        breaks = _breaks(rows, rows.tracks, codes)
        is_suspect = breaks.is_leap or breaks.is_at_once or (breaks.is_pause and is_id_like(name))
        if not is_expected and 2 * codes.max() < len(codes):
            is_blocked = len(run_offsets(codes)) - 2 == codes.max()
            is_suspect |= is_blocked or is_id_like(name) or any(np.isnan(_as_numbers(column)))
        suspects += [name] * bool(is_suspect)
    if suspects:
        raise StckError(
            f"Found no id among the columns {listing(suspects)}; name one or several with id=, "
            f"or {ONE_TRAJECTORY}."
        )


def _codes(column: pd.Series) -> Ints:
    return combined((column.astype(str) if column.dtype.kind == "O" else column).to_numpy())


def _is_known(rows: Rows) -> Mask:
    return has_position(rows.positions) & ~pd.isna(rows.times)


def _steps(rows: Rows, paths: Ints, codes: Ints) -> tuple[Floats, Floats, Mask]:
    """The duration and the length of each, and whether the code changes with it."""
    order = np.lexsort((rows.times, paths))
    is_step = np.diff(paths[order]) == 0
    a, b = order[:-1][is_step], order[1:][is_step]
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.linalg.norm(rows.positions[b] - rows.positions[a], axis=1)
        return in_seconds(rows.times[b] - rows.times[a]), lengths, codes[a] != codes[b]


def _breaks(rows: Rows, tracks: Ints, codes: Ints) -> Breaks:
    known = np.flatnonzero(_is_known(rows))
    rows, tracks, codes = rows.take(known), tracks[known], codes[known]
    if not len(known) or 2 * combined(tracks, codes).max() >= len(known):
        return Breaks()  # nearly every row has a value of its own

    def is_long(across: Floats, within: Floats) -> bool:
        within = within[within > 0]
        return bool(len(across) and len(within) and np.median(across) > LEAP * within.mean())

    paths = combined(tracks, rows.identities())
    usual_spans, usual_lengths, _ = _steps(rows, combined(paths, codes), codes)
    spans, lengths, changes = _steps(rows, paths, codes)
    # Two games may have no player in common, so pauses are those of the whole trajectory.
    pauses, _, is_across = _steps(rows, tracks, codes)
    is_at_once = 2 * ((spans == 0) & (lengths > 0))[changes].sum() >= max(changes.sum(), 1)
    return Breaks(
        is_long(pauses[is_across], usual_spans),
        is_long(lengths[changes], usual_lengths),
        bool(is_at_once),
    )
