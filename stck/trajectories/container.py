"""`Trajectories` and `Trajectory`: what users hold."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from numbers import Integral
from typing import Any, TypeAlias, cast, overload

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
from stck.trajectories.exporting import line_table, long_table
from stck.trajectories.geography import flat_map_for, in_metres, on_map, read_crs
from stck.trajectories.jumps import find_jumps
from stck.trajectories.layout import Layout, join, unique_names
from stck.trajectories.match_clock import play_times
from stck.trajectories.parsing.frames import is_frame
from stck.trajectories.parsing.from_arrays import layout_from_arrays
from stck.trajectories.parsing.from_frame import parse_frame
from stck.trajectories.parsing.request import Names, Request
from stck.trajectories.resampling import resample
from stck.trajectories.splitting import split
from stck.trajectories.times import ends, in_seconds
from stck.trajectories.trajectory import Trajectory, read_only


def _with_unique_ids(layout: Layout) -> Layout:
    return replace(layout, ids=unique_names(layout.ids))


class Trajectories:
    """An immutable sequence of trajectories of any lengths, each of one or more objects.

    Build one with `from_arrays`, `from_frame` or `stck.read`. Index it with a number to get a
    `Trajectory`, or with a slice, a mask or an array of indices to get `Trajectories`.

    Parameters
    ----------
    layout : Layout
        The packed values and offsets.
    metadata : pandas.DataFrame, default=None
        One row for each trajectory.

    See Also
    --------
    stck.read : Read them from files.
    stck.concat : Join several sets.
    stck.Trajectory : One of them.

    Examples
    --------
    >>> import stck
    >>> tracks = stck.Trajectories.from_arrays([[[0, 0], [1, 0], [2, 1]], [[5, 5], [5, 6]]])
    >>> tracks[tracks.lengths > 2]
    <1 trajectories; 3 snapshots; 2-dimensional positions>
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
        """Pack one array for each trajectory.

        Parameters
        ----------
        arrays : iterable of array-like
            Each is (frames, dims) or (frames, objects, dims). A NaN position is an absent object.
        times : array-like or list of array-like, default=None
            Numbers, dates or durations: one array for each trajectory, or one for all. None means
            the frame numbers.
        groups : list of str, default=None
            The group of each object. None puts all in one group.
        crs : str, int or pyproj.CRS, default=None
            The coordinates' system. "EPSG:4326" is longitude and latitude.

        Returns
        -------
        Trajectories
            With the ids 0, 1, 2 and so on.
        """
        return cls(layout_from_arrays(arrays, times, groups, read_crs(crs)))

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        id: Names = None,
        time: Names = None,
        position: Names = None,
        object: Hashable | None = None,
        group: Hashable | None = None,
        time_format: str | None = None,
        *,
        features: Names = None,
        crs: Any = None,
    ) -> "Trajectories":
        """Pack a table with one row for each object and instant, or for each line.

        Columns called `trajectory`, `t`, `x`, `y`, `object` and `group`, or by one of the usual
        other spellings, need no argument.

        Parameters
        ----------
        frame : DataFrame
            Of pandas, Polars, Arrow or GeoPandas; or a MovingPandas collection.
        id : str or list of str, default=None
            The columns that tell trajectories apart. With ``[]`` the table is one trajectory.
        time : str or list of str, default=None
            The column of times, or the columns that make them up, such as year, month and day.
            With ``[]`` the rows are timed by their order.
        position : str or list of str, default=None
            The coordinates; or one column of geometry or of categories; or for a wide table,
            patterns such as ``["*_x", "*_y"]``, where the star is the object.
        object : str, default=None
            The column that tells the objects of one trajectory apart.
        group : str, default=None
            The column that gives each object's group.
        time_format : str, default=None
            A `strptime` format, a unit such as "ms", or "excel" for a spreadsheet's serial dates.
        features : str or list of str, default=None
            The columns of numbers to keep that change along a track. Other such are dropped.
        crs : str, int or pyproj.CRS, default=None
            The coordinates' system. Longitude and latitude are known by their names, and
            geometry brings its own.

        Returns
        -------
        Trajectories
            With the columns that are constant within each as metadata.
        """
        request = Request(id, time, position, object, group, time_format, features, read_crs(crs))
        return cls(*parse_frame(frame, request)[:2])

    @property
    def layout(self) -> Layout:
        """The packed values and offsets, for kernels to read.

        Returns
        -------
        Layout
            Its arrays must not be changed.
        """
        return self._layout

    @property
    def ids(self) -> np.ndarray:
        """Each trajectory's id.

        Returns
        -------
        ndarray of shape (n_trajectories,)
            In order of first appearance.
        """
        return read_only(self._layout.ids)

    @property
    def lengths(self) -> Ints:
        """Each trajectory's length.

        Returns
        -------
        ndarray of shape (n_trajectories,)
            The numbers of snapshots.
        """
        return self._layout.lengths

    @property
    def durations(self) -> Floats:
        """The time from each trajectory's first snapshot to its last.

        Returns
        -------
        ndarray of shape (n_trajectories,)
            In seconds where times are dates or durations, and otherwise in their own unit.
        """
        first, last = ends(self._layout)
        return in_seconds(last - first)

    @property
    def dims(self) -> int:
        """The number of coordinates in a position.

        Returns
        -------
        int
            It is 1 for categories.
        """
        return int(self._layout.positions.shape[1])

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups' names.

        Returns
        -------
        tuple of str
            Sorted. A subset keeps them all, so that its kernel values stand.
        """
        return self._layout.groups.names

    @property
    def categories(self) -> tuple[str, ...] | None:
        """The possible locations, where positions are categories.

        Returns
        -------
        tuple of str or None
            Sorted. None for coordinates.
        """
        return self._layout.categories

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the values that change along a track, such as a speed.

        Returns
        -------
        tuple of str
            `Trajectory.features` has the values.
        """
        return tuple(self._layout.features)

    @property
    def crs(self) -> str | None:
        """The coordinates' system.

        Returns
        -------
        str or None
            "EPSG:4326" for longitude and latitude, and None for plain coordinates.
        """
        return self._layout.crs

    @property
    def metadata(self) -> pd.DataFrame:
        """The columns that are constant within each trajectory.

        Returns
        -------
        pandas.DataFrame
            A copy, with one row for each trajectory.
        """
        if self._metadata is None:
            return pd.DataFrame(index=pd.RangeIndex(len(self)))
        return self._metadata.copy()

    @property
    def shape(self) -> tuple[int]:
        """The shape that scikit-learn asks for.

        Returns
        -------
        tuple of int
            The number of trajectories, alone.
        """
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
        """Keep only some groups.

        Parameters
        ----------
        *groups : str
            Their names. Every trajectory must have a member of at least one.

        Returns
        -------
        Trajectories
            With only the objects of those groups.
        """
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
        """Copy the trajectories with more metadata.

        Parameters
        ----------
        **columns : array-like or scalar
            For each new column, one value for each trajectory in order, or one for all.

        Returns
        -------
        Trajectories
            The same trajectories. A column of the same name is replaced.
        """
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
        """Remove the wild fixes, and say in a warning how many went.

        A wild fix leaps away from its path and straight back to it.

        Parameters
        ----------
        max_speed : float or "auto", default="auto"
            The speed above which such a leap is wild, in the coordinates' unit for each unit of
            time: metres a second for longitude and latitude with dates. "auto" judges each
            object by its own usual speed.

        Returns
        -------
        Trajectories
            Without those fixes.
        """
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
        """Give each trajectory the same number of snapshots.

        The new times run evenly from the first to the last, so resampling by distance removes
        waits. An object is present where it is in the nearer of the two old snapshots.

        Parameters
        ----------
        n : int
            The number of snapshots.
        by : {"time", "distance"}, default="time"
            Whether they are evenly spaced in time, or by the distance travelled.

        Returns
        -------
        Trajectories
            With positions and features interpolated linearly.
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
        """Cut long logs into trips.

        Spans of time are numbers, or for dates also durations such as "30min". Distances are in the
        coordinates' unit, or metres for longitude and latitude.

        Parameters
        ----------
        gap : float, str or timedelta, default=None
            Cut wherever more than this passes between two snapshots.
        stop : float, str or timedelta, default=None
            Cut out each stay of at least this long.
        every : float, str or timedelta, default=None
            Cut at each multiple of this, such as "day".
        radius : float or "auto", default="auto"
            About how far a track may move in a stay. "auto" is a twentieth of the positions' root
            mean square distance from their mean.
        min_distance : float, default=None
            Drop the pieces that never get this far from their start.
        timezone : str, default="UTC"
            The zone on whose clock `every` counts.

        Returns
        -------
        Trajectories
            Piece n of "a" is "a/n", and has `split_from` in its metadata.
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
        """Make the long table that `from_frame` reads.

        Returns
        -------
        pandas.DataFrame
            One row for each object and instant, with the features and the metadata.
        """
        return long_table(self._layout, self.metadata)

    def to_geodataframe(self) -> Any:
        """Make a line of each trajectory, for a map or a GIS. It needs the extra `geo`.

        Returns
        -------
        geopandas.GeoDataFrame
            The columns `trajectory`, `start` and `end`, the metadata, and the geometry in `crs`.
            Trajectories of several objects are MultiLineStrings, with a part for each.
        """
        return line_table(self._layout, pd.DataFrame({"trajectory": self.ids}), self.metadata)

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


