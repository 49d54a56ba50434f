"""From a file of any format to its tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from stck.errors import StckError
from stck.io.delimited import file_start, read_delimited, sample_lines
from stck.io.gis import read_geoparquet, read_layers
from stck.io.headers import Reading
from stck.io.paths import GIS, JSON_LINES, PARQUET, SPREADSHEETS, format_of
from stck.io.records import read_json, read_json_lines
from stck.io.spreadsheets import read_sheets
from stck.io.trackers import is_mot, read_geolife, read_gpx, read_mot
from stck.memory import require_memory
from stck.trajectories.parsing.frames import from_arrow
from stck.trajectories.parsing.request import Origin
from stck.trajectories.parsing.spellings import is_unnamed

# Bytes of memory for each of the file's, at the least.
GROWTH = dict.fromkeys((*SPREADSHEETS, *JSON_LINES, ".json", ".geojson", ".gpx"), 10)
FORMAT_NAMES = (
    dict.fromkeys(PARQUET, "Parquet")
    | dict.fromkeys(JSON_LINES, "JSON Lines")
    | dict.fromkeys(SPREADSHEETS, "a spreadsheet")
    | {".gpx": "GPX", ".plt": "GeoLife's format", ".json": "JSON"}
    | GIS
)
# What a user may well have, by suffix, and what to make of it.
NOT_READ = {
    f".{suffix}": (name, remedy)
    for remedy, formats in {
        "convert it to GPX": {"tcx": "TCX", "fit": "FIT", "kml kmz": "KML", "nmea": "NMEA"},
        "read the .shp file beside it": {"dbf shx prj": "a shapefile's other"},
        "unpack it": {"7z rar tar tgz xz zip": "this kind of archive"},
        "pass its arrays to Trajectories.from_arrays": {"npy npz": "NumPy", "mat": "MATLAB"},
        "save it as CSV or Parquet": {
            "h5 hdf5": "HDF5",
            "nc": "NetCDF",
            "pkl pickle": "pickle",
            "feather arrow": "Arrow",
            "db sqlite": "SQLite",
            "rds rdata": "R",
            "pdf": "PDF",
        },
    }.items()
    for suffixes, name in formats.items()
    for suffix in suffixes.split()
}
IS_GEOJSON = re.compile(r'"type"\s*:\s*"Feature(Collection)?"')
IS_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|[\w:]+\s+[\w:]+=|html|OGR)", re.I)
REMEDY = "read a part of it at a time"
ALONE = Origin(is_file=True)


def read_tables(
    file: Path, reading: Reading, origin: Origin = ALONE
) -> list[tuple[str, pd.DataFrame]]:
    """Each table, with the name of its sheet or layer if there are several."""
    kind, size = format_of(file), file.stat().st_size
    if not size and file.is_file():
        raise StckError("The file is empty.")
    if not file.is_file() and not file.is_dir():
        raise StckError("This is a pipe or a device; save the data to a file.")
    if kind in NOT_READ:
        raise StckError("stck does not read {} files; {}.".format(*NOT_READ[kind]))
    has_rows = kind in SPREADSHEETS or kind not in FORMAT_NAMES
    if not has_rows and (reading.columns is not None or reading.skip_rows):
        raise StckError("columns= and skip_rows= apply only to CSV and spreadsheets.")
    require_memory(size * GROWTH.get(kind, 2), "Reading it", REMEDY)
    with as_our_errors(FORMAT_NAMES.get(kind, "CSV")):
        sheets = _read_sheets(file, kind, reading, origin)
    return [(name * (len(sheets) > 1), _trimmed(table)) for name, table in sheets.items()]


def _read_sheets(
    file: Path, kind: str, reading: Reading, origin: Origin
) -> dict[str, pd.DataFrame]:
    if kind in SPREADSHEETS:
        return read_sheets(file, reading)
    if kind in PARQUET:
        return {"": _read_parquet(file)}
    if kind == ".gpx":
        return {"": read_gpx(file, reading.encoding)}
    if IS_XML.match(file_start(file, 256)):
        raise StckError("stck reads no XML but GPX, by the suffix .gpx; save it as that or as CSV.")
    if kind in GIS:
        return read_layers(file)
    if kind == ".plt":
        return {"": read_geolife(file)}
    lines, encoding = sample_lines(file, reading.encoding)
    if kind == ".json" and any(map(IS_GEOJSON.search, lines)):
        return read_layers(file)
    if kind in (".json", *JSON_LINES):
        text = file_start(file, None).decode(encoding)
        return {"": read_json(text) if kind == ".json" else read_json_lines(text)}
    if kind == ".txt" and reading.columns is None and is_mot(lines):
        return {"": read_mot(file, encoding, reading.skip_rows, origin)}
    return {"": read_delimited(file, lines, encoding, reading)}


def _trimmed(table: pd.DataFrame) -> pd.DataFrame:
    """Without the empty columns that a margin or a trailing separator leaves."""
    empty = [name for name in filter(is_unnamed, table.columns) if table[name].isna().all()]
    return table.drop(columns=empty) if empty else table


def _read_parquet(file: Path) -> pd.DataFrame:
    from pyarrow.parquet import ParquetDataset, ParquetFile

    if file.is_dir():
        parts = ParquetDataset(file)
        is_geo = b"geo" in (parts.schema.metadata or ())
        return read_geoparquet(file) if is_geo else from_arrow(parts.read())
    with ParquetFile(file, pre_buffer=False) as source:
        facts = source.metadata
        what = f"Reading its {facts.num_rows:,} rows"
        require_memory(8 * facts.num_rows * (facts.num_columns + 5), what, REMEDY)
        is_geo = b"geo" in (facts.metadata or ())
        return read_geoparquet(file) if is_geo else from_arrow(source.read())


@contextmanager
def as_our_errors(format_name: str) -> Iterator[None]:
    try:
        yield
    except (StckError, MemoryError, PermissionError):
        raise
    except UnicodeError:
        raise StckError(
            "This is not in UTF-8, or not in the encoding given. If it is no text, give it its "
            "format's suffix; otherwise name its own with encoding=, such as 'cp1252' for western "
            "Windows."
        ) from None
    except Exception as error:  # each library has its own errors for a damaged file
        raise StckError(f"This cannot be read as {format_name}: {str(error).strip()}") from None
