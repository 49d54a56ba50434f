"""Finding the row that names a table's columns, or saying why there is none."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from stck.errors import StckError, require_count
from stck.io.cells import ColumnsInUse
from stck.trajectories.parsing.positions import MISSING_NUMBERS

MAX_TITLE_LINES = 30
NAME_THEM = "name them all in order with columns=, where the usual names are id, t, x and y"

# Given a header, returns the columns in use, or raises StckError if it is no header.
FindColumns = Callable[[Sequence[str]], ColumnsInUse]
# A file's first rows that are not blank, by their numbers.
Rows = Mapping[int, list[str]]


class Reading(NamedTuple):
    """How to turn a file into a table."""

    find_columns: FindColumns
    encoding: str | None
    columns: tuple[str, ...] | None
    skip_rows: frozenset[int]


def reading_of(
    find_columns: FindColumns, encoding: str | None, columns: Any, skip_rows: Any
) -> Reading:
    """From the arguments of `read`, once they are checked."""
    if isinstance(columns, str) or not isinstance(columns, Iterable | None):
        raise StckError(f"columns= must list a name for each column, not {columns!r}.")
    if not isinstance(skip_rows, Iterable):
        skip_rows = range(require_count("skip_rows", skip_rows or 0, 0, 10**7))
    rows = frozenset(require_count("Each of skip_rows", row, 0) for row in skip_rows)
    names = None if columns is None else tuple(map(str, columns))
    return Reading(find_columns, encoding, names, rows)


class Header(NamedTuple):
    first_row: int  # of the data
    separator: str
    names: list[str]
    columns: ColumnsInUse


def find_header(readings: Mapping[str, Rows], reading: Reading) -> Header:
    """`readings` has the rows as each separator cuts them."""
    readings = {mark: _filled(rows, reading) for mark, rows in readings.items()}
    if not any(readings.values()):
        raise StckError("The file is empty.")
    header = _search(readings, reading) if reading.columns is None else _given(readings, reading)
    _require_data(header, readings[header.separator], reading)
    return header


def _filled(rows: Rows, reading: Reading) -> Rows:
    return {n: row for n, row in rows.items() if _width(row) and n not in reading.skip_rows}


def _width(cells: list[str]) -> int:
    """Without the empty cells at the end."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _names(cells: Sequence[str]) -> list[str]:
    return [name if name.strip() else f"Unnamed: {place}" for place, name in enumerate(cells)]


def _is_wordy(cells: list[str]) -> bool:
    is_word = [not re.match(r"\s*[-+.]?\d", cell) for cell in cells if cell.strip()]
    return 2 * sum(is_word) > len(is_word)


def _likeliest(readings: Mapping[str, Rows]) -> str:
    """The first of the separators that cut the most rows into one number of cells."""

    def n_alike(mark: str) -> int:
        widths = Counter(len(cells) for cells in readings[mark].values() if len(cells) > 1)
        return max(widths.values(), default=0)

    return max((mark for mark, rows in readings.items() if rows), key=n_alike)


def _search(readings: Mapping[str, Rows], reading: Reading) -> Header:
    found, failures, likeliest = {}, {}, _likeliest(readings)
    for number in sorted({number for rows in readings.values() for number in rows}):
        for mark, rows in {likeliest: readings[likeliest], **readings}.items():
            if number in rows:
                names = _names(rows[number])
                try:
                    header = Header(number + 1, mark, names, reading.find_columns(names))
                except StckError as error:
                    failures[number, mark] = error
                    continue
                if header.columns.axes:
                    return header
                found[number, mark] = header  # a title such as "Location: Bern" may look like one
    mark, rows = likeliest, readings[likeliest]
    width = max(map(_width, rows.values()))
    wordy = [n for n, cells in rows.items() if _is_wordy(cells) and 2 * _width(cells) > width]
    wordy.sort(key=lambda n: -sum(bool(cell.strip()) for cell in rows[n]))
    for number in (*wordy, *rows):
        if (number, mark) in found and (not wordy or number in wordy):
            return found[number, mark]
    if not wordy:
        if any(_is_wordy(rows[n]) and _width(rows[n]) > 2 for n in list(rows)[1:]):
            raise StckError(
                "The rows come in blocks, each under a line of its own, and there is no header; "
                "save them as one table, with an id in every row."
            )
        raise StckError(f"No row names the columns: there is no header; {NAME_THEM}.")
    if len(wordy) > 1 and all(len(set(_names(rows[n]))) < len(rows[n]) for n in wordy):
        raise StckError(
            f"The header has {len(wordy)} rows, and none names each column once; pass over them "
            f"with skip_rows={sorted({*reading.skip_rows, *wordy})}, and {NAME_THEM}."
        )
    raise failures[wordy[0], mark]


def _given(readings: Mapping[str, Rows], reading: Reading) -> Header:
    names = _names(reading.columns or ())
    rows = readings[mark := _likeliest(readings)]
    widths = [_width(cells) for cells in rows.values()]
    if not max(widths) <= len(names) <= max(map(len, rows.values())):
        raise StckError(
            f"The rows have {max(widths)} cells, but columns= has {len(names)} names; "
            "give each column one."
        )
    return Header(0, mark, names, reading.find_columns(names))


def _require_data(header: Header, rows: Rows, reading: Reading) -> None:
    """Units, or more names, may follow the header."""
    places = [header.names.index(str(name)) for name in header.columns.axes]
    below, extra = {n: cells for n, cells in rows.items() if n >= header.first_row}, []
    for number, cells in below.items():
        words = [cells[place].strip().lower() for place in places if place < len(cells)]
        is_title = reading.columns is not None and not words and _is_wordy(cells)
        has_words = any(word not in MISSING_NUMBERS for word in words)
        if not is_title and (not has_words or re.search(r"\d", "".join(words))):
            break
        extra.append(number)
    if places and 0 < len(extra) < len(below):
        text = next(cell for cell in reversed(below[extra[-1]]) if cell.strip())
        raise StckError(
            f"The first rows hold names or units such as {text.strip()!r}, and no positions; "
            f"pass over them with skip_rows={sorted({*reading.skip_rows, *extra})}."
        )
