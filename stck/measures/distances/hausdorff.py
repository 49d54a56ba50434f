"""The Hausdorff distance between the sets of all positions."""

import numpy as np

from stck.arrays import Floats, corners
from stck.engine.alignment import Farthest
from stck.engine.scheduling import Tile, Values
from stck.measures.base import Request, require_coordinates
from stck.measures.spatial.elementary import squared_distance
from stck.measures.transformers import Distance
from stck.measures.values import RawValues
from stck.trajectories.geography import GLOBE, arcs_of, on_sphere
from stck.trajectories.snapshots import Snapshots


class _Arcs(RawValues):
    """The longest chord has the longest arc, so the loop can work on chords."""

    def finish(self, tile: Tile, block: Floats) -> Floats:
        return arcs_of(block)


class Hausdorff(Distance):
    """The farthest that any position of one trajectory lies from all positions of the other.

    Times, objects and groups play no part. For places on Earth it is in metres over the ground.

    Attributes
    ----------
    schema_ : Schema
        The space, groups, units, map and sampling that later input is held to.
    trajectories_ : Trajectories
        The training set.

    See Also
    --------
    stck.DTW : A distance that respects the order of the positions.

    Examples
    --------
    >>> import stck
    >>> stck.distances([[[0, 0], [3, 4]]], [[[0, 0]]], stck.Hausdorff()).item()
    5.0
    """

    name = "hausdorff"

    def _fit(self, snapshots: Snapshots) -> None:
        require_coordinates(self, snapshots)

    def _keys(self, snapshots: Snapshots) -> list[Floats]:
        """No side of two bounding boxes can differ by more."""
        layout, points = snapshots.layout, require_coordinates(self, snapshots)
        points = on_sphere(points) if layout.crs == GLOBE else points
        boxes = np.hstack(corners(points - snapshots.origin, layout.row_offsets[layout.offsets]))
        return list(boxes.T[..., None])

    def _pack(self, snapshots: Snapshots, request: Request) -> Values:
        request.backend.require_cpu("Hausdorff")
        layout, points = snapshots.layout, require_coordinates(self, snapshots)
        offsets = layout.row_offsets[layout.offsets]
        points, kind = (on_sphere(points), _Arcs) if layout.crs == GLOBE else (points, RawValues)
        return kind(Farthest(squared_distance(points.shape[1]), points.T, offsets))
