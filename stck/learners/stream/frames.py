"""Reading one live frame: its time, and its positions with the name of each."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stck.arrays import Floats
from stck.errors import StckError, listing
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.parsing.rows import LARGEST_COORDINATE
from stck.trajectories.parsing.timestamps import read_times
from stck.trajectories.times import in_seconds


class Frame(NamedTuple):
    positions: Floats
    codes: np.ndarray  # each row's group; or for `ObjectWise`, its object


def read_time(t: Any) -> Any:
    if isinstance(t, Real) and not isinstance(t, np.timedelta64):
        time: Any = int(t) if isinstance(t, Integral) else float(t)
    else:
        time = read_times(pd.Series([t]), "t")[0]
    if pd.isna(time) or (isinstance(time, float) and math.isinf(time)):
        raise StckError(f"t must be a finite number or a date, not {t!r}.")
    return time


def seconds_between(first: Any, time: Any) -> float:
    if isinstance(first, np.datetime64) != isinstance(time, np.datetime64):
        raise StckError("t mixes numbers with dates; use one kind throughout.")
    return float(in_seconds(np.asarray(time - first)))


def _usual_columns(layout: Layout, labels: Labels) -> dict[int, np.ndarray]:
    """By their number, the names of the columns of the references' `Trajectory.positions`."""
    n_objects, n_names, found = len(layout.objects.names), len(labels.names), {}
    keys = layout.objects.codes.astype(np.int64) * n_names + labels.codes
    by_track = np.sort(pd.unique(layout.track_of_rows() * (n_objects * n_names) + keys))
    pairs = np.unique(by_track % (n_objects * n_names))
    if len(pairs) == len(np.unique(pairs // n_names)):
        found[len(pairs)] = pairs % n_names
    sizes = np.bincount(by_track // (n_objects * n_names))
    if (sizes == sizes[0]).all():
        columns = (by_track % n_names).reshape(len(sizes), -1)
        if (columns == columns[0]).all():
            found[int(sizes[0])] = columns[0]
    return found


class FrameReader:
    def __init__(
        self, layout: Layout, labels: Labels, columns: Sequence[object] | None, dims: int
    ) -> None:
        self.categories, self._dims = layout.categories, dims
        self._names = labels.names
        if columns is not None:
            self._columns = {len(columns): np.array([self._code(name) for name in columns])}
        else:
            self._columns = _usual_columns(layout, labels) if len(labels.names) > 1 else {}

    def _code(self, name: object) -> int:
        if str(name) not in self._names:
            raise StckError(f"{str(name)!r} is not among the references' {listing(self._names)}.")
        return self._names.index(str(name))

    def read(self, positions: Any) -> Frame:
        """The frame without its absent objects."""
        if isinstance(positions, Mapping):
            parts = [self._rows(part) for part in positions.values()]
            codes = np.repeat([self._code(name) for name in positions], [len(p) for p in parts])
            rows = np.vstack([np.empty((0, self._dims)), *parts])
        elif len(rows := self._rows(positions)) in self._columns:
            codes = self._columns[len(rows)]
        elif len(self._names) == 1 or not len(rows):
            codes = np.zeros(len(rows))
        else:
            raise StckError(
                f"Cannot tell which of these {len(rows)} objects is in {listing(self._names)}; "
                "pass a dict by those names, or give the Stream groups=."
            )
        if (abs(rows) > LARGEST_COORDINATE).any():
            raise StckError("The frame has an infinite coordinate; make it NaN to mark an absence.")
        is_present = ~np.isnan(rows).any(axis=1)
        return Frame(rows[is_present], codes[is_present].astype(np.int32))

    def _rows(self, positions: Any) -> Floats:
        if self.categories is not None:
            names = np.ravel(np.array(positions, object))
            known = dict.fromkeys([*self.categories, *map(str, names[pd.notna(names)])])
            self.categories = tuple(known)
            codes = [
                np.nan if pd.isna(name) else self.categories.index(str(name)) for name in names
            ]
            return np.array(codes, float)[:, None]
        try:
            rows = np.array(positions, float, ndmin=1)
        except (TypeError, ValueError) as error:
            raise StckError(f"positions is not an array of real numbers: {error}.") from None
        if rows.size and (rows.ndim > 2 or rows.shape[-1] != self._dims):
            raise StckError(
                f"positions has shape {rows.shape}; it must be ({self._dims},) or "
                f"(objects, {self._dims}), as in the references."
            )
        return rows.reshape(-1, self._dims)
