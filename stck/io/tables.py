"""From a file of any format to its tables."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from stck.errors import StckError
from stck.io.delimited import FindColumns, file_start, read_delimited, sample_lines
from stck.io.paths import JSON_LINES, PARQUET, SPREADSHEETS, format_of
from stck.io.spreadsheets import read_sheets
from stck.io.trackers import is_mot, read_geolife, read_gpx, read_mot, without_movebank_rejects
from stck.memory import require_memory

# Bytes of memory for each of the file's, at the least.
GROWTH = dict.fromkeys((*SPREADSHEETS, *JSON_LINES, ".gpx"), 10)
FORMAT_NAMES = (
    dict.fromkeys(PARQUET, "Parquet")
    | dict.fromkeys(JSON_LINES, "JSON Lines")
    | dict.fromkeys(SPREADSHEETS, "a spreadsheet")
    | {".gpx": "GPX", ".plt": "GeoLife's format"}
)
REMEDY = "read a part of it at a time"


def read_tables(
    file: Path, find_columns: FindColumns, encoding: str | None = None
) -> list[tuple[str, pd.DataFrame]]:
    """Each table, with its sheet's name if there are several."""
    kind, size = format_of(file), file.stat().st_size
    if not size and file.is_file():
        raise StckError("The file is empty.")
    if not file.is_file() and not file.is_dir():
        raise StckError("This is a pipe or a device; save the data to a file.")
    require_memory(size * GROWTH.get(kind, 2), "Reading it", REMEDY)
    with _as_our_errors(FORMAT_NAMES.get(kind, "CSV")):
        if kind in SPREADSHEETS:
            sheets = read_sheets(file, find_columns)
        else:
            sheets = {"": _read_table(file, kind, find_columns, encoding)}
    return [
        (name * (len(sheets) > 1), without_movebank_rejects(_trimmed(t)))
        for name, t in sheets.items()
    ]


def _read_table(
    file: Path, kind: str, find_columns: FindColumns, encoding: str | None
) -> pd.DataFrame:
    if kind in PARQUET:
        return _read_parquet(file)
    if kind == ".gpx":
        return read_gpx(file)
    if kind == ".plt":
        return read_geolife(file)
    lines, encoding = sample_lines(file, encoding)
    if kind in JSON_LINES:
        return _read_json_lines(file, encoding)
    if kind == ".txt" and is_mot(lines):
        return read_mot(file, encoding)
    return read_delimited(file, lines, encoding, find_columns)


def _trimmed(table: pd.DataFrame) -> pd.DataFrame:
    """Without the empty columns that a margin or a trailing separator leaves."""
    nameless = [name for name in table.columns if str(name).startswith("Unnamed: ")]
    empty = [name for name in nameless if table[name].isna().all()]
    return table.drop(columns=empty) if empty else table


def _read_json_lines(file: Path, encoding: str) -> pd.DataFrame:
    """pandas' own reader would turn ids into numbers or dates."""
    rows, lines = [], re.split(r"\r\n?|\n", file_start(file, None).decode(encoding))
    for number, line in enumerate(lines, 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"in line {number:,}, {error.msg}.") from None
    return pd.DataFrame(rows)


def _read_parquet(file: Path) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    if file.is_dir():
        return pd.read_parquet(file)
    with ParquetFile(file, pre_buffer=False) as source:
        facts = source.metadata
        what = f"Reading its {facts.num_rows:,} rows"
        require_memory(8 * facts.num_rows * (facts.num_columns + 5), what, REMEDY)
        # Each column arrives in one piece, which pandas can then use without a copy.
        table: pd.DataFrame = source.read().to_pandas(split_blocks=True)
    return table


@contextmanager
def _as_our_errors(format_name: str) -> Iterator[None]:
    try:
        yield
    except (StckError, MemoryError, PermissionError):
        raise
    except UnicodeError:
        raise StckError(
            "The text is not in UTF-8, or not in the encoding given; name its own with "
            "encoding=, such as 'cp1252' for western Windows."
        ) from None
    except Exception as error:  # each library has its own errors for a damaged file
        raise StckError(f"This cannot be read as {format_name}: {str(error).strip()}") from None
