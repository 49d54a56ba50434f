"""Python values as JSON and arrays, and back.

Text, whole numbers, finite floats, booleans and None stand for themselves. Anything else is a list
of a tag and its parts.
"""

import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from stck.errors import StckError

COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": frozenset}
# Each type as text, and back. A subclass comes before its base.
TEXTS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "missing": (type(pd.NA), str, lambda _: pd.NA),
    "no time": (type(pd.NaT), str, lambda _: pd.NaT),
    "instant": (datetime.datetime, lambda value: value.isoformat(), pd.Timestamp),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda value: str(pd.Timedelta(value)), pd.Timedelta),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}


@dataclass(eq=False)
class Stored:
    """An object as a file holds it, before it is migrated and built."""

    kind: str
    state: dict[str, Any]


class Encoder:
    def __init__(self, name_and_state: Callable[[Any], tuple[str, dict[str, Any]]]) -> None:
        self._name_and_state = name_and_state
        self.arrays: list[np.ndarray] = []
        # Each value is kept, so that no other gets its id.
        self._shared: dict[int, tuple[Any, list[Any]]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return ["scalar", self.encode(np.asarray(value))]
        if value is None or type(value) in (str, int, bool):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        for tag, (kind, write, _) in TEXTS.items():
            if isinstance(value, kind):
                return [tag, write(value)]
        if type(value) in (list, tuple):
            return [type(value).__name__, *map(self.encode, value)]
        if isinstance(value, frozenset):
            return ["set", *sorted(value)]
        if isinstance(value, dict):
            return ["dict", self.encode(list(value)), self.encode(list(value.values()))]
        if isinstance(value, pd.DataFrame):
            columns = [self._column(column) for _, column in value.items()]
            return ["table", self.encode((len(value), value.index.name, list(value))), *columns]
        if isinstance(value, np.random.RandomState):
            return ["random", self.encode(value.get_state())]
        if id(value) in self._shared:
            return self._shared[id(value)][1]
        if isinstance(value, np.ndarray):
            return self._array(value)
        name, state = self._name_and_state(value)
        fields = {field: self.encode(item) for field, item in state.items()}
        self._shared[id(value)] = value, ["same", number := len(self._shared)]
        return ["object", name, fields, number]

    def _array(self, array: np.ndarray) -> Any:
        if array.dtype.kind not in "OT":
            self.arrays.append(array)
            self._shared[id(array)] = array, ["array", len(self.arrays) - 1]
            return self._shared[id(array)][1]
        items = array.tolist()
        codes, _ = pd.factorize(np.fromiter(map(id, items), np.int64, len(items)))
        distinct = [items[first] for first in np.unique(codes, return_index=True)[1]]
        return ["objects", self.encode(distinct), self.encode(codes)]

    def _column(self, column: pd.Series) -> Any:
        if isinstance(dtype := column.dtype, pd.CategoricalDtype):
            parts = (
                self._column(dtype.categories.to_series()),
                self.encode(column.cat.codes.to_numpy()),
            )
            return ["categories", *parts, bool(dtype.ordered)]
        try:
            values = column.to_numpy() if isinstance(dtype, np.dtype) else column.to_numpy(object)
            return ["column", self.encode(values), str(dtype)]
        except StckError as error:
            raise StckError(f"Column {column.name!r}: {error}") from None


class Decoder:
    def __init__(self, arrays: list[np.ndarray]) -> None:
        self._arrays = arrays
        self.objects: dict[int, Stored] = {}  # each after those that it holds

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        tag, *parts = value
        if tag in TEXTS:
            return TEXTS[tag][2](*parts)
        if tag == "object":
            name, fields, number = parts
            state = {field: self.decode(item) for field, item in fields.items()}
            return self.objects.setdefault(number, Stored(name, state))
        parts = [self.decode(part) for part in parts]
        if tag in COLLECTIONS:
            return COLLECTIONS[tag](parts)
        builders: dict[str, Callable[..., Any]] = {
            "same": self.objects.__getitem__,
            "array": self._arrays.__getitem__,
            "scalar": lambda array: array[()],
            "objects": lambda items, codes: np.fromiter(items, object, len(items))[codes],
            "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
            "column": _column,
            "categories": lambda names, codes, ordered: pd.Categorical.from_codes(
                codes, names, ordered
            ),
            "table": _table,
            "random": _random,
        }
        return builders[tag](*parts)


def _column(values: np.ndarray, dtype: Any) -> pd.Series:
    column = pd.Series(values, dtype=values.dtype)
    try:
        # Before pandas 3, "str" would turn a missing value into the text "nan".
        return column.astype(dtype).mask(column.isna()) if dtype == "str" else column.astype(dtype)
    except (TypeError, NotImplementedError):  # a type that its name does not rebuild
        return column


def _table(facts: tuple[int, Any, list[Any]], *columns: Any) -> pd.DataFrame:
    n_rows, index_name, names = facts
    table = pd.DataFrame(dict(zip(names, columns, strict=True)), pd.RangeIndex(n_rows))
    return table.rename_axis(index_name)


def _random(state: Any) -> np.random.RandomState:
    random = np.random.RandomState()
    random.set_state(state)
    return random


def built(root: Any, build: Callable[[str, dict[str, Any]], Any]) -> Any:
    """Turn each `Stored` into its object, once however many hold it."""
    known: dict[Stored, Any] = {}

    def visit(value: Any) -> Any:
        if isinstance(value, Stored):
            if value not in known:
                known[value] = build(value.kind, visit(value.state))
            return known[value]
        if type(value) is dict:
            return {key: visit(item) for key, item in value.items()}
        return type(value)(map(visit, value)) if type(value) in (list, tuple) else value

    return visit(root)
