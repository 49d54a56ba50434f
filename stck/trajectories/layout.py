"""The packed arrays behind a set of trajectories."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b, sha256
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, Mask, offsets_of, owners, ranges, run_offsets
from stck.errors import StckError
from stck.trajectories.units import Units, length_factor, require_time_factor, unit_of_times

NO_UNITS = Units()


class Labels(NamedTuple):
    """Text stored as one index into `names` per row."""

    names: tuple[str, ...]
    codes: np.ndarray

    @classmethod
    def constant(cls, name: str, n_rows: int) -> Self:
        return cls((name,), np.zeros(n_rows, np.int32))

    @classmethod
    def sorted(cls, names: Sequence[object], codes: np.ndarray) -> "Labels":
        """Names become sorted text, so that their order of appearance never matters."""
        texts = tuple(map(str, names))
        return cls(texts, codes).among(tuple(sorted(set(texts))))

    @classmethod
    def join(cls, parts: Sequence["Labels"]) -> Self:
        names = parts[0].names
        if any(part.names != names for part in parts):
            names = tuple(sorted({name for part in parts for name in part.names}))
        return cls(names, np.concatenate([part.among(names).codes for part in parts]))

    def among(self, names: tuple[str, ...]) -> "Labels":
        """The same text as indices into `names`, which must hold every name in use."""
        if names == self.names:
            return Labels(names, self.codes.astype(np.int32, copy=False))
        index = {name: code for code, name in enumerate(names)}
        codes = np.array([index.get(name, -1) for name in self.names], np.int32)
        return Labels(names, codes[self.codes])

    def take(self, rows: np.ndarray) -> "Labels":
        return Labels(self.names, self.codes[rows])

    def in_use(self) -> list[str]:
        counts = np.bincount(self.codes, minlength=len(self.names))
        return [self.names[code] for code in np.flatnonzero(counts)]

    def pruned(self) -> "Labels":
        """Without the names that are not in use."""
        return self.among(tuple(self.in_use()))

    def to_pandas(self) -> "pd.Categorical[str]":
        return pd.Categorical.from_codes(self.codes, pd.Index(self.names))


@dataclass(frozen=True, eq=False)
class Layout:
    """Trajectories are runs of snapshots, and snapshots are runs of rows, one per object."""

    ids: np.ndarray
    never_seen: np.ndarray  # per trajectory, the set of objects that it lists without a position
    offsets: Ints  # where each trajectory's snapshots start
    times: np.ndarray  # per snapshot: int64, float64 or datetime64[ns]
    row_offsets: Ints  # where each snapshot's rows start
    positions: Floats  # (rows, dims); for categories, one column of indices
    objects: Labels
    groups: Labels
    categories: tuple[str, ...] | None
    crs: str | None = None
    units: Units = NO_UNITS
    features: dict[str, Floats] = field(default_factory=dict)  # per row; NaN where unknown

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def n_rows(self) -> Ints:
        """Per trajectory."""
        return np.diff(self.row_offsets[self.offsets])

    @property
    def space(self) -> str:
        """What a position is, in words."""
        dims = self.positions.shape[1]
        return f"{dims}-dimensional positions" if self.categories is None else "categories"

    @property
    def is_single(self) -> bool:
        """Whether each snapshot is one object, with coordinates."""
        return len(self.positions) == len(self.times) and self.categories is None

    @property
    def time_unit(self) -> str | None:
        return unit_of_times(self.times, self.units.time)

    def snapshot_of_rows(self) -> Ints:
        return owners(np.diff(self.row_offsets))

    def track_of_rows(self) -> Ints:
        return owners(self.n_rows)

    def appearances(self, labels: Labels) -> tuple[Ints, Ints]:
        """Each distinct pair of a trajectory and a label's code, trajectory by trajectory."""
        n_names = len(labels.names)
        return np.divmod(pd.unique(self.track_of_rows() * n_names + labels.codes), n_names)

    def locations(self) -> Labels:
        return Labels(self.categories or (), self.positions[:, 0].astype(np.int32))

    def fingerprints(self) -> list[bytes]:
        """Equal for trajectories with the same times, positions and names, whatever their ids."""
        # A name stands for itself, and not by its place among those of the other trajectories.
        names = [
            pd.util.hash_array(np.array(labels.names, object))[labels.codes]
            for labels in (self.objects, self.groups)
        ]
        shared, digests = repr((self.categories, self.crs)).encode(), []
        for start, stop in pairwise(self.offsets.tolist()):
            rows = slice(self.row_offsets[start], self.row_offsets[stop])
            content = b"".join(column[rows].tobytes() for column in (self.positions, *names))
            digests.append(blake2b(shared + self.times[start:stop].tobytes() + content).digest())
        return digests

    def digest(self) -> bytes:
        """Equal for the same times, positions and names in the same order, whatever the ids.

        Unfinished matrices hold it, so it must not change for data without features.
        """
        names = self.objects.names, self.groups.names, self.categories, self.crs, *self.features
        digest = sha256(repr(names).encode())
        columns = self.offsets, self.times, self.row_offsets, self.positions
        for column in (*columns, self.objects.codes, self.groups.codes, *self.features.values()):
            digest.update(f"{column.dtype}{column.shape}".encode())
            digest.update(np.ascontiguousarray(column).view(np.uint8).data)
        return digest.digest()

    def take(self, indices: Ints) -> "Layout":
        lengths = self.offsets[indices + 1] - self.offsets[indices]
        snapshots = ranges(self.offsets[indices], lengths)
        return self.with_snapshots(snapshots, offsets_of(lengths), indices, self.times[snapshots])

    def with_snapshots(
        self, snapshots: Ints, offsets: Ints, sources: Ints, times: np.ndarray
    ) -> "Layout":
        """These snapshots at `times`, cut at `offsets` and named as the trajectories `sources`."""
        starts = self.row_offsets[snapshots]
        sizes = self.row_offsets[snapshots + 1] - starts
        return self.with_rows(
            starts if len(self.positions) == len(self.times) else ranges(starts, sizes),
            ids=self.ids[sources],
            never_seen=self.never_seen[sources],
            offsets=offsets,
            times=times,
            row_offsets=offsets_of(sizes),
        )

    def where(self, is_kept: Mask) -> "Layout":
        """Only some rows, and the snapshots that have any. Each trajectory must keep one."""
        rows = np.flatnonzero(is_kept)
        row_offsets = run_offsets(snapshots := self.snapshot_of_rows()[rows])
        snapshots = snapshots[row_offsets[:-1]]
        offsets = np.searchsorted(snapshots, self.offsets)
        return self.with_rows(
            rows, offsets=offsets, times=self.times[snapshots], row_offsets=row_offsets
        )

    def with_rows(self, rows: Ints, **changes: Any) -> "Layout":
        """These rows, which `changes` arranges into snapshots and trajectories."""
        return replace(
            self,
            positions=self.positions.take(rows, axis=0),
            objects=self.objects.take(rows),
            groups=self.groups.take(rows),
            features={name: values[rows] for name, values in self.features.items()},
            **changes,
        )

    def in_length_unit(self, unit: str | None) -> "Layout":
        factor = length_factor(self.units.length, unit)
        positions = self.positions if factor == 1 else self.positions * factor
        return replace(self, positions=positions, units=self.units._replace(length=unit))


