"""Reading JSON into a table. pandas' own reader would turn ids into numbers or dates."""

import json
import re
from typing import Any

import pandas as pd

from stck.errors import StckError
from stck.trajectories.parsing.frames import is_rounded

TWO_OBJECTS = re.compile(r"\s*\{.*\}\s*[\r\n]\s*\{")


def read_json_lines(text: str) -> pd.DataFrame:
    rows = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"in line {number:,}, {error.msg}.") from None
    if not _are_records(rows):
        raise StckError("The JSON is not one object in each line.")
    return _as_table(rows)


def read_json(text: str) -> pd.DataFrame:
    """A list of records, alone or as the one such list in an object; or an object of columns."""
    if TWO_OBJECTS.match(text):
        return read_json_lines(text)
    content = json.loads(text)
    if isinstance(content, dict):
        lists = [value for value in content.values() if _are_records(value)]
        if not lists and len({len(v) for v in content.values() if isinstance(v, list | dict)}) == 1:
            return _as_table(pd.DataFrame(content, dtype=object).to_dict("records"))
        content = lists[0] if len(lists) == 1 else None
    if not _are_records(content):
        raise StckError("The JSON is not one list of records, with an object for each row.")
    return _as_table(content)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(r, dict) for r in value)


def _as_table(rows: list[Any]) -> pd.DataFrame:
    table = pd.DataFrame(rows := list(map(_flat, rows)))
    for name in [name for name in table if is_rounded(table[name])]:
        table[name] = pd.Series([row.get(name) for row in rows], dtype=object)
    return table


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"gps": {"lat": 1}} as {"gps.lat": 1}. pandas.json_normalize would round long ids."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for name, value in record.items():
        inner = _flat(value) if isinstance(value, dict) else None
        flat |= {name: value} if inner is None else {f"{name}.{n}": v for n, v in inner.items()}
    return flat
