"""`read`: from paths to trajectories."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stck.errors import naming
from stck.io.cells import ColumnsInUse
from stck.io.paths import Paths, find_files, short_names
from stck.io.tables import read_tables
from stck.trajectories import Trajectories, concat
from stck.trajectories.parsing.columns import Position, find_roles

# By suffix, the readers of files that are no tables. `persistence` adds that of saved files.
PACKED_FORMATS: dict[str, Callable[[Path], Trajectories]] = {}


def read(
    path: Paths,
    id: Hashable | None = None,
    time: Hashable | None = None,
    position: Position = None,
    object: Hashable | None = None,
    group: Hashable | None = None,
    time_format: str | None = None,
    *,
    crs: Any = None,
    encoding: str | None = None,
    merge: bool = False,
) -> Trajectories:
    """Read a file, a list of files, a folder or a pattern such as "logs/*.gpx".

    The formats are CSV and its relatives, Parquet, JSON Lines, Excel, GPX, GeoLife's .plt,
    MOTChallenge's .txt, Movebank's exports, and trajectories from `stck.save`.

    Parameters
    ----------
    id, time, position, object, group, time_format, crs : as for `Trajectories.from_frame`. In text
        files and spreadsheets, ids and the names of objects and groups are text, as typed but for
        the spaces around them.
    encoding : of a text file that is neither UTF-8 nor UTF-16, such as "cp1252".
    merge : one id in several files or sheets is one trajectory. By default each has its own.
    """
    named: dict[str, Any] = {"id": id, "time": time, "object": object, "group": group}

    def find_columns(names: Sequence[str]) -> ColumnsInUse:
        roles = find_roles(names, position, **named)
        texts = [roles.id, roles.object, roles.group, None if time_format is None else roles.time]
        axes = roles.position if len(roles.position) > 1 else ()  # one alone may hold categories
        numbers = [name for name in (*axes, roles.time) if name not in (*texts, None)]
        return ColumnsInUse([name for name in texts if name is not None], numbers)

    def pack(table: pd.DataFrame) -> tuple[Trajectories, bool]:
        """The trajectories, and whether the table names them."""
        tracks = Trajectories.from_frame(
            table, position=position, time_format=time_format, crs=crs, **named
        )
        columns = list(table.head(0).reset_index())
        return tracks, find_roles(columns, position, **named).id is not None

    files, parts, tables = find_files(path), {}, []
    for file, name in zip(files, short_names(files), strict=True):
        with naming(file):
            if open_packed := PACKED_FORMATS.get(file.suffix.lower()):
                parts[name] = open_packed(file), True
                continue
            for sheet, table in read_tables(file, find_columns, encoding):
                if merge:
                    tables.append(table)
                else:
                    with naming(sheet):
                        parts[f"{name}/{sheet}" if sheet else name] = pack(table)
    if tables:
        with naming(files[0] if len(files) == 1 else "The merged files"):
            parts["merged"] = pack(pd.concat(tables))
    return _joined(parts)


def _joined(parts: dict[str, tuple[Trajectories, bool]]) -> Trajectories:
    """A file without ids gives its name. If ids repeat between files, all gain their file's."""
    if len(parts) == 1:
        return next(iter(parts.values()))[0]
    own_ids = [str(name) for tracks, has_ids in parts.values() if has_ids for name in tracks.ids]
    do_repeat, sets = len(set(own_ids)) < len(own_ids), []
    for name, (tracks, has_ids) in parts.items():
        ids = tracks.ids
        if do_repeat or not has_ids:
            ids = np.array([f"{name}/{own}" if has_ids else name for own in ids], "O")
        metadata = tracks.metadata
        metadata["file_" if "file" in metadata else "file"] = name
        sets.append(Trajectories(replace(tracks.layout, ids=ids), metadata))
    return concat(sets)
