"""Reading CSV and its relatives into a table."""

import codecs
import csv
import json
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from stck.errors import FILTERS, StckError
from stck.io.cells import ColumnsInUse, tidied

SEPARATORS = ",;\t| "
SAMPLE_BYTES = 2**18
MAX_TITLE_LINES = 30

# Given a header, returns the columns in use, or raises StckError if it is no header.
FindColumns = Callable[[Sequence[str]], ColumnsInUse]
Place = TypeVar("Place")


def file_start(file: Path, n_bytes: int | None) -> bytes:
    from pyarrow import input_stream

    with input_stream(str(file)) as stream:  # decompresses by the file's suffix
        return bytes(stream.read(n_bytes))


def sample_lines(file: Path, encoding: str | None) -> tuple[list[str], str]:
    """The first lines, and the encoding: the one given, or else the file's kind of Unicode."""
    start = file_start(file, SAMPLE_BYTES)
    encoding = encoding or json.detect_encoding(start)
    text = codecs.getincrementaldecoder(encoding)().decode(start)
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), encoding


def find_header(
    candidates: Iterable[tuple[Place, list[str]]], find_columns: FindColumns
) -> tuple[Place, ColumnsInUse]:
    """The first of the rows that has the columns we need, and those columns."""
    failures = []
    for place, cells in candidates:
        if names := [cell for cell in cells if cell.strip()]:
            try:
                return place, find_columns(names)
            except StckError as error:
                # A row of words is likelier to be the header than a title or a row of numbers.
                failures.append(
                    (sum(name.strip()[0].isalpha() for name in names), len(names), error)
                )
    if not failures:
        raise StckError("The file is empty.")
    n_words, _, likeliest = max(failures, key=lambda failure: failure[:2])
    raise (
        likeliest
        if n_words
        else StckError("No row names the columns; add a header such as id,t,x,y.")
    )


def read_delimited(
    file: Path, lines: list[str], encoding: str, find_columns: FindColumns
) -> pd.DataFrame:
    from pyarrow import string

    rows = (
        ((number, separator), next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines[:MAX_TITLE_LINES])
        for separator in SEPARATORS
        if separator != " " or not set(line) & set(SEPARATORS[:-1])
    )
    (n_titles, separator), columns = find_header(rows, find_columns)
    decimal = _decimal_mark(lines[n_titles + 1 :], separator)
    read_csv: Callable[..., Any] = partial(
        pd.read_csv,
        file,
        sep=separator,
        decimal=decimal,
        encoding=encoding,
        skiprows=n_titles,
        skipinitialspace=True,
        index_col=False,
        dtype=dict.fromkeys(columns.texts, pd.ArrowDtype(string())),  # twice as quick as str
        keep_default_na=False,
        na_values=[""],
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
    return tidied(table, columns, decimal)


def _decimal_mark(lines: list[str], separator: str) -> str:
    # Beside anything but semicolons, 1,234 alone might be over a thousand.
    digits = r"\d+" if separator == ";" else r"(\d\d?|\d{4,})"
    edge = re.escape(separator)
    number = re.compile(rf'(^|{edge})[ "]*-?\d+,{digits}[ "]*({edge}|$)')
    return "," if separator != "," and any(map(number.search, lines)) else "."
