"""The units that positions and times are known to be in, and converting between them."""

from typing import NamedTuple

import numpy as np

from stck.errors import StckError

METRES = {
    "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3,
    "ft": 0.3048, "yd": 0.9144, "mi": 1609.344, "nmi": 1852.0,
}  # fmt: skip
PIXELS, DATES, FRAMES = "px", "dates", "frames"
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, DATES: 1.0}
# Seconds since 1970 from 1990 to 2100. That span is too narrow for two units to share a number.
EPOCH_SECONDS = 6.3e8, 4.1e9


class Units(NamedTuple):
    """None makes no claim, so such numbers are taken to be in the unit of those they meet."""

    length: str | None = None  # one of METRES, or PIXELS
    time: str | None = None  # one of SECONDS, or FRAMES


def unit_of_times(times: np.ndarray, named: str | None) -> str | None:
    """The unit that was named, or else the one that the times themselves make certain."""
    if times.dtype.kind == "M":
        return DATES
    if named is not None or not len(times):
        return named
    (early, late), least, most = EPOCH_SECONDS, times.min(), times.max()
    units = ("s", "ms", "µs", "ns")
    return next(
        (u for u in units if early <= least * SECONDS[u] and most * SECONDS[u] < late), None
    )


def length_factor(given: str | None, wanted: str | None) -> float:
    """What turns positions in one unit into the other."""
    if given is None or wanted is None or given == wanted:
        return 1.0
    if PIXELS in (given, wanted):
        raise StckError(
            f"Positions in {given} cannot be compared with ones in {wanted}; convert one of them."
        )
    return METRES[given] / METRES[wanted]


def time_factor(given: str | None, wanted: str | None) -> float | None:
    """What turns spans of time in one unit into the other; None if that would be a guess."""
    if given in SECONDS and wanted in SECONDS:
        return SECONDS[given] / SECONDS[wanted]
    is_unnamed = None in (given, wanted) and DATES not in (given, wanted)
    return 1.0 if given == wanted or is_unnamed else None


def require_time_factor(given: str | None, wanted: str | None) -> float:
    if (factor := time_factor(given, wanted)) is None:
        words = {None: "plain numbers", FRAMES: "frame numbers", DATES: DATES}
        first, second = (words.get(unit, f"numbers in {unit}") for unit in (given, wanted))
        raise StckError(
            f"Times that are {first} cannot be compared with ones that are {second}; give both as "
            "dates or durations, or name the unit in the column's name, as in 't (s)'."
        )
    return factor
