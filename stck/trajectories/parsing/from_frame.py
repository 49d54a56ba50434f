"""Trajectories given as a table: as a rule, one row per object and instant."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stck.arrays import Floats, Mask, first_appearances
from stck.errors import StckError, listing
from stck.trajectories.geography import is_in_degrees
from stck.trajectories.layout import Layout
from stck.trajectories.parsing.columns import Roles, find_roles, no_position
from stck.trajectories.parsing.fixes import is_hemisphere, repair_fixes, without_movebank_rejects
from stck.trajectories.parsing.frames import to_pandas
from stck.trajectories.parsing.identity import (
    ONE_TRAJECTORY,
    is_no_id,
    require_one_trajectory,
    require_sound_guess,
)
from stck.trajectories.parsing.labels import is_constant, read_ids, read_members, read_metadata
from stck.trajectories.parsing.positions import Places, read_features, read_places, with_gaps
from stck.trajectories.parsing.request import NoTracksError, Origin, Request
from stck.trajectories.parsing.rows import Rows, assemble, has_position
from stck.trajectories.parsing.shapes.from_lines import layout_from_lines
from stck.trajectories.parsing.shapes.geometry import read_vertices
from stck.trajectories.parsing.shapes.wide import lengthened
from stck.trajectories.parsing.spellings import COORDINATES, is_unnamed, plain
from stck.trajectories.parsing.timing.time_columns import require_no_time, times_of_rows
from stck.trajectories.units import FRAMES, Units

IN_MEMORY = Origin()


class Parsed(NamedTuple):
    layout: Layout
    metadata: pd.DataFrame  # the columns that are constant within each trajectory
    has_ids: bool


def parse_frame(frame: Any, request: Request, origin: Origin = IN_MEMORY) -> Parsed:
    table, roles = with_roles(without_movebank_rejects(to_pandas(frame), origin), request, origin)
    if roles.wide:
        table, roles = lengthened(table, roles)
    if (vertices := read_vertices(table, roles, request.crs)) is None:
        if roles.position[0] in roles.guessed or roles.order:
            raise no_position(list(table))
        places = read_places(table, roles, request.crs, origin)
    elif vertices.sizes is None:
        places = Places(vertices.positions, vertices.crs)
    else:
        parts = layout_from_lines(table, roles, request, vertices, vertices.sizes, origin)
        return Parsed(*parts, bool(roles.id) or len(parts[0].ids) > 1)
    return _from_points(table, roles, request, places, origin)


def with_roles(table: pd.DataFrame, request: Request, origin: Origin) -> tuple[pd.DataFrame, Roles]:
    """The roles by the columns' names, and by what only the table itself can tell."""
    if request.position is None and hasattr(type(table), "geometry"):
        request = replace(request, position=getattr(table, "active_geometry_name", None))
    roles = find_roles(list(table), request)
    if is_no_id(table, roles, origin):
        table = table.drop(columns=list(roles.id))
        roles = find_roles(list(table), request)
    if request.time is None and not roles.time and table.index.dtype.kind in "Mm":
        table, roles = table.assign(t=table.index), replace(roles, time=("t",))
    return table, roles


