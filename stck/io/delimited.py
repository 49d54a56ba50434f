"""Reading CSV and its relatives into a table."""

import codecs
import csv
import json
import re
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from stck.errors import FILTERS, StckError
from stck.io.cells import tidied
from stck.io.headers import MAX_TITLE_LINES, Reading, Rows, find_header
from stck.io.paths import COMPRESSED

SEPARATORS = ";\t|, "  # a comma may be a decimal mark, and a space part of a date
SAMPLE_BYTES = 2**18
MAX_CELL = 100_000  # Python's csv refuses much longer ones


def opened(file: Path) -> Any:
    """A stream of the file's bytes, decompressed."""
    from pyarrow import input_stream

    codec = COMPRESSED.get(file.suffix.lower())
    return file.open("rb") if codec is None else input_stream(str(file), codec)


def file_start(file: Path, n_bytes: int | None) -> bytes:
    with opened(file) as stream:
        return bytes(stream.read(n_bytes))


def sample_lines(file: Path, encoding: str | None) -> tuple[list[str], str]:
    """The first lines, and the encoding: the one given, or else the file's kind of Unicode."""
    start = file_start(file, SAMPLE_BYTES)
    encoding = encoding or json.detect_encoding(start)
    text = codecs.getincrementaldecoder(encoding)().decode(start)
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), encoding


def _cut(lines: list[str], separator: str) -> Rows:
    def cells(line: str) -> list[str]:
        has_marks = any(mark in line for mark in SEPARATORS[:-1])
        # A header that is a comment often has spaces, whatever the rows have.
        if line.startswith("#") and not has_marks:
            return line[1:].split()
        if separator == " " and has_marks:
            return [line]
        return next(csv.reader([line[:MAX_CELL]], delimiter=separator, skipinitialspace=True))

    return dict(enumerate(map(cells, lines)))


def read_delimited(file: Path, lines: list[str], encoding: str, reading: Reading) -> pd.DataFrame:
    from pyarrow import string

    start = lines[: MAX_TITLE_LINES + len(reading.skip_rows)]
    marks = [mark for mark in SEPARATORS if mark in "\n".join(start)] or [","]
    header = find_header({mark: _cut(start, mark) for mark in marks}, reading)
    decimal = _decimal_mark(lines[header.first_row :], header.separator)
    skipped = sorted({*range(header.first_row), *reading.skip_rows})

    # pandas reads on several threads only if it gets a path, and a count of rows to skip.
    def read_csv(**options: Any) -> pd.DataFrame:
        with opened(file) as stream:
            return pd.read_csv(
                stream if file.suffix.lower() in COMPRESSED else file,
                compression=None,
                sep=header.separator,
                decimal=decimal,
                encoding=encoding,
                skiprows=skipped if len(skipped) > header.first_row else header.first_row,
                names=header.names,
                skipinitialspace=True,
                index_col=False,
                # Arrow's text is twice as quick as str.
                dtype=dict.fromkeys(header.columns.texts, pd.ArrowDtype(string())),
                keep_default_na=False,
                na_values=[""],
                **options,
            )

    try:
        # pandas only warns when it drops the cells that the header has no name for.
        with FILTERS, warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("error", pd.errors.DtypeWarning)
            try:
                table = read_csv()
            except pd.errors.DtypeWarning:
                # Reading in chunks is quicker, but it gave one column a different type in each.
                table = read_csv(low_memory=False)
    except pd.errors.ParserWarning:
        raise StckError("The rows have more cells than the header has names.") from None
    return tidied(table, header.columns, decimal)


def _decimal_mark(lines: list[str], separator: str) -> str:
    # Beside anything but semicolons, 1,234 alone might be over a thousand.
    digits = r"\d+" if separator == ";" else r"(\d\d?|\d{4,})"
    edge = re.escape(separator)
    number = re.compile(rf'(^|{edge})[ "]*-?\d+,{digits}[ "]*({edge}|$)')
    return "," if separator != "," and any(map(number.search, lines)) else "."
