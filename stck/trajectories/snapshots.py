"""Trajectories as kernels read them: on a common map, with times in [0, 1], group by group."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, Mask, offsets_of, ranges
from stck.errors import StckWarning, require_positive
from stck.trajectories.layout import NO_UNITS, Labels, Layout, join
from stck.trajectories.times import Clock

# A fix this many median distances from the median position is a glitch, and sets no width.
WILD = 20
# Glitches are rare. If more lie that far out, most fixes are just jitter at one resting place, and
# the median distance is taken again among the others.
MAX_WILD = 0.2
# A stop is a stay within this share of the scene's "auto" sigma.
STOP_RADIUS = 0.1
# Under a width this many times the "auto" sigma, every value is 1 to six digits.
TOO_WIDE = 1000


class Members(NamedTuple):
    """One group's positions, snapshot after snapshot."""

    name: str
    is_present: Mask  # per snapshot
    offsets: Ints  # where the positions of each snapshot that has any start
    positions: Floats

    @property
    def is_lone(self) -> bool:
        """Whether the group never has more than one member."""
        return len(self.positions) == len(self.offsets) - 1


@dataclass(frozen=True, eq=False)
class Snapshots:
    layout: Layout
    clock: Clock
    origin: Floats

    @cached_property
    def groups(self) -> list[Members]:
        return list(self.split(self.layout.groups))

    def inlier_groups(self) -> list[Members]:
        return (
            self.groups
            if self.is_inlier is None
            else list(self.split(self.layout.groups, self.is_inlier))
        )

    def split(self, labels: Labels, keep: Mask | None = None) -> Iterator[Members]:
        """The members under each name of `labels`, from all rows or only the kept ones."""
        layout = self.layout
        n_snapshots = len(layout.times)
        if len(labels.names) == 1 and keep is None:
            yield Members(
                labels.names[0], np.ones(n_snapshots, bool), layout.row_offsets, layout.positions
            )
            return
        n_names = len(labels.names)
        codes = labels.codes if keep is None else np.where(keep, labels.codes, n_names)
        # Narrow codes get NumPy's radix sort.
        order = np.argsort(codes.astype(np.min_scalar_type(n_names)), kind="stable")
        edges = offsets_of(np.bincount(codes, minlength=n_names))
        snapshot_of_rows = layout.snapshot_of_rows()
        for name, start, stop in zip(labels.names, edges, edges[1:], strict=False):
            rows = order[start:stop]
            sizes = np.bincount(snapshot_of_rows[rows], minlength=n_snapshots)
            yield Members(
                name, sizes > 0, offsets_of(sizes[sizes > 0]), layout.positions.take(rows, axis=0)
            )

    def bare(self) -> "Snapshots":
        """A copy without what has been cached, to send elsewhere."""
        return Snapshots(self.layout, self.clock, self.origin)

    def take(self, indices: Ints) -> "Snapshots":
        offsets, (times, *by_track) = self.layout.offsets, self.clock
        times = times[ranges(offsets[indices], offsets[indices + 1] - offsets[indices])]
        parts: Any = (part[indices] for part in by_track)
        return Snapshots(self.layout.take(indices), Clock(times, *parts), self.origin)

    def followed_by(self, other: "Snapshots") -> "Snapshots":
        # Scaled times can be joined even if one part has dates and the other frame numbers.
        layout = join(
            [replace(part.layout, times=part.clock.times, units=NO_UNITS) for part in (self, other)]
        )
        by_track: Any = map(np.concatenate, zip(self.clock[1:], other.clock[1:], strict=True))
        return Snapshots(layout, Clock(layout.times, *by_track), self.origin)

    def centred(self) -> Floats:
        """The (rows, dims) positions, measured from the origin."""
        return np.subtract(self.layout.positions, self.origin, order="C")

    def elapsed(self) -> Floats:
        """For each snapshot, the time since its trajectory began."""
        return self.clock.times * np.repeat(self.clock.durations, self.layout.lengths)

    @cached_property
    def _from_origin(self) -> Floats:
        return np.subtract(self.layout.positions.T, self.origin[:, None], order="C")

    @cached_property
    def is_inlier(self) -> Mask | None:
        """Which rows are not wild fixes; None if there is none."""
        squares = beyond = np.square(self._from_origin).sum(axis=0)
        while len(beyond):
            limit = WILD**2 * np.median(beyond)
            beyond = beyond[beyond > limit]
            if limit > 0 and 0 < len(beyond) <= MAX_WILD * len(squares):
                return squares <= limit
        return None

    @property
    def inlier_axes(self) -> Floats:
        """The (dims, positions) that are not wild, measured from the origin."""
        return self._from_origin if self.is_inlier is None else self._from_origin[:, self.is_inlier]

    @cached_property
    def auto_sigma(self) -> float:
        """Half the root mean square distance of the inliers from their mean."""
        # If nothing moves, every width gives the same matrix.
        return float(np.sqrt(self.inlier_axes.var(axis=1).sum()) / 2) or 1.0

    def given_width(self, name: str, value: object) -> float:
        """A width that the user chose, once it is checked against the scene."""
        width = require_positive(name, value)
        if width > TOO_WIDE * self.auto_sigma and self.inlier_axes.any():
            warnings.warn(
                f"{name} is {width:g}, but the positions span only "
                f"{np.ptp(self.inlier_axes, axis=1).max():.2g}, so all trajectories will look "
                "alike; if they are longitude and latitude, say so with crs='EPSG:4326'.",
                StckWarning,
                stacklevel=2,
            )
        return width
