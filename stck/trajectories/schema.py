"""What a kernel learns about its input at fit, and holds all later input to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from stck.arrays import Floats
from stck.errors import StckError, listing, require_choice
from stck.limits import MAX_TERMS, require_within
from stck.trajectories.geography import (
    GLOBE,
    flat_map_for,
    in_metres,
    is_in_degrees,
    on_map,
    project,
)
from stck.trajectories.layout import NO_UNITS, Layout
from stck.trajectories.resampling import resample
from stck.trajectories.snapshots import Snapshots
from stck.trajectories.times import unit_clock
from stck.trajectories.units import Units, require_time_factor, time_factor

Sampling = Literal["auto", "frames", "time", "distance"]


@dataclass(frozen=True, eq=False)
class Schema:
    space: str
    groups: tuple[str, ...]
    origin: Floats  # the median position
    sampling: str
    length: int | None  # the number of snapshots after resampling
    crs: str | None  # the flat map or the globe that places on Earth are measured on
    units: Units = NO_UNITS

    def conform(self, layout: Layout, is_timed: bool = False) -> Snapshots:
        """Check, convert, project and resample it. With `is_timed`, its durations matter."""
        self._check(layout)
        layout = replace(on_map(layout, self.crs), groups=layout.groups.among(self.groups))
        layout = layout.in_length_unit(self.units.length)
        factor = (require_time_factor if is_timed else time_factor)(
            layout.time_unit, self.units.time
        )
        layout = layout if self.length is None else resample(layout, self.length, self.sampling)
        clock = unit_clock(layout)
        return Snapshots(
            layout, clock._replace(durations=clock.durations * (factor or 1)), self.origin
        )

    def reaching(self, layouts: Iterable[Layout]) -> "Schema":
        """This schema, or its twin on the globe if some of the layouts lie off its flat map."""
        if self.crs in (None, GLOBE):
            return self
        if all(in_metres(self._check(part), self.crs).crs == self.crs for part in layouts):
            return self
        return self.on_globe()

    def on_globe(self) -> "Schema":
        return replace(self, crs=GLOBE, origin=project(self.origin[None], self.crs, GLOBE)[0])

    def _check(self, layout: Layout) -> Layout:
        if layout.space != self.space:
            raise StckError(
                f"These trajectories have {layout.space}, "
                f"but they are compared with ones that have {self.space}."
            )
        if layout.groups.names == self.groups:
            return layout
        # Groups that all of them lack count as a likeness, which must not outweigh the others.
        is_mostly_absent = 2 * len(set(self.groups) - set(layout.groups.names)) >= len(self.groups)
        if set(used := layout.groups.in_use()) - set(self.groups) or is_mostly_absent:
            raise StckError(
                f"These trajectories have the groups {listing(used)}, but the kernel was fitted on "
                f"{listing(self.groups)}; rename the groups, or select the same ones and fit again."
            )
        return layout


def fit_schema(layout: Layout, sampling: str) -> tuple[Schema, Snapshots]:
    """Return the schema of the training trajectories, and those trajectories conformed to it."""
    require_within(
        "groups", len(layout.groups.names), MAX_TERMS, "name them by role, or check group="
    )
    if require_choice("sampling", sampling, get_args(Sampling)) == "auto":
        # Most of a GPS log stands still, so by frames it would be compared by its waits.
        sampling = "distance" if layout.is_single and is_in_degrees(layout.crs) else "frames"
    space, units, length = layout.space, Units(layout.units.length, layout.time_unit), None
    layout = in_metres(layout, flat_map_for(layout))
    if sampling != "frames":
        length = max(int(np.ceil(np.median(layout.lengths))), 2)
        layout = resample(layout, length, sampling)
    origin = np.array([np.median(axis) for axis in layout.positions.T])
    schema = Schema(space, layout.groups.names, origin, sampling, length, layout.crs, units)
    return schema, Snapshots(layout, unit_clock(layout), origin)
