"""Reading the sheets of a workbook into tables."""

from pathlib import Path

import pandas as pd

from stck.errors import StckError, naming
from stck.io.cells import tidied
from stck.io.headers import MAX_TITLE_LINES, Header, Reading, Rows, find_header


def read_sheets(file: Path, reading: Reading) -> dict[str, pd.DataFrame]:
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
    starts = {name: _first_rows(cells, reading) for name, cells in sheets.items()}
    headers, failures = {}, {}
    for name, rows in starts.items():
        try:
            headers[name] = find_header({"": rows}, reading)
        except StckError as error:
            failures[name] = error
    if not headers:
        raise failures[max(failures, key=lambda name: sheets[name].size)]
    headers = {name: header for name, header in headers.items() if header.columns.axes} or headers
    in_use = [{*header.columns.texts, *header.columns.numbers} for header in headers.values()]
    tables = {}
    for name, cells in sheets.items():
        with naming(str(name) * (len(sheets) > 1)):
            if name in headers:
                tables[str(name)] = _as_table(cells, headers[name], reading)
            elif name in failures and any(
                names <= set(row) for names in in_use for row in starts[name].values()
            ):
                raise failures[name]  # it has another sheet's columns, so it is data
    return tables


def _first_rows(cells: pd.DataFrame, reading: Reading) -> Rows:
    rows = cells.head(MAX_TITLE_LINES + len(reading.skip_rows)).to_numpy()
    return dict(enumerate(["" if pd.isna(cell) else str(cell) for cell in row] for row in rows))


def _as_table(cells: pd.DataFrame, header: Header, reading: Reading) -> pd.DataFrame:
    cells = cells.iloc[header.first_row :].drop(list(reading.skip_rows), errors="ignore")
    table = cells.reindex(columns=range(len(header.names))).set_axis(header.names, axis=1)
    table = table.reset_index(drop=True)
    for name in header.columns.texts:
        table[name] = table[name].map(str, na_action="ignore")
    return tidied(table.infer_objects(), header.columns)
