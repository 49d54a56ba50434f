"""The Hausdorff distance between the sets of all positions."""

from stck.engine.alignment import Farthest
from stck.engine.scheduling import Values
from stck.measures.base import Request, require_coordinates
from stck.measures.spatial.elementary import squared_distance
from stck.measures.transformers import Distance
from stck.measures.values import RawValues
from stck.trajectories.snapshots import Snapshots


class Hausdorff(Distance):
    """The farthest that any position of one trajectory lies from all positions of the other.

    Times, objects and groups play no part.

    Examples
    --------
    >>> import stck
    >>> stck.distances([[[0, 0], [3, 4]]], [[[0, 0]]], stck.Hausdorff()).item()
    5.0
    """

    def _fit(self, snapshots: Snapshots) -> None:
        require_coordinates(self, snapshots)

    def _pack(self, snapshots: Snapshots, request: Request) -> Values:
        request.backend.require_cpu("Hausdorff")
        layout, points = snapshots.layout, require_coordinates(self, snapshots).T
        offsets = layout.row_offsets[layout.offsets]
        return RawValues(Farthest(squared_distance(len(points)), points, offsets))
