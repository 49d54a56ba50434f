"""From a path, a folder, a pattern or a list of them to files."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from stck.errors import StckError, listing

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Warn = Callable[[str], None] | None
PARQUET = (".parquet", ".pq")
JSON_LINES = (".jsonl", ".ndjson")
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
IN_FOLDERS = (".csv", ".tsv", ".gpx", ".plt", *PARQUET, *JSON_LINES, *SPREADSHEETS)
GIS = {".geojson": "GeoJSON", ".gpkg": "a GeoPackage", ".shp": "a shapefile", ".fgb": "FlatGeobuf"}
# Beside an earlier kind, a later one is as a rule a result, a note, a setting or a copy.
FOLDER_RANKS = (IN_FOLDERS, tuple(GIS), (".txt",), (".json",), (".zip",))
TRACKS = (*GIS, ".tcx", ".fit", ".kml", ".kmz")  # which are no notes, so leaving them out is said
NOTES = re.compile(r"(?i)(readme|licen[cs]e)")
COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def format_of(file: Path) -> str:
    """The suffix, apart from any for compression."""
    return (file.with_suffix("") if file.suffix.lower() in COMPRESSED else file).suffix.lower()


def in_natural_order(file: Path) -> str:
    """So that day 2 comes before day 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(file))


def find_files(paths: Paths, warn: Warn = None) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    if not isinstance(paths, Iterable) or hasattr(paths, "columns"):
        raise StckError(
            f"read takes paths, not {type(paths).__name__}; see Trajectories.from_frame."
        )
    files = {
        file.resolve(): file for path in paths for file in _expand(Path(path).expanduser(), warn)
    }
    if not files:
        raise StckError("There are no files to read.")
    return list(files.values())


def files_in(folder: Path, warn: Warn = None) -> list[Path]:
    """Those of the best kind that the folder has, with its subfolders."""
    found = _matches(glob.escape(str(folder)) + "/**/*")
    kinds = {file: format_of(file) for file in found if not NOTES.match(file.name)}
    for rank in FOLDER_RANKS:
        if files := [file for file, kind in kinds.items() if kind in rank and file.is_file()]:
            others = [f.name for f, kind in kinds.items() if kind in TRACKS and kind not in rank]
            if others and warn is not None:
                warn(f"Left out {listing(others, 3)}, of another format than the other files.")
            return files
    return []


def _expand(path: Path, warn: Warn) -> list[Path]:
    if path.is_dir() and format_of(path) not in PARQUET:  # that would be one table in parts
        if not (known := files_in(path, warn)):
            raise StckError(f"The folder {path} holds no file of trajectories.")
        return known
    if not os.path.lexists(path) and (found := _matches(str(path))):
        return found
    path.stat()  # a missing file is the system's own error
    return [path]


def _matches(pattern: str) -> list[Path]:
    """Without hidden files, or those that Excel keeps while a workbook is open."""
    files = map(Path, glob.glob(pattern, recursive=True))
    return sorted((file for file in files if not file.name.startswith("~$")), key=in_natural_order)


def short_names(files: Sequence[Path]) -> list[str]:
    """The stems; or, where they repeat, as much of the paths as tells the files apart."""
    stems = [file.name[: file.name.lower().rfind(format_of(file))] for file in files]
    if len(set(stems)) == len(files):
        return stems
    whole = [Path(os.path.abspath(file)) for file in files]
    common = os.path.commonpath(whole)
    return [file.relative_to(common).as_posix() for file in whole]
