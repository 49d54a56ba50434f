"""Spatial kernels for a finite set of locations: categories, or the cells of a grid.

A snapshot lists only the locations that it occupies, as pairs of fields (location, value), so cost
and memory follow the size of a group and not the number of locations.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, owners, ranges
from stck.engine.simd import Formula, Function, inline, where, zero_like
from stck.errors import StckError, is_auto, require_count
from stck.measures.spatial.base import Description, SpatialKernel
from stck.trajectories.layout import Layout
from stck.trajectories.snapshots import Members, Snapshots

UNUSED = -1.0  # the location of a slot that is left over; its value is 0
# Loops over these numbers of slots are unrolled, so a group's slots are rounded up to one of them.
UNROLLED = (1, 2, 4, 6, 8, 12, 16)


def _number_locations(kernel: SpatialKernel, layout: Layout) -> Ints:
    """Number each row's location, from 0 up without gaps."""
    numbers = np.zeros(len(layout.positions), np.int64)
    for axis in layout.positions.T:
        codes, values = pd.factorize(axis + 0.0, sort=True)  # adding 0.0 turns -0.0 into 0.0
        numbers, _ = pd.factorize(numbers * len(values) + codes, sort=True)
    if 2 * numbers.max() >= len(numbers) and (layout.positions % 1).any():
        raise StckError(
            f"{kernel!r} needs a finite set of locations, but these coordinates are continuous; "
            "name a column of categories with position=, or round them to whole-numbered cells."
        )
    return numbers


def _occupied(members: Members) -> tuple[Floats, Floats]:
    """Each snapshot's occupied locations and their counts, as two (slots, snapshots) arrays."""
    locations = members.positions[:, 0].astype(np.int64)
    n_locations = locations.max() + 1
    keys, counts = np.unique(
        owners(np.diff(members.offsets)) * n_locations + locations, return_counts=True
    )
    snapshots = keys // n_locations
    n_occupied = np.bincount(snapshots)
    slots = ranges(0, n_occupied)
    most = n_occupied.max()
    shape = (next((size for size in UNROLLED if size >= most), most), len(n_occupied))
    slot_locations, slot_counts = np.full(shape, UNUSED), np.zeros(shape)
    slot_locations[slots, snapshots], slot_counts[slots, snapshots] = keys % n_locations, counts
    return slot_locations, slot_counts


@inline
def _value_at(location: Any, a: Any, n_slots: int) -> Any:
    """As a rule `a` is the same in all lanes, so its slots are cheap to read over and over."""
    value = zero_like(location)
    for slot in range(n_slots):
        value = where(a[slot] == location, a[n_slots + slot], value)
    return value


def _multinomial(a: Any, b: Any) -> Any:
    n_slots, total = len(a) >> 1, zero_like(b[0])
    for slot in range(n_slots):
        total += b[n_slots + slot] * _value_at(b[slot], a, n_slots)
    return total, 0.0


def _counts(a: Any, b: Any) -> Any:
    """The last two fields are the numbers of occupied locations and of all locations."""
    n_slots = (len(a) >> 1) - 1
    occupied, n_locations = 2 * n_slots, a[2 * n_slots + 1]
    # Start as if no location were shared, then give back what each shared one was charged.
    agreeing = n_locations - a[occupied] - b[occupied]
    for slot in range(n_slots):
        count = _value_at(b[slot], a, n_slots)
        agreeing += min(count, 1.0) * where(count == b[n_slots + slot], 2.0, 1.0)
    return agreeing * (1 / n_locations), 0.0


def _formula(function: Function, fields: Floats) -> Formula:
    width = len(fields) if len(fields) <= 2 * UNROLLED[-1] + 2 else None
    return Formula(function, width, needs_double=True)


class _FiniteKernel(SpatialKernel):
    positive_semidefinite = shift_invariant = True
    describes_alone = False  # locations are numbered among those that occur

    def split(self, snapshots: Snapshots) -> Iterable[Members]:
        numbers = _number_locations(self, snapshots.layout)
        self._check_locations(int(numbers.max()) + 1)
        layout = replace(snapshots.layout, positions=numbers[:, None].astype(np.float64))
        return super().split(replace(snapshots, layout=layout))

    def _check_locations(self, n_used: int) -> None:
        pass


class Multinomial(_FiniteKernel):
    """The overlap of each group's shares of the locations, averaged over the groups.

    A group's term is the sum over locations of ``sqrt(p q)``, where p and q are the shares of its
    members that are there in the two snapshots [1]_. Positions must be categories, or the cells of
    a grid.

    See Also
    --------
    stck.spatial.Counts : The alternative for a few locations.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.4.

    Examples
    --------
    >>> import stck
    >>> a, b = [[[0], [1]]], [[[0], [2]]]  # one frame of two objects, in numbered cells
    >>> kernel = stck.STCK(stck.spatial.Multinomial())
    >>> print(stck.gram([a, b], kernel=kernel)[0, 1].round(2))
    0.5
    """

    def describe(self, members: Members, snapshots: Snapshots) -> Description:
        locations, counts = _occupied(members)
        fields = np.vstack([locations, np.sqrt(counts / counts.sum(axis=0))])
        return Description(_formula(_multinomial, fields), fields)


class Counts(_FiniteKernel):
    """The share of locations at which a group has equally many members in both snapshots.

    It is averaged over the groups [1]_. Positions must be categories, or the cells of a grid.
    Locations that are empty in both snapshots agree, so with many locations all values are near 1.

    Parameters
    ----------
    n_locations : int or "auto", default="auto"
        The number of possible locations. "auto" counts the categories, or the distinct positions
        seen at fit.

    Attributes
    ----------
    n_locations_ : int
        The number in use.

    See Also
    --------
    stck.spatial.Multinomial : The alternative for many locations.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.4.

    Examples
    --------
    >>> import stck
    >>> a, b = [[[0], [1]]], [[[0], [2]]]  # one frame of two objects, in numbered cells
    >>> kernel = stck.STCK(stck.spatial.Counts(n_locations=10))
    >>> print(stck.gram([a, b], kernel=kernel)[0, 1].round(2))
    0.8
    """

    _stored = ("n_locations_",)

    def __init__(self, n_locations: int | str = "auto") -> None:
        self.n_locations = n_locations

    def fit(self, snapshots: Snapshots) -> Self:
        layout = snapshots.layout
        if not is_auto(self.n_locations):
            self.n_locations_ = require_count("n_locations", self.n_locations)
        elif layout.categories is not None:
            self.n_locations_ = len(layout.categories)
        else:
            self.n_locations_ = int(_number_locations(self, layout).max()) + 1
        return self

    def _check_locations(self, n_used: int) -> None:
        if n_used > self.n_locations_:
            raise StckError(
                f"These trajectories visit {n_used} locations, but Counts was fitted for "
                f"{self.n_locations_}; give the number of possible locations with n_locations=."
            )

    def describe(self, members: Members, snapshots: Snapshots) -> Description:
        locations, counts = _occupied(members)
        n_occupied = np.count_nonzero(counts, axis=0)
        fields = np.vstack(
            [locations, counts, n_occupied, np.full(len(n_occupied), self.n_locations_)]
        )
        return Description(_formula(_counts, fields), fields)
