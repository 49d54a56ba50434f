"""Trajectories given as one line in each row."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stck.arrays import Ints, first_appearances, offsets_of, ranges
from stck.errors import listing
from stck.trajectories.layout import Labels, Layout, unique_names
from stck.trajectories.parsing.columns import Roles
from stck.trajectories.parsing.labels import (
    combined,
    is_constant,
    read_ids,
    read_members,
    read_metadata,
)
from stck.trajectories.parsing.positions import read_features
from stck.trajectories.parsing.request import NoTracksError, Origin, Request
from stck.trajectories.parsing.rows import Rows, assemble
from stck.trajectories.parsing.shapes.geometry import Vertices
from stck.trajectories.parsing.timing.time_columns import read_time_columns
from stck.trajectories.units import FRAMES, Units


def layout_from_lines(
    table: pd.DataFrame,
    roles: Roles,
    request: Request,
    vertices: Vertices,
    sizes: Ints,
    origin: Origin,
) -> tuple[Layout, pd.DataFrame]:
    """Vertices are timed by their order. Lines that are given one id follow each other."""
    numbers = np.flatnonzero(sizes)
    if len(numbers) < len(table):
        if count := table[sizes == 0].notna().to_numpy().any(axis=1).sum():  # blank rows aside
            origin.warn(f"Skipped {count:,} rows whose line is empty.")
        table, sizes = table.iloc[numbers], sizes[numbers]
    if not len(table):
        raise NoTracksError("There are no trajectories in the input: every line is empty.")
    # A row's time or team describes its whole line, unless the caller says otherwise.
    given: dict[str, Any] = {
        role: None for role in ("object", "group") if getattr(request, role) is None
    }
    roles = replace(roles, **given)
    tracks, ids = read_ids(table, roles.id)
    if request.id is None and (len(ids) < len(table) or not roles.id):
        if roles.id:
            origin.warn(
                f"Column {listing(roles.id)} repeats, but each line is a trajectory; "
                f"join them with id={roles.id[0]!r}."
            )
        tracks, ids = np.arange(len(table)), unique_names(ids[tracks]) if roles.id else numbers
    members = read_members(table, roles, tracks, np.zeros(len(table)))
    starts = np.zeros(len(table), np.int64)
    if len(ids) < len(table):
        paths = combined(tracks, *(labels.codes for labels in members))
        times = read_time_columns(table, roles, request.time_format)[0] if roles.time else starts
        order = np.lexsort((times, paths))
        before = offsets_of(sizes[order])[:-1]
        starts[order] = before - before[first_appearances(paths[order])][paths[order]]
    objects, groups = (Labels(names, np.repeat(codes, sizes)) for names, codes in members)
    features = {name: np.repeat(own, sizes) for name, own in read_features(table, roles).items()}
    rows = Rows(
        np.repeat(tracks, sizes),
        ranges(starts, sizes),
        vertices.positions,
        objects,
        groups,
        features,
    )
    first_rows = first_appearances(tracks)
    spare = replace(roles, time=()).spare(table)
    constant = [name for name in spare if is_constant(table[name], tracks, first_rows)]
    layout = assemble(rows, ids, None, vertices.crs, Units(time=FRAMES))
    return layout, read_metadata(table, constant, first_rows)
