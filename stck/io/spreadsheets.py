"""Reading the sheets of a workbook into tables."""

from pathlib import Path

import pandas as pd

from stck.errors import StckError
from stck.io.cells import tidied
from stck.io.delimited import MOST_TITLE_LINES, FindColumns, find_header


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
    tables, failures = {}, []
    for name, cells in sheets.items():
        try:
            tables[str(name)] = _as_table(cells, find_columns)
        except StckError as error:
            failures.append((cells.size, error))
    if not tables:
        raise max(failures, key=lambda failure: failure[0])[1]
    return tables


def _as_table(cells: pd.DataFrame, find_columns: FindColumns) -> pd.DataFrame:
    rows = [
        ["" if pd.isna(c) else str(c) for c in row]
        for row in cells.head(MOST_TITLE_LINES).to_numpy()
    ]
    header, columns = find_header(enumerate(rows), find_columns)
    names = [
        name if name.strip() else f"Unnamed: {place}" for place, name in enumerate(rows[header])
    ]
    table = cells.iloc[header + 1 :].set_axis(names, axis=1).reset_index(drop=True)
    for name in columns.texts:
        table[name] = table[name].map(str, na_action="ignore")
    return tidied(table.infer_objects(), columns)
