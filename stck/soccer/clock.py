"""The running match clock, in seconds and as people write it."""

import math
import re
from numbers import Real

import numpy as np

from stck.arrays import Floats, Ints
from stck.errors import StckError
from stck.trajectories.parsing.timestamps import TWO_FIELDS

KICK_OFFS = 60.0 * np.array([0, 45, 90, 105, 120])
# Feeds round their timestamps, so durations this close count as equal.
JITTER = 1e-3


def kick_offs(periods: Ints) -> Floats:
    """What the clock shows as each period begins."""
    return KICK_OFFS[np.clip(periods - 1, 0, len(KICK_OFFS) - 1)]


def read_clock(name: str, value: object) -> float:
    if isinstance(value, str) and (parts := re.fullmatch(TWO_FIELDS, value.strip())):
        return 60 * int(parts[1]) + float(parts[2])
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    raise StckError(f"{name} must be seconds on the match clock, or like '47:12', not {value!r}.")
