"""Numbers that only look like a running time: a clock's digits, and a spreadsheet's dates."""

from collections.abc import Hashable

import numpy as np

from stck.arrays import Floats, Ints
from stck.errors import StckError
from stck.trajectories.parsing.spellings import plain

# 1970 and 2100, in a spreadsheet's days since the end of 1899.
SERIAL_DAYS = 25_569, 73_051
# As days, a step of seven minutes. As seconds, one of 200 Hz.
MAX_SERIAL_STEP = 0.005
AS_NUMBERS = "or that they are plain seconds with time_format='s'"


def require_running_time(times: np.ndarray, tracks: Ints, name: Hashable) -> None:
    if _are_serial_dates(times, name):
        raise StckError(
            f"Column {name!r} holds numbers such as {np.nanmin(times)}, like a spreadsheet's "
            f"dates; say so with time_format='excel', {AS_NUMBERS}."
        )
    if _could_be_clock(times[:1000]) and _are_clock_digits(times, tracks):
        clock = "%H%M" if np.nanmax(times) < 2400 else "%H%M%S"
        raise StckError(
            f"Column {name!r} holds numbers such as {np.nanmax(times):g}, which skip from 59 to 00 "
            f"like a clock; say so with time_format={clock!r}, {AS_NUMBERS}."
        )


def _are_serial_dates(times: np.ndarray, name: Hashable) -> bool:
    def is_outside(days: np.ndarray) -> bool:
        return bool(((days < SERIAL_DAYS[0]) | (days > SERIAL_DAYS[1])).any())

    if is_outside(times[:1000]) or is_outside(times):
        return False
    days = np.unique(times[~np.isnan(times)])
    if len(days) and "date" in plain(name):
        return True
    if len(days) < 2 or (abs(days - days.round(3)) < 1e-9).all():
        return False
    minutes = days * 1440
    are_minutes = (abs(minutes - minutes.round()) < 0.01).all()
    return bool(are_minutes or np.median(np.diff(days)) < MAX_SERIAL_STEP)


def _could_be_clock(times: np.ndarray) -> bool:
    if ((times < 0) | (times >= 240_000)).any():
        return False
    return not ((times % 100 >= 60) | (times % 10_000 >= 6000)).any()


def _are_clock_digits(times: np.ndarray, tracks: Ints) -> bool:
    """Whether reading them as HHMMSS explains the gaps in them."""
    if not (times >= 100).any() or not _could_be_clock(times):
        return False
    order = np.lexsort((times, tracks))
    digits = times[order].astype(float)
    seconds = digits - digits // 100 * 40 - digits // 10_000 * 2400
    is_step = (np.diff(tracks[order]) == 0) & (np.diff(digits) > 0)
    as_numbers, as_clock = np.diff(digits)[is_step], np.diff(seconds)[is_step]
    if not (n_carries := (as_numbers - as_clock > 1).sum()):
        return False
    gain = _n_regular(as_clock) - _n_regular(as_numbers)
    # At uneven steps, numbers would not keep missing the two fifths from 60 to 99.
    is_uneven = len(np.unique(digits % 100 // 1)) >= 20 and n_carries >= 10
    return bool(is_uneven or gain >= (1 if np.nanmax(digits) >= 10_000 else 3))


def _n_regular(steps: Floats) -> int:
    return int((abs(steps / np.quantile(steps, 0.5, method="lower") - 1) <= 0.25).sum())