# `Trajectories`, one `Trajectory`, a long table, or a list of `Trajectory` or of arrays.
TrajectoriesLike: TypeAlias = Trajectories | Trajectory | pd.DataFrame | Iterable[Any]


def concat(parts: Iterable[TrajectoriesLike]) -> Trajectories:
    """Join sets of trajectories. Groups and objects are matched by name.

    Parameters
    ----------
    parts : iterable of trajectory-like
        The sets. They must share their dimensions and their `crs`.

    Returns
    -------
    Trajectories
        In the first known units. An id that repeats gains "#2", "#3" and so on.

    See Also
    --------
    stck.read : Read several files as one set.

    Examples
    --------
    >>> import stck
    >>> walk = stck.Trajectories.from_arrays([[[0, 0], [1, 0]]])
    >>> stck.concat([walk, walk]).ids.tolist()
    ['0', '0#2']
    """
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
    if is_frame(data):
        return Trajectories.from_frame(data)
    if isinstance(data, Iterator):
        data = list(data)
    is_listed = isinstance(data, Sequence | np.ndarray | pd.Series) and np.iterable(data)
    if not (is_listed and len(data) and all(isinstance(item, Trajectory) for item in data)):
        return Trajectories.from_arrays(data)
    runs = [
        cast(Trajectories, source)[[track._index for track in run]]
        for source, run in groupby(data, lambda track: track._source)
    ]
    return runs[0] if len(runs) == 1 else concat(runs)
