"""MovingPandas' trajectories and GeoPandas' points, as a plain table."""

from typing import Any

import pandas as pd

from stck.errors import StckError
from stck.trajectories.layout import unique_names


def is_moving(data: object) -> bool:
    return hasattr(type(data), "to_point_gdf")


def from_movingpandas(collection: Any) -> Any:
    """One table of points, with the columns `trajectory` and `t`."""
    tracks = getattr(collection, "trajectories", [collection])
    if not len(tracks):
        raise StckError("There are no trajectories in the input.")
    tables = []
    for track, name in zip(tracks, unique_names([track.id for track in tracks]), strict=True):
        points = track.to_point_gdf()
        points = points.drop(columns=track.get_traj_id_col())
        tables.append(points.assign(trajectory=name, t=points.index).reset_index(drop=True))
    return pd.concat(tables, ignore_index=True)


def has_geometry(table: pd.DataFrame) -> bool:
    return hasattr(type(table), "geometry") and table.active_geometry_name is not None


def with_coordinates(table: Any) -> tuple[pd.DataFrame, Any]:
    """The points as the columns `x` and `y`, and their crs. Older such columns may be stale."""
    points = table.geometry
    if others := set(points.geom_type.dropna()) - {"Point"}:
        raise StckError(f"The geometry must be points, one for each instant, not {min(others)}s.")
    plain = pd.DataFrame(table.drop(columns=points.name))
    return plain.assign(x=points.x, y=points.y), table.crs
