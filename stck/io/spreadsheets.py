"""Reading the sheets of a workbook into tables."""

from pathlib import Path

import pandas as pd

from stck.errors import StckError, naming
from stck.io.cells import ColumnsInUse, tidied
from stck.io.delimited import MAX_TITLE_LINES, FindColumns, find_header


def read_sheets(file: Path, find_columns: FindColumns) -> dict[str, pd.DataFrame]:
    """Every sheet that has the columns we need; others are notes or charts."""
    sheets = pd.read_excel(
        file,
        None,
        header=None,
        dtype=object,
        keep_default_na=False,
        na_values=[""],
        engine="calamine",
    )
    starts = {name: _first_rows(cells) for name, cells in sheets.items()}
    headers, failures = {}, {}
    for name, rows in starts.items():
        try:
            headers[name] = find_header(enumerate(rows), find_columns)
        except StckError as error:
            failures[name] = error
    if not headers:
        raise failures[max(failures, key=lambda name: sheets[name].size)]
    in_use = [{*columns.texts, *columns.numbers} for _, columns in headers.values()]
    tables = {}
    for name, cells in sheets.items():
        with naming(str(name) * (len(sheets) > 1)):
            if name in headers:
                row, columns = headers[name]
                tables[str(name)] = _as_table(cells.iloc[row + 1 :], starts[name][row], columns)
            elif any(names <= set(row) for names in in_use for row in starts[name]):
                raise failures[name]  # it has another sheet's columns, so it is data
    return tables


def _first_rows(cells: pd.DataFrame) -> list[list[str]]:
    rows = cells.head(MAX_TITLE_LINES).to_numpy()
    return [["" if pd.isna(cell) else str(cell) for cell in row] for row in rows]


def _as_table(cells: pd.DataFrame, header: list[str], columns: ColumnsInUse) -> pd.DataFrame:
    names = [name if name.strip() else f"Unnamed: {place}" for place, name in enumerate(header)]
    table = cells.set_axis(names, axis=1).reset_index(drop=True)
    for name in columns.texts:
        table[name] = table[name].map(str, na_action="ignore")
    return tidied(table.infer_objects(), columns)
