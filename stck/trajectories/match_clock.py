"""A play's times on the running match clock, as its metadata gives them."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def as_clock(seconds: float, decimals: int = 0) -> str:
    """2832.5 is "47:12", or with one decimal "47:12.5"."""
    minutes, ticks = divmod(math.floor((abs(seconds) + 1e-6) * 10**decimals), 60 * 10**decimals)
    digits = f"{ticks / 10**decimals:0{2 + decimals + bool(decimals)}.{decimals}f}"
    return f"{'-' if seconds < 0 else ''}{minutes:02}:{digits}"


def play_times(first: ArrayLike, last: ArrayLike) -> dict[str, Any]:
    first = np.asarray(first)
    clock = pd.array([as_clock(time) for time in first], "str")
    return {"clock": clock, "start": first, "duration": np.subtract(last, first).round(6)}
