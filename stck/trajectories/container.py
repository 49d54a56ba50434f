"""`Trajectories` and `Trajectory`: what users hold."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from numbers import Integral
from typing import Any, TypeAlias, overload

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints
from stck.errors import (
    StckError,
    StckWarning,
    is_auto,
    listing,
    require_choice,
    require_count,
    require_positive,
)
from stck.trajectories.geography import flat_map_for, in_metres, on_map, read_crs
from stck.trajectories.jumps import find_jumps
from stck.trajectories.layout import Layout, join, unique_names
from stck.trajectories.match_clock import play_times
from stck.trajectories.parsing.columns import Position, axis_names, find_roles
from stck.trajectories.parsing.from_arrays import layout_from_arrays
from stck.trajectories.parsing.from_frame import is_frame, layout_from_frame, to_pandas
from stck.trajectories.parsing.from_geopandas import (
    from_movingpandas,
    has_geometry,
    is_moving,
    with_coordinates,
)
from stck.trajectories.parsing.rows import ONLY_GROUP, ONLY_OBJECT
from stck.trajectories.resampling import resample
from stck.trajectories.splitting import split
from stck.trajectories.times import ends, in_seconds


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def _with_unique_ids(layout: Layout) -> Layout:
    return replace(layout, ids=unique_names(layout.ids))


class Trajectories:
    """An immutable sequence of trajectories of any lengths, each of one or more objects.

    Build one with `from_arrays`, `from_frame` or `stck.read`. Index it with a number to get a
    `Trajectory`, or with a slice, a mask or an array of indices to get `Trajectories`.
    """

    def __init__(self, layout: Layout, metadata: pd.DataFrame | None = None) -> None:
        self._layout = layout
        self._metadata = metadata

    @classmethod
    def from_arrays(
        cls,
        arrays: Any,
        times: Any = None,
        groups: Sequence[object] | None = None,
        *,
        crs: Any = None,
    ) -> "Trajectories":
        """Pack one array per trajectory, each (frames, dims) or (frames, objects, dims).

        A NaN position is an absent object. `times` holds one array per trajectory, or one for
        all; it defaults to the frame numbers. `groups` names the group of each object column.
        `crs="EPSG:4326"` says that the coordinates are longitude and latitude.
        """
        return cls(layout_from_arrays(arrays, times, groups, read_crs(crs)))

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        id: Hashable | None = None,
        time: Hashable | None = None,
        position: Position = None,
        object: Hashable | None = None,
        group: Hashable | None = None,
        time_format: str | None = None,
        *,
        crs: Any = None,
    ) -> "Trajectories":
        """Pack a pandas, Polars or Arrow table with one row per object and instant.

        Columns called `trajectory`, `t`, `x`, `y`, `object` and `group`, or by one of the usual
        other spellings, need no argument. `position` lists the coordinates, or names one column
        of categories. `time_format` is a `strptime` format, for dates whose spelling is ambiguous.
        Longitude and latitude are known by their names; for other columns, give their `crs`.
        GeoPandas' points and MovingPandas' trajectories bring their own.
        """
        table = to_pandas(from_movingpandas(frame) if is_moving(frame) else frame)
        if position is None and has_geometry(table):
            table, own_crs = with_coordinates(table)
            position, crs = ("x", "y"), crs or own_crs
        roles = find_roles(list(table), position, id=id, time=time, object=object, group=group)
        return cls(*layout_from_frame(table, roles, time_format, read_crs(crs)))

    @property
    def layout(self) -> Layout:
        """The packed values and offsets, for kernels to read."""
        return self._layout

    @property
    def ids(self) -> np.ndarray:
        """Each trajectory's id, in order of first appearance."""
        return _read_only(self._layout.ids)

    @property
    def lengths(self) -> Ints:
        """Each trajectory's number of snapshots."""
        return self._layout.lengths

    @property
    def durations(self) -> Floats:
        """In seconds where times are dates or durations, and otherwise in their own unit."""
        first, last = ends(self._layout)
        return in_seconds(last - first)

    @property
    def dims(self) -> int:
        return int(self._layout.positions.shape[1])

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups' names, sorted. A subset keeps them all, so that its kernel values stand."""
        return self._layout.groups.names

    @property
    def categories(self) -> tuple[str, ...] | None:
        """The possible locations, where positions are categories."""
        return self._layout.categories

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the values that change along a track, such as a speed."""
        return tuple(self._layout.features)

    @property
    def crs(self) -> str | None:
        """For longitude and latitude "EPSG:4326"; another system if given; otherwise None."""
        return self._layout.crs

    @property
    def metadata(self) -> pd.DataFrame:
        """A copy of the columns that are constant within each trajectory, one row for each."""
        if self._metadata is None:
            return pd.DataFrame(index=pd.RangeIndex(len(self)))
        return self._metadata.copy()

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self._layout.ids)

    def __iter__(self) -> Iterator["Trajectory"]:
        return (Trajectory(self, index) for index in range(len(self)))

    @overload
    def __getitem__(self, key: int) -> "Trajectory": ...
    @overload
    def __getitem__(
        self, key: slice | Sequence[Any] | np.ndarray | pd.Series
    ) -> "Trajectories": ...
    def __getitem__(self, key: Any) -> "Trajectory | Trajectories":
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # scikit-learn's splitters ask for X[indices, ...]
        if isinstance(key, Integral):
            return Trajectory(self, range(len(self))[key])
        indices = np.arange(len(self))[key]
        if indices.ndim != 1:
            raise IndexError(
                "Index trajectories with a number, a slice, a mask or a list of indices."
            )
        metadata = self._metadata
        if metadata is not None:
            metadata = metadata.iloc[indices].reset_index(drop=True)
        layout = self._layout.take(indices)
        has_repeats = len(np.unique(indices)) < len(indices)
        return Trajectories(_with_unique_ids(layout) if has_repeats else layout, metadata)

    def select(self, *groups: str) -> "Trajectories":
        """Keep only some groups."""
        layout, names = self._layout, tuple(sorted(map(str, np.ravel(groups))))
        if not names or not set(names) <= set(self.groups):
            raise StckError(f"Select among the groups {listing(self.groups)}, not {list(groups)}.")
        is_kept = np.isin(self.groups, names)[layout.groups.codes]
        if len(empty := self.ids[np.bincount(layout.track_of_rows(), is_kept) == 0]):
            raise StckError(f"Trajectory {listing(empty)} has none of {listing(names)}; remove it.")
        layout = layout.where(is_kept)
        objects = layout.objects.pruned()
        never_seen = np.array([own & set(objects.names) for own in layout.never_seen], object)
        groups_left = layout.groups.among(tuple(dict.fromkeys(names)))
        layout = replace(layout, objects=objects, groups=groups_left, never_seen=never_seen)
        return Trajectories(layout, self._metadata)

    def with_metadata(self, **columns: Any) -> "Trajectories":
        """Copy the trajectories with more metadata."""
        metadata = self.metadata
        for name, values in columns.items():
            if np.ndim(values) and np.shape(values) != self.shape:
                raise StckError(
                    f"{name} must be one value, or one for each of the {len(self):,} trajectories, "
                    f"but its shape is {np.shape(values)}."
                )
            # By position: a Series from a filtered table would be aligned on its old index.
            metadata[name] = values.array if isinstance(values, pd.Series) else values
        return Trajectories(self._layout, metadata)

    def clean(self, max_speed: float | str = "auto") -> "Trajectories":
        """Remove the wild fixes, and say in a warning how many went."""
        limit = None if is_auto(max_speed) else require_positive("max_speed", max_speed)
        layout = as_trajectories(self).layout
        if layout.categories is not None:
            raise StckError("Categories have no distance, so they have no jumps to remove.")
        is_jump = find_jumps(in_metres(layout, flat_map_for(layout)), limit)
        if not is_jump.any():
            return self
        ids = self.ids[np.unique(layout.track_of_rows()[is_jump])]
        message = f"Removed {is_jump.sum():,} wild fixes, from trajectory {listing(ids)}."
        warnings.warn(message, StckWarning, stacklevel=2)
        return Trajectories(layout.where(~is_jump), self._metadata)

    def resample(self, n: int, by: str = "time") -> "Trajectories":
        """Give each trajectory `n` snapshots, evenly spaced in "time" or by "distance" travelled.

        Either way the new times run evenly from the first to the last, so resampling by distance
        removes waits. An object is present where it is in the nearer of the two old snapshots.
        """
        n, by = require_count("n", n), require_choice("by", by, ("time", "distance"))
        layout = as_trajectories(self).layout
        resampled = resample(in_metres(layout, flat_map_for(layout)), n, by)
        return Trajectories(on_map(resampled, layout.crs), self._metadata)

    def split(
        self,
        gap: Any = None,
        stop: Any = None,
        every: Any = None,
        *,
        radius: float | str = "auto",
        min_distance: float | None = None,
        timezone: str = "UTC",
    ) -> "Trajectories":
        """Cut long logs into trips. Piece n of "a" is "a/n", and has `split_from` in its metadata.

        Spans of time are numbers, or for dates also durations such as "30min". Distances are in the
        coordinates' unit, or metres for longitude and latitude.

        Parameters
        ----------
        gap : cut wherever more than this passes between two snapshots.
        stop, radius : cut out each stay of at least this long within about this distance. "auto" is
            a twentieth of the positions' root mean square distance from their mean.
        every, timezone : cut at each multiple of this, such as "day", on that zone's clock.
        min_distance : drop the pieces that never get this far from their start.
        """
        layout = as_trajectories(self).layout
        pieces, sources = split(layout, gap, stop, every, radius, min_distance, timezone)
        metadata = self.metadata.iloc[sources].reset_index(drop=True)
        if "split_from" not in metadata:
            metadata["split_from"] = layout.ids[sources]
        if {"period", *play_times([], [])} <= set(metadata) and pieces.times.dtype.kind == "f":
            metadata = metadata.assign(**play_times(*ends(pieces)))
        return Trajectories(_with_unique_ids(pieces), metadata)

    def to_frame(self) -> pd.DataFrame:
        """The long table that `from_frame` reads, metadata included."""
        layout = self._layout
        tracks = layout.track_of_rows()
        columns: dict[Hashable, Any] = {
            "trajectory": layout.ids[tracks],
            "t": layout.times[layout.snapshot_of_rows()],
        }
        for role, labels, default in (
            ("object", layout.objects, ONLY_OBJECT),
            ("group", layout.groups, ONLY_GROUP),
        ):
            if labels.names != (default,):
                columns[role] = labels.to_pandas()
        if layout.categories is not None:
            columns["location"] = layout.locations().to_pandas()
        else:
            columns.update(zip(axis_names(self.dims, self.crs), layout.positions.T, strict=True))
        columns.update(layout.features.items())
        for name, values in self.metadata.items():
            while name in columns:
                name = f"{name}_"
            columns[name] = values.array.take(tracks)
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        facts = [f"{len(self):,} trajectories"]
        if len(self):
            shortest, longest = self.lengths.min(), self.lengths.max()
            span = f"{shortest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
            facts += [f"{span} snapshots", self._layout.space]
            facts += [] if self.crs is None else [self.crs]
            if (most := np.diff(self._layout.row_offsets).max()) > 1:
                facts.append(f"up to {most} objects in groups {listing(self.groups)}")
        if self.features:
            facts.append(f"features {listing(self.features)}")
        if len(columns := self.metadata.columns):
            facts.append(f"metadata {listing(columns)}")
        return f"<{'; '.join(facts)}>"


class Trajectory:
    """One member of `Trajectories`, with its id, times, objects and groups."""

    def __init__(self, source: Trajectories, index: int) -> None:
        self._source, self._index = source, index

    @cached_property
    def _layout(self) -> Layout:
        return self._source.layout.take(np.array([self._index]))

    @property
    def id(self) -> Any:
        return self._source.ids[self._index]

    @property
    def times(self) -> np.ndarray:
        return _read_only(self._layout.times)

    @property
    def objects(self) -> tuple[str, ...]:
        """The objects that appear, in the order of the columns of `positions`."""
        return tuple(self._layout.objects.in_use())

    @property
    def groups(self) -> tuple[str, ...]:
        """The group in which each of `objects` first appears."""
        _, first_rows = np.unique(self._layout.objects.codes, return_index=True)
        names, codes = self._layout.groups.take(first_rows)
        return tuple(names[code] for code in codes)

    @property
    def positions(self) -> Floats:
        """(frames, objects, dims) with NaN where absent, or (frames, dims) for a single object.

        Categories are given as indices into `Trajectories.categories`.
        """
        return self._by_object(self._layout.positions)

    @property
    def features(self) -> dict[str, Floats]:
        """Each feature's values: (frames, objects), or (frames,) for a single object."""
        return {name: self._by_object(values) for name, values in self._layout.features.items()}

    def _by_object(self, values: Floats) -> Floats:
        objects, columns = np.unique(self._layout.objects.codes, return_inverse=True)
        dense = np.full((len(self), len(objects), *values.shape[1:]), np.nan)
        dense[self._layout.snapshot_of_rows(), columns] = values
        return dense[:, 0] if len(objects) == 1 else dense

    def __len__(self) -> int:
        return len(self._layout.times)

    def __repr__(self) -> str:
        objects = listing(self.objects)
        return f"<trajectory {str(self.id)!r}; {len(self):,} snapshots; objects {objects}>"


