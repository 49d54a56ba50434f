"""Reading times, however they are spelt."""

import datetime
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from stck.errors import FILTERS, StckError, listing
from stck.trajectories.times import SECOND

ADVICE = "give the spelling with time_format=, such as '%d/%m/%Y %H:%M'."
# pandas reads all of these, but also makes something of text that is no duration.
DURATION = (
    r"(-?\d{1,5} days?,? \+?|-)?\d{1,5}:\d\d:\d\d(\.\d+)?"
    r"|-?\d{1,13}(\.\d+)? ?(ms|s|sec|seconds?|min|minutes?|h|hours?|days?)"
)
ISO_DURATION = r"P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?"
TWO_FIELDS = r"(\d+):([0-5]\d(?:\.\d+)?)"
# Unlike strptime's, these minutes may pass 59, as a match clock's do.
STOPWATCH = ("%M:%S", "%M:%S.%f")
TIME_OF_DAY = r"(?i)\d\d?:\d\d(:\d\d)?([.,]\d+)? ?([ap]m|z|[+-]\d\d:?\d\d)?"
SHORT_DATE = r"(\d\d?)([-/.])(\d\d?|[A-Za-z]{3})\2(\d\d)([ ,].*)?"
# A date that is one number has 8, 10, 12 or 14 digits, or 17 with milliseconds.
PACKED_DATE = r"(19|20)(\d{6}|\d{8}|\d{10}|\d{12}|\d{15})"


def as_text(column: pd.Series, what: str) -> pd.Series:
    try:
        return column.astype("string")
    except (UnicodeError, TypeError, ValueError):
        raise StckError(f"{what} holds values that are neither text, numbers nor dates.") from None


