"""A table's coordinates, categories and features, as numbers in one unit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from stck.arrays import Floats
from stck.errors import StckError, listing
from stck.trajectories.geography import DEGREES, is_in_degrees, metres_per_unit
from stck.trajectories.layout import Labels
from stck.trajectories.parsing.columns import Columns, Roles
from stck.trajectories.parsing.request import Origin
from stck.trajectories.parsing.spellings import LENGTH_UNITS, split_unit
from stck.trajectories.parsing.timestamps import as_text
from stck.trajectories.units import length_factor

MISSING_NUMBERS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none")


class Places(NamedTuple):
    positions: Floats
    crs: str | None
    unit: str | None = None
    categories: tuple[str, ...] | None = None


def read_places(table: pd.DataFrame, roles: Roles, crs: str | None, origin: Origin) -> Places:
    first = table[roles.position[0]]
    if len(roles.position) == 1 and not types.is_numeric_dtype(first.infer_objects()):
        places = first.astype("category").cat
        codes = places.codes.to_numpy()
        if len(places.categories):
            names, sorted_codes = Labels.sorted(list(places.categories), codes)
            return Places(np.where(codes < 0, np.nan, sorted_codes)[:, None], crs, None, names)
    axes = [read_numbers(table[name]) for name in roles.position]
    if roles.position[-1] in roles.guessed and (np.isnan(axes[-1]) & ~np.isnan(axes[0])).any():
        origin.warn(
            f"Left out column {roles.position[-1]!r}, which some positions lack; "
            "choose the coordinates with position=."
        )
        axes.pop()
    positions = np.column_stack(axes)
    crs = system_of(positions, roles, crs)
    units = [split_unit(name, LENGTH_UNITS)[1] for name in roles.position[: len(axes)]]
    unit = next(filter(None, units), None) if crs is None else None
    for axis, own in enumerate(units):
        if own is not None:
            positions[:, axis] *= length_factor(own, unit) if crs is None else _factor(own, crs)
    return Places(positions, crs, unit)


def _factor(unit: str, crs: str) -> float:
    """Into the system's own unit. Its feet may be a surveyor's, which are 0.0002% longer."""
    factor = length_factor(unit, "m") / metres_per_unit(crs)
    return 1.0 if abs(factor - 1) < 1e-5 else factor


def system_of(
    positions: Floats, roles: Roles, crs: str | None, own: str | None = None
) -> str | None:
    """The one that was given, unless the values deny it, and so do the names or their `own`."""
    own = own or (DEGREES if roles.is_in_degrees else None)
    is_doubted = crs is not None and is_in_degrees(own) and not is_in_degrees(crs)
    if is_doubted and not (abs(positions[:, :2]) > 360).mean() > 0.25:
        raise StckError(
            f"The positions in {listing(roles.position[:2])} are longitude and latitude, but {crs} "
            "is not in degrees; leave out crs=, and they are measured in metres."
        )
    return crs or own


def read_features(table: pd.DataFrame, roles: Roles) -> dict[str, Floats]:
    features = {str(name): read_numbers(table[name]).copy() for name in roles.features}
    if endless := [name for name, values in features.items() if np.isinf(values).any()]:
        raise StckError(f"Column {listing(endless)} holds an infinite value; leave the cell empty.")
    return features


def with_gaps(table: pd.DataFrame, names: Columns) -> pd.DataFrame:
    """With empty cells where these columns have a word for one, such as R's NA."""
    words = {w for word in MISSING_NUMBERS for w in (word, word.upper(), word.title())}
    for name in names:
        if table[name].dtype.kind not in "OU":
            continue
        if (is_gap := table[name].isin([*words, "NaN", "NaT"])).any():
            table = table.copy()
            table[name] = table[name].mask(is_gap)
    return table


def read_numbers(column: pd.Series) -> Floats:
    if not types.is_any_real_numeric_dtype(column):
        text = (
            as_text(column, f"Column {column.name!r}")
            .str.strip()
            .str.replace("\N{MINUS SIGN}", "-")
        )
        numbers = pd.to_numeric(text, errors="coerce")
        unread = text[numbers.isna()].dropna()
        if len(unread := unread[~unread.str.lower().isin(MISSING_NUMBERS)]):
            raise StckError(
                f"Column {column.name!r} holds {unread.iloc[0]!r}, which is not a number "
                "written like 1234.5; correct it, or leave the cell empty."
            )
        column = numbers
    return column.to_numpy(np.float64, na_value=np.nan)