# `Trajectories`, one `Trajectory`, a long table, or a list of `Trajectory` or of arrays.
TrajectoriesLike: TypeAlias = Trajectories | Trajectory | pd.DataFrame | Iterable[Any]


def concat(parts: Iterable[TrajectoriesLike]) -> Trajectories:
    """Join sets of trajectories. Groups and objects are matched by name, and ids stay unique."""
    sets = [part if isinstance(part, Trajectories) else as_trajectories(part) for part in parts]
    if not sets:
        raise StckError("There are no trajectories to join.")
    metadata = pd.concat([part.metadata for part in sets], ignore_index=True)
    return Trajectories(_with_unique_ids(join([part.layout for part in sets])), metadata)


def as_trajectories(data: Any) -> Trajectories:
    """Accept `Trajectories`, a frame, a list of `Trajectory` or a list of arrays, if not empty."""
    if isinstance(data, Trajectory):
        data = [data]
    if isinstance(data, Trajectories):
        if len(data) == 0:
            raise StckError("There are no trajectories in the input.")
        return data
    if is_moving(data) or is_frame(data):
        return Trajectories.from_frame(data)
    if isinstance(data, Iterator):
        data = list(data)
    is_listed = isinstance(data, Sequence | np.ndarray | pd.Series) and np.iterable(data)
    if not (is_listed and len(data) and all(isinstance(item, Trajectory) for item in data)):
        return Trajectories.from_arrays(data)
    runs = [
        source[[track._index for track in run]]
        for source, run in groupby(data, lambda track: track._source)
    ]
    return runs[0] if len(runs) == 1 else concat(runs)
