"""The trajectory container, the ways to build one, and the schema that conforms later input."""

from stck.trajectories.container import Trajectories, TrajectoriesLike, as_trajectories, concat
from stck.trajectories.trajectory import Trajectory

__all__ = ["Trajectories", "TrajectoriesLike", "Trajectory", "as_trajectories", "concat"]