def read_times(column: pd.Series, what: str, time_format: str | None = None) -> np.ndarray:
    """Return int64, float64 or UTC datetime64[ns] values, with NaN or NaT where one is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if types.is_object_dtype(column):
        column = column.infer_objects()
    if types.is_timedelta64_dtype(column):
        return np.asarray(column.to_numpy("timedelta64[ns]") / SECOND)
    if types.is_datetime64_any_dtype(column):
        return _instants(column, what)
    if time_format is None and types.is_any_real_numeric_dtype(column):
        if types.is_integer_dtype(column) and not column.hasnans and _fits(column):
            return column.to_numpy(np.int64, copy=True)
        return column.to_numpy(np.float64, copy=True, na_value=np.nan)
    # Timestamps repeat across objects and trajectories, so parse each spelling once.
    codes, spellings = pd.factorize(as_text(column, what), use_na_sentinel=False)
    text = pd.Series(spellings).astype("string").str.strip()
    return _parse(text.mask(text == ""), what, time_format)[codes]


def _fits(whole: pd.Series) -> bool:
    return bool(whole.dtype.kind == "i" or whole.empty or whole.max() < 2**63)


def unit_of_durations(column: pd.Series, times: np.ndarray) -> str | None:
    """Seconds, if `read_times` made the numbers from durations."""
    if times.dtype.kind == "M" or types.is_numeric_dtype(column):
        return None
    first = column.iloc[np.argmax(times == times)] if len(times) else 0
    return "s" if pd.notna(first) and pd.isna(pd.to_numeric(str(first), "coerce")) else None


def zero_padded(text: pd.Series, time_format: str) -> pd.Series:
    """A spreadsheet drops the zeros of 011500, and strptime would then read 11:50:0."""
    if not (fields := re.fullmatch(r"((?:%[YymdHMS])+)(\.%f)?", time_format)):
        return text
    width = len(fields[1]) + 2 * fields[1].count("Y")
    parts = text.str.extract(r"^(\d+)(?:\.0*|(\.\d+))?$")
    return (parts[0].str.zfill(width) + parts[1].fillna(".0" if fields[2] else "")).fillna(text)


def is_time_of_day(column: pd.Series) -> bool:
    first = next(iter(column.head(1000).dropna()), None)
    is_text = isinstance(first, str | datetime.time)
    return is_text and re.fullmatch(TIME_OF_DAY, str(first).strip()) is not None


def is_stopwatch(column: pd.Series, time_format: str | None) -> bool:
    """Whether a clock that was read without error has no hours."""
    first = str(column.head(1000).dropna().iloc[0])
    return (
        time_format in (None, *STOPWATCH) and first.count(":") == 1 and first.strip()[-1].isdigit()
    )


def unpack_dates(times: np.ndarray) -> np.ndarray:
    """Numbers such as 20210320125955 as dates, if every one of them is a date."""
    first = str(next((time for time in times if time == time), "")).partition(".")[0]
    if not re.fullmatch(PACKED_DATE, first) or np.isinf(times).any():
        return times
    codes, numbers = pd.factorize(times)
    n_digits, per_second = min(len(first), 14), 1000 if len(first) > 14 else 1
    whole, rest = np.divmod(numbers, per_second)
    if not np.isin(whole // 10 ** (n_digits - 2), (19, 20)).all() or (n_digits < 14 and rest.any()):
        return times
    spelling = "%Y%m%d%H%M%S"[: n_digits - 2]
    dates = pd.to_datetime(whole.astype(np.int64).astype(str), format=spelling, errors="coerce")
    if dates.hasnans:
        return times
    milliseconds = np.round(rest * (1000 / per_second)).astype("m8[ms]")
    return np.append(dates.to_numpy("M8[ns]") + milliseconds, np.datetime64("NaT", "ns"))[codes]


def _parse(text: pd.Series, what: str, time_format: str | None) -> np.ndarray:
    if time_format in (None, *STOPWATCH) and text.str.contains(",", regex=False).any():
        text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    if time_format is None:
        parsed = _parse_like_the_first(text, what)
    elif time_format in STOPWATCH:
        parsed = _sum_of_fields(text, TWO_FIELDS, [60, 1])
    else:
        try:
            spelling = time_format
            if spelling.endswith("%H%M%S") and text.str.contains(r"\.\d*[1-9]").any():
                spelling += ".%f"  # as receivers write their clock
            padded = zero_padded(text, spelling)
            parsed = pd.to_datetime(padded, format=spelling, utc=True, errors="coerce")
        except ValueError as error:
            raise StckError(
                f"time_format={time_format!r} is not a valid format: {error}."
            ) from None
    if len(unread := text[parsed.isna() & text.notna()]):
        expected = f"match {time_format!r}" if time_format else "read like the other times"
        raise StckError(f"{what} holds {unread.iloc[0]!r}, which does not {expected}; {ADVICE}")
    return read_times(parsed, what)


def _parse_like_the_first(text: pd.Series, what: str) -> pd.Series:
    first = text.dropna().head(1)
    if pd.to_numeric(first, errors="coerce").notna().all():
        return pd.to_numeric(text, errors="coerce")
    example = first.iloc[0]
    if re.fullmatch(DURATION, example):
        return pd.to_timedelta(text.where(text.str.fullmatch(DURATION)), errors="coerce")
    if re.fullmatch(ISO_DURATION, example):
        return _sum_of_fields(text, ISO_DURATION, [86400, 3600, 60, 1])
    if re.fullmatch(TWO_FIELDS, example):
        if text.str.contains(".", regex=False).any():
            return _sum_of_fields(text, TWO_FIELDS, [60, 1])
        raise StckError(
            f"{what} holds {example!r}, which may be hours and minutes, or minutes and seconds; "
            "say which with time_format=, as '%H:%M' or '%M:%S'."
        )
    return _parse_dates(text, example, what)


def _sum_of_fields(text: pd.Series, pattern: str, seconds: list[int]) -> pd.Series:
    fields = text.str.extract(f"^{pattern}$").astype("Float64")
    return (fields * seconds).sum(axis=1, min_count=1)


def _parse_dates(text: pd.Series, first: str, what: str) -> pd.Series:
    """ISO 8601, or else whichever order of day, month and year the whole column allows."""
    parse: Callable[..., Any] = partial(pd.to_datetime, utc=True, errors="coerce")
    if not pd.isna(parse(first, format="ISO8601")):
        return parse(text, format="ISO8601")
    readings = {spelling: parse(text, format=spelling) for spelling in sorted(_spellings(first))}
    if all(dates.count() < text.count() for dates in readings.values()):
        for spelling, dates in readings.items():
            for other in _other_precisions(spelling):
                more = parse(text[dates.isna()], format=other)
                dates = pd.concat([dates.dropna(), more]).sort_index()
            readings[spelling] = dates
    if not readings:
        raise StckError(
            f"{what} holds {first!r}, which is not a known spelling of a time; {ADVICE}"
        )
    best = max(readings.values(), key=pd.Series.count)
    rivals = [spelling for spelling, dates in readings.items() if dates.count() == best.count()]
    if not all(readings[spelling].equals(best) for spelling in rivals):
        orders = "day, month or year" if rivals[-1].startswith("%y") else "day or month"
        raise StckError(
            f"{what} has dates such as {first!r}, which may be {orders} first; "
            f"choose among {listing(rivals)} with time_format=."
        )
    return best


def _other_precisions(spelling: str) -> list[str]:
    """Programs leave out a fraction of a second, the seconds, or a time of day that is zero."""
    day, _, clock = spelling.partition(" %H:%M")
    is_plain = "%M" not in day and clock in ("", ":%S", ":%S.%f")
    return [day + end for end in ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f")] * is_plain


def _spellings(date: str) -> set[str]:
    """The formats that read the date in each usual order."""
    if re.match(r"\d{4}:\d\d:\d\d ", date):  # as cameras write it
        return {"%Y:%m:%d %H:%M:%S"}
    date = re.sub(r"(?!UTC|GMT)\b[A-Za-z]{3,}", lambda month: month[0].title(), date)
    if short := re.fullmatch(SHORT_DATE, date):  # pandas guesses only with a year of four digits
        first, mark, middle, last, clock = short.groups(default="")
        orders = _spellings(f"{first}{mark}{middle}{mark}20{last}{clock}")
        orders |= {f for f in _spellings(f"20{date}") if not f.startswith(f"%Y{mark}%d")}
        return {spelling.replace("%Y", "%y") for spelling in orders}
    # pandas' guess fails on many times of a twelve-hour clock.
    bare, *half_day = re.split(r"(?i)( ?)[ap]m$", date)
    with FILTERS, warnings.catch_warnings(action="ignore"):  # it remarks on the order that it took
        guesses = filter(None, [guess_datetime_format(bare, order) for order in (True, False)])
    return {g.replace("%H", "%I") + f"{half_day[0]}%p" if half_day else g for g in guesses}


def _instants(column: pd.Series, what: str) -> np.ndarray:
    try:
        utc = pd.to_datetime(column, utc=True).dt.tz_localize(None)
        return utc.astype("datetime64[ns]").to_numpy(copy=True)
    except pd.errors.OutOfBoundsDatetime:
        raise StckError(f"{what} holds a date outside the years 1678 to 2261.") from None
