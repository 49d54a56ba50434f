"""`read`: from paths to trajectories."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stck.errors import naming
from stck.io.archives import unpacked
from stck.io.cells import ColumnsInUse
from stck.io.headers import reading_of
from stck.io.merging import merged
from stck.io.paths import Paths, find_files
from stck.io.tables import ALONE, read_tables
from stck.trajectories import Trajectories, concat
from stck.trajectories.exporting import free_name
from stck.trajectories.geography import read_crs
from stck.trajectories.parsing.columns import find_roles
from stck.trajectories.parsing.from_frame import Parsed, parse_frame
from stck.trajectories.parsing.request import Names, NoTracksError, Origin, Request
from stck.trajectories.parsing.spellings import DOUBTFUL_IDS, SPELLINGS, plain

# By suffix, the readers of files that are no tables. `persistence` adds that of saved files.
PACKED_FORMATS: dict[str, Callable[[Path], Trajectories]] = {}


def read(
    path: Paths,
    id: Names = None,
    time: Names = None,
    position: Names = None,
    object: Hashable | None = None,
    group: Hashable | None = None,
    time_format: str | None = None,
    *,
    features: Names = None,
    crs: Any = None,
    columns: Sequence[str] | None = None,
    skip_rows: int | Iterable[int] | None = None,
    encoding: str | None = None,
    merge: bool = False,
) -> Trajectories:
    r"""Read trajectories from files.

    The formats are CSV and its relatives, Parquet, JSON, spreadsheets, GPX, GeoJSON, GeoPackage,
    shapefiles, GeoLife's .plt, MOTChallenge's .txt, and trajectories from `stck.save`. In text
    files and spreadsheets, ids and the names of objects and groups stay text, as typed.

    Parameters
    ----------
    path : str, path-like or list of those
        A file, a zip archive, a folder, or a pattern such as ``"logs/*.gpx"``.
    id : str or list of str, default=None
        The columns that tell trajectories apart. A file without any is one trajectory.
    time : str or list of str, default=None
        The column of times, or the columns that make them up.
    position : str or list of str, default=None
        The coordinates, as for `Trajectories.from_frame`.
    object : str, default=None
        The column that tells the objects of one trajectory apart.
    group : str, default=None
        The column that gives each object's group.
    time_format : str, default=None
        A `strptime` format, a unit such as "ms", or "excel" for a spreadsheet's serial dates.
    features : str or list of str, default=None
        The columns of numbers to keep that change along a track.
    crs : str, int or pyproj.CRS, default=None
        The coordinates' system, where neither the file nor the columns' names tell it.
    columns : list of str, default=None
        A name for each column of a text file or a spreadsheet that has no header.
    skip_rows : int or list of int, default=None
        The rows to pass over, counted from 0 at the top of the file. A number is the first so many.
    encoding : str, default=None
        That of a text file that is neither UTF-8 nor UTF-16, such as "cp1252".
    merge : bool, default=False
        Whether one id in several files or sheets is one trajectory.

    Returns
    -------
    Trajectories
        In order of first appearance, with the columns that are constant in each as metadata.

    See Also
    --------
    stck.Trajectories.from_frame : The same for a table in memory.
    stck.load : Open a saved model.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import stck
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "walks.txt")
    ...     _ = file.write_text("0 ann 1.5 2\n1 ann 2.5 2\n0 bo 7 7\n")
    ...     walks = stck.read(file, columns=["t", "id", "x", "y"])
    >>> walks.ids.tolist(), walks.lengths.tolist()
    (['ann', 'bo'], [2, 1])
    """
    request = Request(id, time, position, object, group, time_format, features, read_crs(crs))
    in_use = cache(lambda names: _columns_in_use(names, request))  # most files share a header
    reading = reading_of(lambda names: in_use(tuple(names)), encoding, columns, skip_rows)
    files, parts, tables = find_files(path, ALONE.warn), {}, []
    idle: list[NoTracksError] = []
    for source in unpacked(files):
        origin = ALONE if source.is_alone else Origin(True, source.label)
        with _unless_idle(idle), naming(source.label):
            if open_packed := PACKED_FORMATS.get(source.file.suffix.lower()):
                saved = open_packed(source.file)
                parts[source.name] = Parsed(saved.layout, saved.metadata, True)
                continue
            for sheet, table in read_tables(source.file, reading, origin):
                if merge:
                    tables.append(table)
                elif not sheet:
                    parts[source.name] = parse_frame(table, request, origin)
                else:
                    own = Origin(True, f"{source.label}: {sheet}")
                    with _unless_idle(idle), naming(source.label), naming(sheet):
                        parts[f"{source.name}/{sheet}"] = parse_frame(table, request, own)
    if tables:
        with naming(files[0] if len(files) == 1 else "The merged files"):
            parts["merged"] = parse_frame(merged(tables, request), request, ALONE)
    if not parts:
        raise idle[0]
    if idle:
        ALONE.warn(f"Skipped {len(idle):,} files or sheets, such as {idle[0]}")
    return _joined(parts, is_alone=len(parts) == 1 and not idle)


@contextmanager
def _unless_idle(idle: list[NoTracksError]) -> Iterator[None]:
    """Note a file or a sheet that has no trajectory, and go on to the next."""
    try:
        yield
    except NoTracksError as error:
        idle.append(error)


def _columns_in_use(names: Sequence[str], request: Request) -> ColumnsInUse:
    roles = find_roles(names, request)
    texts = list(roles.labels)
    if plain(roles.guessed_id) in DOUBTFUL_IDS:  # another may take its place
        texts += [name for name in names if plain(name) in set().union(*SPELLINGS["id"][2:])]
    if "%" in (request.time_format or ""):
        texts += roles.time
    axes = roles.position if len(roles.position) > 1 else ()  # one alone may hold categories
    wanted = (*axes, *roles.time, *(name for name in roles.features if name in names))
    return ColumnsInUse(texts, [name for name in wanted if name not in texts], axes)


def _joined(parts: dict[str, Parsed], is_alone: bool) -> Trajectories:
    """A file without ids gives its name. If ids repeat between files, all gain their file's."""
    if is_alone:
        return Trajectories(*next(iter(parts.values()))[:2])
    own_ids = [str(name) for part in parts.values() if part.has_ids for name in part.layout.ids]
    do_repeat, sets = len(set(own_ids)) < len(own_ids), []
    for name, (layout, metadata, has_ids) in parts.items():
        ids = layout.ids
        if do_repeat or not has_ids:
            ids = np.array([f"{name}/{own}" if has_ids else name for own in ids], "O")
        metadata[free_name("file", metadata.columns)] = name
        sets.append(Trajectories(replace(layout, ids=ids), metadata))
    return concat(sets)
