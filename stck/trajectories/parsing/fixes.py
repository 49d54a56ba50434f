"""What receivers and archives write in place of plain longitudes and latitudes."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from stck.arrays import Floats
from stck.trajectories.parsing.request import Origin
from stck.trajectories.parsing.spellings import plain

# How AIS says that it has no longitude, and no latitude.
UNKNOWN = (181, 91)
# That longitude, and a logger's 0, 0, are real places only beside others within these degrees.
NEAR = 5.0
# If more fixes than this are off the globe, they are no glitches: the columns are wrong.
MAX_OFF_GLOBE = 0.01
# The columns that name a hemisphere, each with its axis and the letter that makes that negative.
HEMISPHERES = {"e/w": (0, "W"), "ew": (0, "W"), "n/s": (1, "S"), "ns": (1, "S")}


def is_hemisphere(name: Hashable) -> bool:
    return plain(name) in HEMISPHERES


def _words(column: pd.Series) -> pd.Series:
    return column.astype(str).str.strip().str.upper()


def repair_fixes(positions: Floats, table: pd.DataFrame) -> str:
    """In place: placeholders and glitches become NaN, and hemispheres become signs.

    Returns what the warning about those rows should add.
    """
    (east, north), remark = positions.T[:2], ""
    positions[north == UNKNOWN[1]] = np.nan
    is_marked = east == UNKNOWN[0]
    if is_marked.any() and not (abs(east[~is_marked] - UNKNOWN[0]) <= NEAR).any():
        positions[is_marked] = np.nan
    if (is_zero := (east == 0) & (north == 0)).any():
        gaps = np.maximum(abs(east), abs(north))
        if (others := gaps[gaps > 0]).size and others.min() > NEAR:
            positions[is_zero] = np.nan
    is_off = (abs(east) > 360) | (abs(north) > 90)
    if 0 < is_off.sum() <= max(MAX_OFF_GLOBE * len(east), len(east) > 2):
        remark = (
            f" ({is_off.sum():,} off the globe, as at the longitude {east[is_off][0]:g} and the "
            f"latitude {north[is_off][0]:g})"
        )
        positions[is_off] = np.nan
    for name in filter(is_hemisphere, table.columns):
        axis, letter = HEMISPHERES[plain(name)]
        is_negative = (_words(table[name]) == letter).to_numpy()
        positions[is_negative, axis] = -abs(positions[is_negative, axis])
    return remark


def without_movebank_rejects(table: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    """Movebank exports its outliers too, and the fixes of tags that were on no animal."""
    columns = {plain(name): name for name in table.columns}
    if not {"locationlong", "locationlat"} <= columns.keys() or not table.columns.is_unique:
        return table

    def says(name: str, word: str) -> "pd.Series[bool]":
        if name not in columns:
            return pd.Series(False, table.index)
        return _words(table[columns[name]]) == word

    is_hidden = says("visible", "FALSE")
    if "visible" not in columns:  # which sums up these marks
        for marker in ("manually", "algorithm", "import"):
            is_hidden |= says(f"{marker}markedoutlier", "TRUE")
        is_hidden &= ~says("manuallymarkedvalid", "TRUE")
    table = origin.skip(table, is_hidden, "that Movebank marks as outliers")
    if (animal := columns.get("individuallocalidentifier")) and table[animal].notna().any():
        is_stray = table[animal].isna() & table[columns["locationlat"]].notna()
        table = origin.skip(table, is_stray, "that belong to no animal")
    return table
