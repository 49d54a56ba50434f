"""What a kernel learns about its input at fit, and holds all later input to."""

from dataclasses import dataclass, replace

import numpy as np

from stck.arrays import Floats
from stck.errors import StckError, listing, require_choice
from stck.limits import MAX_TERMS, require_within
from stck.trajectories.geography import is_in_degrees, map_for, on_map
from stck.trajectories.layout import Layout
from stck.trajectories.resampling import resample
from stck.trajectories.snapshots import Snapshots
from stck.trajectories.times import unit_clock

SAMPLINGS = ("auto", "frames", "time", "distance")


@dataclass(frozen=True, eq=False)
class Schema:
    space: str
    groups: tuple[str, ...]
    origin: Floats  # the median position
    sampling: str
    length: int | None  # the number of snapshots after resampling
    crs: str | None  # the map that longitude and latitude are projected onto

    def conform(self, layout: Layout) -> Snapshots:
        """Check, project and resample it."""
        if layout.space != self.space:
            raise StckError(
                f"These trajectories have {layout.space}, "
                f"but they are compared with ones that have {self.space}."
            )
        if layout.groups.names != self.groups and set(layout.groups.in_use()) - set(self.groups):
            raise StckError(
                f"These trajectories have the groups {listing(layout.groups.in_use())}, but the "
                f"kernel was fitted on {listing(self.groups)}; rename the groups, or fit again."
            )
        layout = replace(on_map(layout, self.crs), groups=layout.groups.among(self.groups))
        layout = layout if self.length is None else resample(layout, self.length, self.sampling)
        return Snapshots(layout, unit_clock(layout), self.origin)


def fit_schema(layout: Layout, sampling: str) -> tuple[Schema, Snapshots]:
    """Return the schema of the training trajectories, and those trajectories conformed to it."""
    require_within(
        "groups", len(layout.groups.names), MAX_TERMS, "name them by role, or check group="
    )
    if require_choice("sampling", sampling, SAMPLINGS) == "auto":
        # Most of a GPS log stands still, so by frames it would be compared by its waits.
        sampling = "distance" if layout.is_single and is_in_degrees(layout.crs) else "frames"
    layout, length = on_map(layout, map_for(layout)), None
    if sampling != "frames":
        length = max(int(np.ceil(np.median(layout.lengths))), 2)
        layout = resample(layout, length, sampling)
    origin = np.array([np.median(axis) for axis in layout.positions.T])
    schema = Schema(layout.space, layout.groups.names, origin, sampling, length, layout.crs)
    return schema, Snapshots(layout, unit_clock(layout), origin)
