"""Writing results to standard output, or to a file in the format that its suffix names."""

import csv
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np
import pandas as pd

from stck.errors import StckWarning
from stck.io.gis import DRIVERS, as_gis
from stck.trajectories import Trajectories
from stck.trajectories.exporting import line_table, require_lines, table_of
from stck.writing import whole_or_nothing

TABLES = (".csv", ".parquet")
TABLES_AND_MAPS = (*TABLES, *DRIVERS)
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def as_text(value: object) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = str(value)
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text


def _writer(file: TextIO) -> Any:
    # csv may quote only the line breaks in its own terminator, so it keeps both and we drop one.
    rows = SimpleNamespace(write=lambda row: file.write(row.removesuffix("\r\n") + "\n"))
    return csv.writer(rows)


@contextmanager
def _csv_writer(file: Path | None) -> Iterator[Any]:
    if file is None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield _writer(sys.stdout)
    else:
        with file.open("w", encoding="utf-8", newline="") as text:
            yield _writer(text)


@dataclass(frozen=True)
class Result:
    output: Path | None  # None is standard output
    working_file: Path | None

    @property
    def suffix(self) -> str:
        return ".csv" if self.output is None else self.output.suffix.lower()

    @property
    def is_map(self) -> bool:
        return self.suffix in DRIVERS

    def check(self, tracks: Trajectories) -> None:
        """Refuse before the work a map of trajectories that are no lines."""
        if self.is_map:
            require_lines(tracks.layout)
        if self.suffix == ".geojson" and tracks.crs is None:
            warnings.warn(
                "GeoJSON is taken for longitude and latitude, but these are plain coordinates; "
                "say what they are with crs=, or write a .gpkg file.",
                StckWarning,
                stacklevel=2,
            )

    def write(self, table: pd.DataFrame, tracks: Trajectories | None = None) -> None:
        """`tracks` are the rows' trajectories. A map has their lines, times and metadata too."""
        if self.suffix == ".csv":
            with _csv_writer(self.working_file) as writer:
                _write_frame(writer, table)
            return
        assert self.output is not None
        assert self.working_file is not None
        if self.is_map and tracks is not None:
            lines = line_table(tracks.layout, table, tracks.metadata)
            self.working_file.write_bytes(as_gis(lines, self.output))
        else:
            _without_mixtures(table).to_parquet(self.working_file, index=False)

    def write_matrix(self, matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        if self.suffix != ".csv":
            names = map(str, columns)
            self.write(table_of([("trajectory", rows), *zip(names, matrix.T, strict=True)]))
            return
        with _csv_writer(self.working_file) as writer:
            writer.writerow(["trajectory", *map(as_text, columns)])
            writer.writerows(
                [as_text(name), *row.tolist()] for name, row in zip(rows, matrix, strict=True)
            )


@contextmanager
def open_result(output: Path | None) -> Iterator[Result]:
    """No other run may write the file until the block ends."""
    with nullcontext() if output is None else whole_or_nothing(output) as working_file:
        yield Result(output, working_file)


def _without_mixtures(table: pd.DataFrame) -> pd.DataFrame:
    """A column of Parquet has one type, but the ids of several files may not."""
    mixed = [name for name in table if pd.api.types.infer_dtype(table[name]).startswith("mixed")]
    return table.astype(dict.fromkeys(mixed, "string"))


def _write_frame(table: Any, frame: pd.DataFrame) -> None:
    """Text stays text, and a missing value is an empty cell."""
    columns = []
    for _, column in frame.items():
        codes, values = pd.factorize(column)
        is_text = not pd.api.types.is_numeric_dtype(column)
        cells = np.array([*map(as_text if is_text else str, values), ""], object)
        columns.append(cells[codes])
    table.writerow(map(as_text, frame.columns))
    table.writerows(zip(*columns, strict=True))
