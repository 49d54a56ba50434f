"""Cells as people type them: stray spaces, grouped digits, and a row of totals."""

import warnings
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pandas as pd
from pandas.api import types

from stck.errors import StckError, StckWarning

# Beside the mark that is not the decimal one, these may stand between thousands.
SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
MINUS = "\N{MINUS SIGN}"
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


class ColumnsInUse(NamedTuple):
    """Those of a table that are in use."""

    texts: list[Hashable]
    numbers: list[Hashable]  # or dates
    axes: Sequence[Hashable]  # the coordinates, if each has a column


def tidied(table: pd.DataFrame, columns: ColumnsInUse, decimal: str = ".") -> pd.DataFrame:
    """`decimal` is the mark that the file's other numbers use."""
    for name in columns.texts:
        cells = table[name]
        if cells.notna().any() and (cells.str.endswith(" ") | cells.str.startswith(" ")).any():
            table[name] = cells.str.strip().mask(lambda text: text == "")
    for name in (*table.columns[:1], *columns.texts[:1]):
        table = _without_totals(table, table[name])
    for name in columns.numbers:
        if not types.is_numeric_dtype(table[name]):
            table[name] = _without_grouping(table[name], decimal)
    return table


def _without_totals(table: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """A spreadsheet's last row would otherwise be a trajectory of one wild point."""
    last = str(names.iloc[-1]) if len(names) > 2 else ""
    if last.casefold().rstrip(":") not in TOTALS or (names == last).sum() > 1:
        return table
    warnings.warn(f"Skipped the last row, {last!r}, as a summary.", StckWarning, stacklevel=6)
    return table.iloc[:-1].copy()


def _without_grouping(cells: pd.Series, usual: str) -> pd.Series:
    """1,234.5 and 1.234,5 as 1234.5, if the whole column fits just one of those styles."""
    if types.infer_dtype(cells) != "string":
        return cells
    readings, other = [], "," if usual == "." else "."
    for decimal, thousands in ((usual, other), (other, usual)):
        spacer = f"[{thousands}{SPACERS}]"
        style = rf"\D*| *[-+{MINUS}]?([1-9]\d?\d?({spacer}\d\d\d)+|\d+)([{decimal}]\d+)? *"
        # Dates fail within the first rows, which spares a pass over all of them.
        if all(part.dropna().str.fullmatch(style).all() for part in (cells.head(100), cells)):
            bare = cells.str.replace(MINUS, "-").str.replace(rf"(\d){spacer}", r"\1", regex=True)
            readings.append(bare.str.replace(rf"(\d)[{decimal}]", r"\1.", regex=True))
    if len(readings) == 2 and (unsure := cells.str.contains(rf"\d[{other}]", na=False)).any():
        raise StckError(
            f"Column {cells.name!r} holds {cells[unsure].iloc[0]!r}, whose mark may stand for "
            "thousands or for decimals; save it without thousands, and with one decimal mark."
        )
    return readings[0] if readings else cells
