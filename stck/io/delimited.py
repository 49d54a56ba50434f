"""Reading CSV and its relatives into a table."""

import codecs
import csv
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from stck.errors import StckError
from stck.trajectories.columns import Roles

SEPARATORS = ",;\t|"
SAMPLE_BYTES = 2**16
MOST_TITLE_LINES = 30

FindRoles = Callable[[Sequence[str]], Roles]


def read_delimited(file: Path, find_roles: FindRoles, has_time_format: bool) -> pd.DataFrame:
    try:
        # pandas only warns when it drops the cells that the header has no name for.
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            return _read(file, find_roles, has_time_format)
    except UnicodeDecodeError:
        raise StckError("This is not UTF-8 text; save it as CSV in UTF-8, or as Parquet.") from None
    except pd.errors.ParserWarning:
        raise StckError("The rows have more cells than the header has names.") from None
    except (pd.errors.ParserError, csv.Error, EOFError, OSError) as error:
        raise StckError(f"This cannot be read as CSV: {str(error).strip()}") from None


def _read(file: Path, find_roles: FindRoles, has_time_format: bool) -> pd.DataFrame:
    from pyarrow import input_stream

    with input_stream(str(file)) as stream:  # decompresses by the file's suffix
        sample = codecs.getincrementaldecoder("utf-8-sig")().decode(stream.read(SAMPLE_BYTES))
    lines = re.split(r"\r\n?|\n", sample)
    n_titles, separator, roles = _find_header(lines, find_roles)
    has_decimal_commas = separator == ";" and any(
        re.search(r'(^|;)[ "]*-?\d+,\d+[ "]*(;|$)', line) for line in lines[n_titles + 1 :]
    )
    texts = [roles.id, roles.object, roles.group, roles.time if has_time_format else None]
    read_csv: Callable[..., Any] = partial(
        pd.read_csv,
        file,
        sep=separator,
        decimal="," if has_decimal_commas else ".",
        skiprows=n_titles,
        skipinitialspace=True,
        index_col=False,
        dtype={name: str for name in texts if name is not None},
        keep_default_na=False,
        na_values=[""],
    )
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            return read_csv()
    except pd.errors.DtypeWarning:
        # Reading in chunks is quicker, but it gave one column a different type in each.
        return read_csv(low_memory=False)


def _find_header(lines: list[str], find_roles: FindRoles) -> tuple[int, str, Roles]:
    """The first line, and the separator, that give the columns we need."""
    failures = []
    for number, line in enumerate(lines[:MOST_TITLE_LINES]):
        for separator in SEPARATORS if line.strip() else "":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = [cell for cell in cells if cell]
            try:
                return number, separator, find_roles(names)
            except StckError as error:
                failures.append((len(names), error))
    if not failures:
        raise StckError("The file is empty.")
    raise max(failures, key=lambda failure: failure[0])[1]
