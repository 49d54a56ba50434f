"""A wide table, with columns for each object, as a long one."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from stck.trajectories.parsing.columns import MARKS, Roles, named_column, prefixes_of
from stck.trajectories.parsing.positions import read_numbers
from stck.trajectories.parsing.rows import ONLY_GROUP
from stck.trajectories.parsing.spellings import plain

SIDE = re.compile(r"(?i)(ball|home|away)(?![a-z])")


def lengthened(table: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, Roles]:
    """One row for each object that is present. The feature "s" is "7_s" for the object "7"."""
    objects, columns = list(roles.wide), list(table)
    prefixes = prefixes_of(objects)
    shared = [
        name
        for name in columns
        if name in (*roles.id, *roles.time)
        or not (name in roles.position or name in roles.labels or str(name).startswith(prefixes))
    ]
    values = {
        str(axes[0]).replace(objects[0], "", 1).strip(MARKS): [read_numbers(table[a]) for a in axes]
        for axes in zip(*roles.wide.values(), strict=True)
    }
    axis_names, by_name = tuple(values), {plain(name): name for name in columns}
    for feature in roles.features:
        own = [by_name.get(plain(f"{name}_{feature}")) for name in objects]
        if all(name is None for name in own):
            own = [named_column(columns, "features", feature)] * len(objects)
        unknown = np.full(len(table), np.nan)
        values[str(feature)] = [unknown if n is None else read_numbers(table[n]) for n in own]
    stacked = {name: np.column_stack(parts) for name, parts in values.items()}
    rows, owners = np.nonzero(~np.isnan(stacked[axis_names[0]]))
    sides = [side[1].lower() if (side := SIDE.match(name)) else ONLY_GROUP for name in objects]
    long = pd.DataFrame(table[shared]).reset_index(drop=True).iloc[rows]
    long = long.assign(
        object=np.array(objects, object)[owners],
        group=np.array(sides, object)[owners],
        **{name: cells[rows, owners] for name, cells in stacked.items()},
    )
    features = tuple(map(str, roles.features))
    return long, replace(
        roles, position=axis_names, object="object", group="group", features=features
    )
