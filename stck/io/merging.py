"""Several files' tables as one, whatever each calls its columns and whichever units it has."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from stck.errors import StckError, listing
from stck.trajectories.parsing.columns import Roles
from stck.trajectories.parsing.frames import to_pandas
from stck.trajectories.parsing.from_frame import IN_MEMORY, with_roles
from stck.trajectories.parsing.positions import read_numbers
from stck.trajectories.parsing.request import Request
from stck.trajectories.parsing.spellings import LENGTH_UNITS, split_unit, time_unit_of
from stck.trajectories.units import length_factor, require_time_factor


def merged(tables: Sequence[pd.DataFrame], request: Request) -> pd.DataFrame:
    parts = [with_roles(to_pandas(table), request, IN_MEMORY) for table in tables]
    # The first that names its units sets them for all.
    _, model = min(parts, key=lambda part: not _length_unit(part[1].position[0]))
    return pd.concat([_in_terms_of(model, *part) for part in parts])


def _length_unit(name: Hashable) -> str | None:
    return split_unit(name, LENGTH_UNITS)[1]


def _in_terms_of(model: Roles, table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    if roles.wide:
        return table
    if roles.is_in_degrees != model.is_in_degrees:
        raise StckError(
            f"Some files have the position {listing(model.position)}, and others "
            f"{listing(roles.position)}; give all the same columns."
        )
    axes = dict(zip(roles.position, model.position, strict=False))
    times = dict(zip(roles.time, model.time, strict=False))
    factors: dict[Any, float] = {
        own: length_factor(_length_unit(own), _length_unit(other)) for own, other in axes.items()
    } | {own: require_time_factor(*map(time_unit_of, (own, other))) for own, other in times.items()}
    scaled = {name: read_numbers(table[name]) * by for name, by in factors.items() if by != 1}
    names = axes | times | dict(zip(roles.id, model.id, strict=False))
    return table.assign(**scaled).rename(columns=names)