def _from_points(
    table: pd.DataFrame, roles: Roles, request: Request, places: Places, origin: Origin
) -> Parsed:
    is_on_earth = is_in_degrees(places.crs) and places.positions.shape[1] > 1
    remark = repair_fixes(places.positions, table) if is_on_earth else ""
    is_log = origin.is_file or is_on_earth
    table, positions, notes = _usable(table, places.positions, roles, is_log, remark)
    tracks, ids = read_ids(table, roles.id)
    first_rows = first_appearances(tracks)
    # A `team` or `player` that never changes within a trajectory describes it, as metadata.
    idle: dict[str, Any] = {
        role: None
        for role, name in (("object", roles.object), ("group", roles.group))
        if name in roles.guessed and is_constant(table[name], tracks, first_rows)
    }
    roles = replace(roles, **idle)
    spare = roles.spare(table)
    constant = [name for name in spare if is_constant(table[name], tracks, first_rows)]
    changing = [name for name in spare if name not in constant]
    unexplained = [name for name in changing if not _is_explained(table[name], roles, places)]
    is_one_of_many = bool(origin.among_others)

    if roles.time:
        times, unit = times_of_rows(table, roles, request.time_format, tracks, changing)
    else:
        if request.time is None:
            require_no_time(table, unexplained, is_one_of_many and not roles.id)
        times, unit = pd.Series(tracks).groupby(tracks).cumcount().to_numpy(), FRAMES
    objects, groups = read_members(table, roles, tracks, times)
    if not roles.time and len(objects.names) > 1:
        if not roles.wide:
            raise StckError("A table of several objects needs a time column; name it with time=.")
        times = pd.Series(table.index).groupby(tracks).rank(method="dense").to_numpy(np.int64) - 1
    rows = Rows(tracks, times, positions, objects, groups, read_features(table, roles))
    if roles.guessed_id is not None:
        require_sound_guess(table, roles, rows, unexplained, is_on_earth)
    elif not roles.id and request.id is None:
        require_one_trajectory(table, rows, unexplained, is_one_of_many or bool(roles.wide))
        is_fleet = is_on_earth and roles.object in roles.guessed and roles.group is None
        if is_fleet and not is_one_of_many:
            raise StckError(
                f"The table has no id, but {len(objects.names):,} objects; make each a trajectory "
                f"with id={roles.object!r}, or {ONE_TRAJECTORY}."
            )
    layout = assemble(rows, ids, places.categories, places.crs, Units(places.unit, unit))
    for note in notes:
        origin.warn(note)
    return Parsed(layout, read_metadata(table, constant, first_rows), bool(roles.id))


def _is_explained(column: pd.Series, roles: Roles, places: Places) -> bool:
    """Whether a column without a role is known to be neither the id nor the time."""
    name: Hashable = column.name
    if is_unnamed(name) and column.dtype.kind == "i":  # the index that pandas writes
        return bool((np.diff(column) == 1).all())
    is_place = is_hemisphere(name) or plain(name) in COORDINATES
    return name == roles.date or (is_place and (places.crs is not None or len(roles.position) == 1))


def _usable(
    table: pd.DataFrame, positions: Floats, roles: Roles, is_log: bool, remark: str
) -> tuple[pd.DataFrame, Floats, list[str]]:
    """Without the rows that say nothing, and with the warnings about them.

    A log also loses its few untimed fixes, and the trajectories that never had a position.
    """
    notes = []

    def keep(is_kept: Mask) -> tuple[pd.DataFrame, Floats]:
        return table[is_kept], positions[is_kept]

    if np.isnan(positions.max(initial=0)):
        is_placed = has_position(positions)
        # A row with a name marks an object as absent. A blank one is not even counted.
        is_kept = is_placed | table[list(roles.labels)].notna().all(axis=1).to_numpy()
        blanks = np.flatnonzero(~is_placed)[table[~is_placed].isna().all(axis=1).to_numpy()]
        if table.shape[1] > len(roles.position):  # among bare coordinates it is a frame's gap
            is_kept[blanks] = False
        if count := (~is_placed).sum() - len(blanks):
            notes.append(f"Skipped {count:,} rows without a position{remark}")
        table, positions = keep(is_kept & is_placed.any())
        if is_log and len(table):
            tracks, ids = read_ids(table, roles.id)
            is_seen = np.bincount(tracks, is_placed[is_kept]) > 0
            if not is_seen.all():
                notes[-1] += f", and with them all of trajectory {listing(ids[~is_seen])}"
                table, positions = keep(is_seen[tracks])
    if not len(table):
        raise NoTracksError("There are no trajectories in the input: no row has a position.")
    table = with_gaps(table, roles.time)
    if is_log and any(table[name].hasnans for name in roles.time):
        is_placed = has_position(positions)
        is_untimed = table[list(roles.time)].isna().any(axis=1).to_numpy() & is_placed
        if 0 < 2 * is_untimed.sum() < is_placed.sum():
            notes.append(f"Skipped {is_untimed.sum():,} rows without a time")
            table, positions = keep(~is_untimed)
    return table, positions, [f"{note}." for note in notes]
