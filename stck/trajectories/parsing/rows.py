"""From loose rows to a layout: the checks and the ordering that every source shares."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stck.arrays import Floats, Ints, Mask, owners, run_offsets
from stck.errors import StckError, StckWarning, listing
from stck.limits import MAX_DIMENSIONS, MAX_OBJECTS_AT_ONCE, require_within
from stck.trajectories.geography import is_in_degrees
from stck.trajectories.layout import NO_UNITS, Labels, Layout
from stck.trajectories.units import Units

ONLY_OBJECT, ONLY_GROUP = "0", "all"
# Squared distances and determinants stay finite below this.
LARGEST_COORDINATE = 1e60


@dataclass(frozen=True)
class Rows:
    """One entry per object and instant, in any order. A NaN position is an absent object."""

    tracks: Ints
    times: np.ndarray
    positions: Floats
    objects: Labels
    groups: Labels
    features: dict[str, Floats] = field(default_factory=dict)

    def take(self, rows: Ints) -> "Rows":
        positions = self.positions.take(rows, axis=0)
        labels = self.objects.take(rows), self.groups.take(rows)
        features = {name: values[rows] for name, values in self.features.items()}
        return Rows(self.tracks[rows], self.times[rows], positions, *labels, features)

    def identities(self) -> Ints:
        """A number for each pair of object and group: two teams may use the same shirt numbers."""
        return self.objects.codes.astype(np.int64) * len(self.groups.names) + self.groups.codes


def has_position(positions: Floats) -> Mask:
    # Column by column: NumPy reduces along a short last axis many times more slowly.
    return np.asarray(~np.logical_or.reduce([np.isnan(axis) for axis in positions.T]))


def assemble(
    rows: Rows,
    ids: np.ndarray,
    categories: tuple[str, ...] | None = None,
    crs: str | None = None,
    units: Units = NO_UNITS,
) -> Layout:
    """Validate and pack the rows. Each id has at least one, and the layout may keep the arrays."""
    require_within(
        "coordinates in a position",
        rows.positions.shape[1],
        MAX_DIMENSIONS,
        "an array is (frames, dims), so transpose it, or reduce them",
    )
    rows, absent = _without_absent(rows, ids)
    if crs is not None:
        _require_places(rows, ids, crs, categories)
    offsets, times = run_offsets(rows.tracks), rows.times
    if _is_one_rising_run_each(times, offsets, rows.tracks):
        row_offsets = np.arange(len(times) + 1)
    else:
        rows, row_offsets = _in_time_order(rows)
        rows = _merge_repeats(_in_object_order(rows, row_offsets), ids, categories is not None, crs)
        row_offsets = run_offsets(rows.tracks, rows.times)
        require_within(
            "objects in one snapshot",
            np.diff(row_offsets).max(initial=0),
            MAX_OBJECTS_AT_ONCE,
            "check id= and time=",
        )
        rows, absent = _tell_namesakes_apart(rows, absent, row_offsets)
        offsets, times = run_offsets(rows.tracks[row_offsets[:-1]]), rows.times[row_offsets[:-1]]
    _require_spans(times[offsets[:-1]], times[offsets[1:] - 1], ids)
    return Layout(
        ids=ids,
        never_seen=_never_seen(rows, absent, len(ids)),
        offsets=offsets,
        times=times,
        row_offsets=row_offsets,
        positions=rows.positions,
        objects=rows.objects,
        groups=rows.groups,
        categories=categories,
        crs=crs,
        units=units,
        features=rows.features,
    )


def _without_absent(rows: Rows, ids: np.ndarray) -> tuple[Rows, Rows]:
    def culprit(is_bad: ArrayLike) -> str:
        return f"Trajectory {str(ids[rows.tracks[np.argmax(is_bad)]])!r}"

    absent = rows.take(np.empty(0, np.int64))
    flat = rows.positions.reshape(-1)
    if not np.einsum("i,i", flat, flat) <= LARGEST_COORDINATE**2:  # one pass finds NaN, too
        if (is_huge := abs(rows.positions) > LARGEST_COORDINATE).any():
            raise StckError(
                f"{culprit(is_huge.any(axis=1))} has a coordinate that is infinite or beyond "
                f"{LARGEST_COORDINATE:g}; remove it, or make it NaN to mark the object as absent."
            )
        is_absent = ~has_position(rows.positions)
        absent, rows = rows.take(np.flatnonzero(is_absent)), rows.take(np.flatnonzero(~is_absent))
        if len(empty := ids[np.bincount(rows.tracks, minlength=len(ids)) == 0]):
            raise StckError(f"Trajectory {listing(empty)} is empty: it has no position; remove it.")
    if rows.times.dtype.kind != "i" and not (is_timed := np.isfinite(rows.times)).all():
        raise StckError(f"{culprit(~is_timed)} has a position whose time is missing or infinite.")
    return rows, absent


def _require_places(rows: Rows, ids: np.ndarray, crs: str, categories: object) -> None:
    if rows.positions.shape[1] < 2 or categories is not None:
        raise StckError("crs= needs two coordinates: longitude and latitude, or x and y.")
    east, north = rows.positions.T[:2]
    if is_in_degrees(crs) and (is_off := (abs(east) > 360) | (abs(north) > 90)).any():
        row = is_off.argmax()
        raise StckError(
            f"Trajectory {str(ids[rows.tracks[row]])!r} has the longitude {east[row]:g} and the "
            f"latitude {north[row]:g}, which is no place; they must be degrees, and in that order."
        )


def _require_spans(first: np.ndarray, last: np.ndarray, ids: np.ndarray) -> None:
    with np.errstate(over="ignore"):
        spans = last - first
    if (is_lost := ~np.isfinite(spans) | (spans < 0 * spans)).any():
        raise StckError(
            f"Trajectory {str(ids[is_lost.argmax()])!r} runs from {first[is_lost][0]} to "
            f"{last[is_lost][0]}, which is too long to measure; correct its times."
        )


def _is_one_rising_run_each(times: np.ndarray, offsets: Ints, tracks: Ints) -> bool:
    is_rising = times[1:] > times[:-1]
    is_rising[offsets[1:-1] - 1] = True
    return bool(is_rising.all() and (np.diff(tracks[offsets[:-1]]) > 0).all())


def _in_time_order(rows: Rows) -> tuple[Rows, Ints]:
    tracks, times = rows.tracks, rows.times
    goes_back = (tracks[1:] == tracks[:-1]) & (times[1:] < times[:-1])
    if goes_back.any() or (tracks[1:] < tracks[:-1]).any():
        ranks, instants = pd.factorize(times, sort=True)
        rows = rows.take(np.argsort(tracks * len(instants) + ranks))
    return rows, run_offsets(rows.tracks, rows.times)


def _in_object_order(rows: Rows, row_offsets: Ints) -> Rows:
    n_identities = len(rows.objects.names) * len(rows.groups.names)
    keys = owners(np.diff(row_offsets)) * n_identities + rows.identities()
    return rows.take(np.argsort(keys, kind="stable")) if (keys[1:] < keys[:-1]).any() else rows


def _merge_repeats(rows: Rows, ids: np.ndarray, is_categorical: bool, crs: str | None) -> Rows:
    """Count identical rows once, and average an object that is in two places at one time."""
    runs = run_offsets(rows.tracks, rows.times, rows.identities())
    if len(runs) > len(rows.tracks):
        return rows
    sizes = np.diff(runs)
    run_of = owners(sizes)
    is_repeated = sizes[run_of] > 1
    places = np.unique(np.column_stack([run_of[is_repeated], rows.positions[is_repeated]]), axis=0)
    edges = run_offsets(places[:, 0])
    repeated, n_places = places[edges[:-1], 0].astype(np.int64), np.diff(edges)
    merged = rows.take(runs[:-1])
    for name, values in rows.features.items():
        merged.features[name] = np.array(pd.Series(values).groupby(run_of).mean(), np.float64)
    if is_in_degrees(crs):  # the mean of 179.9 and -179.9 is not 0
        places[:, 1] -= 360 * np.round(
            (places[:, 1] - np.repeat(places[edges[:-1], 1], n_places)) / 360
        )
    merged.positions[repeated] = np.add.reduceat(places[:, 1:], edges[:-1]) / n_places[:, None]

    if len(clashes := repeated[n_places > 1]):
        n_clashing = int(n_places[n_places > 1].sum())
        n_distinct = len(sizes) - len(clashes) + n_clashing
        facts = (
            f"{n_clashing:,} of {n_distinct:,} rows put one object in different places at one "
            f"time, first in trajectory {str(ids[merged.tracks[clashes[0]]])!r}"
        )
        if is_categorical or 2 * n_clashing > n_distinct:
            raise StckError(
                f"{facts}; name the column that tells objects apart with object=, "
                "or the one that tells trajectories apart with id=."
            )
        warnings.warn(
            f"{facts}; they were averaged into {len(clashes):,}.", StckWarning, stacklevel=5
        )
    return merged


def _tell_namesakes_apart(rows: Rows, absent: Rows, row_offsets: Ints) -> tuple[Rows, Rows]:
    """If one name is in two groups at once, call every object "group/name"."""
    is_namesake = np.diff(rows.objects.codes, prepend=-1) == 0
    is_namesake[row_offsets[:-1]] = False
    if not is_namesake.any():
        return rows, absent
    codes, identities = pd.factorize(np.concatenate([rows.identities(), absent.identities()]))
    pairs = (divmod(identity, len(rows.groups.names)) for identity in identities)
    names = [f"{rows.groups.names[group]}/{rows.objects.names[name]}" for name, group in pairs]
    objects, split = Labels.sorted(names, codes), len(rows.tracks)
    return (
        replace(rows, objects=Labels(objects.names, objects.codes[:split])),
        replace(absent, objects=Labels(objects.names, objects.codes[split:])),
    )


def _never_seen(rows: Rows, absent: Rows, n_tracks: int) -> np.ndarray:
    never_seen = np.full(n_tracks, frozenset(), dtype=object)
    if len(absent.tracks):
        names = rows.objects.names
        listed, seen = (
            pd.unique(part.tracks * len(names) + part.objects.codes) for part in (absent, rows)
        )
        for key in np.setdiff1d(listed, seen):
            never_seen[key // len(names)] |= {names[key % len(names)]}
    return never_seen