def unique_names(ids: Any) -> Any:
    """Where an id repeats, ids become text and the repeats gain "#2", "#3" and so on."""
    names = [str(name) for name in ids]
    taken = set(names)
    if len(taken) == len(names):
        return ids
    counts: dict[str, int] = {}
    for index, name in enumerate(names):
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while f"{name}#{counts[name]}" in taken:
                counts[name] += 1
            names[index] = f"{name}#{counts[name]}"
    return np.array(names, dtype=object)


def join(parts: Sequence[Layout]) -> Layout:
    """Lay the parts end to end, in the first one's units, and match all else by name."""
    if len(spaces := dict.fromkeys(part.space for part in parts)) > 1:
        raise StckError(f"Cannot join trajectories of {' with ones of '.join(spaces)}.")
    if len({part.times.dtype.kind == "M" for part in parts}) > 1:
        raise StckError("Cannot join trajectories timed by dates with ones timed by numbers.")
    if len(systems := dict.fromkeys(part.crs or "plain coordinates" for part in parts)) > 1:
        raise StckError(f"Cannot join trajectories in {' with ones in '.join(systems)}.")
    units = _common_units(parts)
    parts = [part.in_length_unit(units.length) for part in parts]
    factors = [require_time_factor(part.time_unit, units.time or part.time_unit) for part in parts]
    categories = None
    if parts[0].categories is None:
        positions = np.concatenate([part.positions for part in parts])
    else:
        categories, codes = Labels.join([part.locations() for part in parts])
        positions = codes[:, None].astype(float)
    id_type = None if len({part.ids.dtype for part in parts}) == 1 else object
    return Layout(
        ids=np.concatenate([part.ids for part in parts], dtype=id_type),
        never_seen=np.concatenate([part.never_seen for part in parts]),
        offsets=offsets_of(np.concatenate([part.lengths for part in parts])),
        times=np.concatenate(
            [p.times if f == 1 else p.times * f for p, f in zip(parts, factors, strict=True)]
        ),
        row_offsets=offsets_of(np.concatenate([np.diff(part.row_offsets) for part in parts])),
        positions=positions,
        objects=Labels.join([part.objects for part in parts]),
        groups=Labels.join([part.groups for part in parts]),
        categories=categories,
        crs=parts[0].crs,
        units=units,
        features={
            name: np.concatenate([_feature(part, name) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.features)
        },
    )


def _common_units(parts: Sequence[Layout]) -> Units:
    """Of each kind, the first that is known."""
    lengths, times = [part.units.length for part in parts], [part.time_unit for part in parts]
    return Units(*(next(filter(None, units), None) for units in (lengths, times)))


def _feature(layout: Layout, name: str) -> Floats:
    values = layout.features.get(name)
    return np.full(len(layout.positions), np.nan) if values is None else values
