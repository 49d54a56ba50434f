"""A table's times, which other columns may complete or contradict."""

import numpy as np
import pandas as pd
from pandas.api import types

from stck.arrays import Ints
from stck.errors import StckError
from stck.trajectories.parsing.columns import Roles, plain
from stck.trajectories.parsing.timestamps import (
    as_text,
    is_stopwatch,
    is_time_of_day,
    read_times,
    unpack_dates,
)
from stck.trajectories.times import in_seconds

# Columns that count what a clock may restart with, and the most that such a clock shows.
RESTARTS = dict.fromkeys(("period", "periodid", "half"), np.inf) | {"minute": 60, "minutes": 60}


def times_of_rows(
    frame: pd.DataFrame, roles: Roles, time_format: str | None, tracks: Ints, changing: list[str]
) -> np.ndarray:
    """`changing` lists the columns that have no other role, and vary within a trajectory."""
    if roles.date in changing and types.is_numeric_dtype(frame[roles.time]):
        raise StckError(
            f"Column {roles.time!r} holds numbers beside a changing date; "
            "join them into one column."
        )
    times = _read_times(frame, roles, time_format, tracks)
    _require_one_clock(frame, changing, times, tracks, roles)
    return times


def _read_times(
    frame: pd.DataFrame, roles: Roles, time_format: str | None, tracks: Ints
) -> np.ndarray:
    column, what = frame[roles.time], f"Column {roles.time!r}"
    if not is_time_of_day(column):
        return unpack_dates(read_times(column, what, time_format))
    if roles.date is not None:
        dates = (
            as_text(frame[roles.date], f"Column {roles.date!r}")
            .str.removesuffix(" 00:00:00")
            .str.strip()
        )
        joined = dates + " " + as_text(column, what).str.strip()
        return read_times(joined, f"{what}, with its date,", time_format)
    times = read_times(column, what, time_format)
    hours = (
        pd.Series(in_seconds(times - times.astype("M8[D]")) if times.dtype.kind == "M" else times)
        / 3600
    )
    cycle, fault, remedy = (
        (1, "only minutes and seconds, and passes the hour", "save it with its hours")
        if is_stopwatch(column, time_format)
        else (24, "only the time of day, and passes midnight", "add a column 'date'")
    )
    is_wrap = (hours.groupby(tracks).diff().abs() > 2 / 3 * cycle) & (hours.max() < cycle)
    if is_wrap.any():
        raise StckError(f"{what} has {fault} at {column.iloc[is_wrap.argmax()]}; {remedy}.")
    return times


def _require_one_clock(
    frame: pd.DataFrame, changing: list[str], times: np.ndarray, tracks: Ints, roles: Roles
) -> None:
    """Ordering rows by a clock that restarts would interleave them."""
    for name in changing:
        most = RESTARTS.get(plain(name))
        if most is None or times.dtype.kind == "M" or (times > most).any():
            continue
        counts = pd.to_numeric(frame[name], errors="coerce").to_numpy(float, na_value=np.nan)
        spans = pd.Series(times).groupby([tracks, counts]).agg(["min", "max"])
        if (spans["min"] < spans["max"].groupby(level=0).shift()).any():
            raise StckError(
                f"Column {roles.time!r} starts again with each {name!r}; join them into one "
                "running time, or give each part an id of its own."
            )
