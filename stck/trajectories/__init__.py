"""The trajectory container, the ways to build one, and the schema that conforms later input."""

from stck.trajectories.container import (
    Trajectories,
    TrajectoriesLike,
    Trajectory,
    as_trajectories,
    concat,
)

__all__ = ["Trajectories", "TrajectoriesLike", "Trajectory", "as_trajectories", "concat"]
