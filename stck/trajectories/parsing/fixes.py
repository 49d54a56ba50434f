"""What receivers write in place of plain longitudes and latitudes."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from stck.arrays import Floats
from stck.trajectories.parsing.columns import plain

# How AIS says that it has no longitude, and no latitude.
UNKNOWN = (181, 91)
# A logger without a fix writes 0, 0. That is a real place only beside others within these degrees.
NEAR_ZERO = 5.0
# The columns that name a hemisphere, each with its axis and the letter that makes that negative.
HEMISPHERES = {"e/w": (0, "W"), "ew": (0, "W"), "n/s": (1, "S"), "ns": (1, "S")}


def is_hemisphere(name: Hashable) -> bool:
    return plain(name) in HEMISPHERES


def repair_fixes(positions: Floats, frame: pd.DataFrame) -> None:
    """In place: placeholders become NaN, and hemispheres become signs."""
    east, north = positions.T[:2]
    positions[(east == UNKNOWN[0]) | (north == UNKNOWN[1])] = np.nan
    if (is_zero := (east == 0) & (north == 0)).any():
        gaps = np.maximum(abs(east), abs(north))
        if (others := gaps[gaps > 0]).size and others.min() > NEAR_ZERO:
            positions[is_zero] = np.nan
    for name in filter(is_hemisphere, frame.columns):
        axis, letter = HEMISPHERES[plain(name)]
        is_negative = (frame[name].astype(str).str.strip().str.upper() == letter).to_numpy()
        positions[is_negative, axis] = -abs(positions[is_negative, axis])
