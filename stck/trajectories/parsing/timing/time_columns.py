"""A table's times, which several columns may make up, and others may contradict."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api import types

from stck.arrays import Ints
from stck.errors import StckError, listing
from stck.trajectories.parsing.columns import Columns, Roles
from stck.trajectories.parsing.positions import read_numbers
from stck.trajectories.parsing.spellings import TIME_UNITS, plain, time_unit_of
from stck.trajectories.parsing.timestamps import (
    as_text,
    is_stopwatch,
    is_time_of_day,
    read_times,
    unit_of_durations,
    unpack_dates,
    zero_padded,
)
from stck.trajectories.parsing.timing.plain_numbers import require_running_time
from stck.trajectories.times import in_seconds
from stck.trajectories.units import SECONDS

# Columns that count what a clock may restart with, and the most that such a clock shows.
RESTARTS = dict.fromkeys(("period", "periodid", "half"), np.inf) | {"minute": 60, "minutes": 60}
CALENDAR = {"year": "year", "yr": "year", "month": "month", "day": "day", "days": "day"}
CLOCK = ("hour", "minute", "second")
SERIAL_DATES, SERIAL_EPOCH = "excel", np.datetime64("1899-12-30", "ms")
Times = tuple[np.ndarray, str | None]  # with their unit, if that is known


def require_no_time(table: pd.DataFrame, changing: list[Hashable], is_lenient: bool) -> None:
    """Rows are timed by their order only if no other column could be the time."""
    if is_lenient:
        changing = [name for name in changing if _could_be_time(table[name])]
    if changing:
        parts = [n for n in table if plain(n) in CALENDAR or plain(n) in CLOCK]
        raise StckError(
            f"Found no time among the columns {listing(changing)}; name it with "
            f"time={parts if len(parts) > 1 else ''}, or go by the rows' order with time=[]."
        )


def _could_be_time(column: pd.Series) -> bool:
    if types.is_numeric_dtype(column):
        return column.is_monotonic_increasing or column.is_monotonic_decreasing
    return 2 * column.astype(str).nunique() > len(column)


def times_of_rows(
    table: pd.DataFrame,
    roles: Roles,
    time_format: str | None,
    tracks: Ints,
    changing: list[Hashable],
) -> Times:
    """`changing` lists the columns that have no other role, and vary within a trajectory."""
    times, unit = read_time_columns(table, roles, time_format)
    name = roles.time[0]
    if len(roles.time) == 1:
        is_number = times.dtype.kind != "M" and unit_of_durations(table[name], times) is None
        if is_number and roles.date in changing:
            raise StckError(
                f"Column {name!r} holds numbers beside a changing date; if they are a clock's "
                f"digits, say so with time_format='%H%M%S', or else join them into one column."
            )
        if is_number and unit is None:
            require_running_time(times, tracks, name)
        if roles.date is None and (is_time_of_day(table[name]) or _is_clock(time_format)):
            _require_one_day(table[name], times, time_format, tracks)
    _require_one_clock(table, changing, times, tracks, roles)
    return times, unit


def read_time_columns(table: pd.DataFrame, roles: Roles, time_format: str | None) -> Times:
    if len(roles.time) > 1:
        return _from_parts(table, roles.time, time_format)
    name = roles.time[0]
    column, what = table[name], f"Column {name!r}"
    if time_format == SERIAL_DATES and column.dtype.kind != "M":
        return _serial_dates(column), None
    if (unit := TIME_UNITS.get(str(time_format).casefold())) or time_format == SERIAL_DATES:
        times = read_times(column, what)
        return times, unit_of_durations(column, times) or unit
    if roles.date is not None and _is_clock(time_format):
        clock = _since_midnight(read_times(column, what, time_format))
        return _days(table[roles.date], time_format) + clock, None
    if roles.date is not None and (is_time_of_day(column) or _is_digits(column, time_format)):
        return _from_parts(table, (roles.date, name), time_format)
    times = read_times(column, what, time_format)
    return unpack_dates(times), unit_of_durations(column, times) or time_unit_of(name)


def _is_clock(time_format: str | None) -> bool:
    """Whether the format has hours, but no day."""
    fields = set(re.findall("%(.)", time_format or ""))
    return bool(fields & set("HI") and not fields & set("djxcDF"))


def _is_digits(column: pd.Series, time_format: str | None) -> bool:
    """Whether the column has only the digits of a clock, though the format has a date too."""
    return " " in (time_format or "") and _holds_counts(column)


def _holds_counts(column: pd.Series) -> bool:
    first = str(next(iter(column.head(1000).dropna()), "")).strip()
    return re.fullmatch(r"\d{1,6}(\.\d+)?", first) is not None


def _days(column: pd.Series, clock: str | None) -> np.ndarray:
    try:
        days = unpack_dates(read_times(column, "date"))
        if days.dtype.kind == "M":
            return days
    except StckError:
        pass
    raise StckError(
        f"Column {column.name!r} holds dates such as {str(column.iloc[0])!r}; give their spelling "
        f"before the clock's with time_format=, such as '%d/%m/%Y {clock}'."
    )


def _since_midnight(times: np.ndarray) -> np.ndarray:
    return times - times.astype("M8[D]")


def _serial_dates(column: pd.Series) -> np.ndarray:
    days = read_numbers(column)
    if (abs(days) > 130_000).any():
        raise StckError(f"Column {column.name!r} holds {np.nanmax(days):g}, which is no date.")
    return (SERIAL_EPOCH + (days * 86_400_000).round().astype("m8[ms]")).astype("M8[ns]")


def _from_parts(table: pd.DataFrame, names: Columns, time_format: str | None) -> Times:
    """Columns named for a unit add up. The others are joined by spaces, and read as one."""
    what = f"The time in {listing(names)}"
    counts = [name for name in names if _holds_counts(table[name])]
    calendar = {CALENDAR[plain(name)]: name for name in counts if plain(name) in CALENDAR}
    spans = {name: SECONDS[unit] for name in counts if (unit := time_unit_of(name)) in SECONDS}
    texts = [name for name in names if name not in (*calendar.values(), *spans)]
    if time_format is not None and len(time_format.split()) >= len(names):
        texts, calendar, spans = list(names), {}, {}
    start: np.ndarray | None
    if "year" in calendar and not texts:
        start = _calendar_days(table, calendar, what)
    elif set(calendar) - {"day"}:
        raise StckError(
            f"{what} needs its spelling; give it with time_format=, with a space between the "
            "columns, such as '%Y %m %d %H:%M'."
        )
    else:
        spans |= dict.fromkeys(calendar.values(), 86400.0)
        start = _joined(table, texts, what, time_format) if texts else None
    seconds, sizes = np.zeros(len(table)), sorted(spans.values())
    for name, size in spans.items():
        values = read_numbers(table[name])
        whole = next((s for s in sizes if s > size), np.inf if start is None else 86_400)
        if (is_odd := values * size > whole).any():
            raise StckError(
                f"Column {name!r} holds {values[is_odd][0]:g}, which is too much for a part of a "
                "time; give each column's spelling with time_format=, such as '%Y %m %d %H%M'."
            )
        seconds += values * size
    if start is None:
        return seconds, "s"
    return start + (seconds * 1e9).round().astype("m8[ns]"), None


def _calendar_days(table: pd.DataFrame, calendar: dict[str, Hashable], what: str) -> np.ndarray:
    parts = pd.DataFrame({part: read_numbers(table[name]) for part, name in calendar.items()})
    # Without a month, days count through the year.
    more = parts.pop("day") - 1 if "month" not in parts and "day" in parts else 0
    is_whole = ((parts % 1 == 0) & (parts > 0) & (parts < 9999)).all(axis=1)
    fields = {"month": 1, "day": 1} | dict(parts.where(is_whole, 1).astype(np.int64).items())
    days = pd.to_datetime(pd.DataFrame(fields), errors="coerce").where(is_whole)
    if (is_odd := days.isna() & parts.notna().all(axis=1)).any():
        example = "-".join(f"{part:g}" for part in parts[is_odd].iloc[0])
        raise StckError(f"{what} has {example}, which is no date; correct it.")
    return read_times(days + pd.to_timedelta(more, "D"), what)


def _joined(
    table: pd.DataFrame, names: list[Hashable], what: str, time_format: str | None
) -> np.ndarray:
    formats = (time_format or "").split()
    texts = [as_text(table[name], f"Column {name!r}").str.strip() for name in names]
    texts[0] = texts[0].str.removesuffix(" 00:00:00")
    if len(formats) == len(names):
        texts = [zero_padded(text, own) for text, own in zip(texts, formats, strict=True)]
    elif time_format is None and any(text.str.fullmatch(r"[\d.]+").any() for text in texts[1:]):
        raise StckError(
            f"{what} has numbers of no known unit; give each column's spelling with time_format=, "
            "such as '%Y%m%d %H%M', or name them year, month, day, hour, minute and second."
        )
    joined = texts[0]
    for text in texts[1:]:
        joined = joined + " " + text
    times = unpack_dates(read_times(joined, what, time_format))
    if times.dtype.kind != "M":
        raise StckError(f"{what} has no date; give its spelling with time_format=.")
    return times


def _require_one_day(
    column: pd.Series, times: np.ndarray, time_format: str | None, tracks: Ints
) -> None:
    seconds = in_seconds(_since_midnight(times)) if times.dtype.kind == "M" else times
    hours = pd.Series(seconds) / 3600
    cycle, fault, remedy = (
        (1, "only minutes and seconds, and passes the hour", "save it with its hours")
        if is_stopwatch(column, time_format)
        else (24, "only the time of day, and passes midnight", "add a column 'date'")
    )
    is_wrap = (hours.groupby(tracks).diff().abs() > 2 / 3 * cycle) & (hours.max() < cycle)
    if is_wrap.any():
        raise StckError(
            f"Column {column.name!r} has {fault} at {column.iloc[is_wrap.argmax()]}; {remedy}, "
            "or name the columns that make up the time with time=."
        )


def _require_one_clock(
    table: pd.DataFrame, changing: list[Hashable], times: np.ndarray, tracks: Ints, roles: Roles
) -> None:
    """Ordering rows by a clock that restarts would interleave them."""
    for name in changing:
        most = RESTARTS.get(plain(name))
        if most is None or times.dtype.kind == "M" or (times > most).any():
            continue
        counts = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
        spans = pd.Series(times).groupby([tracks, counts]).agg(["min", "max"])
        if (spans["min"] < spans["max"].groupby(level=0).shift()).any():
            remedy = f"give each part an id of its own with id={[*roles.id, name]!r}"
            if all(time_unit_of(part) in SECONDS for part in (name, *roles.time)):
                remedy = f"join them with time={[name, *roles.time]!r}"
            raise StckError(
                f"Column {listing(roles.time)} starts again with each {name!r}; {remedy}."
            )
