"""Longitude and latitude, and the map in metres that they are projected onto."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from stck.arrays import Floats
from stck.errors import StckError
from stck.extras import import_extra

if TYPE_CHECKING:
    from stck.trajectories.layout import Layout

DEGREES = "EPSG:4326"
MAX_CENTRE_SAMPLE = 2**20


def _pyproj() -> Any:
    return import_extra("pyproj", "geo", "Projecting longitude and latitude")


def read_crs(crs: Any) -> str | None:
    """The usual name of anything that pyproj takes."""
    if crs is None or (isinstance(crs, str) and crs.upper() == DEGREES):
        return crs and DEGREES
    try:
        return str(_pyproj().CRS.from_user_input(crs).to_string())
    except _pyproj().exceptions.CRSError:
        raise StckError(f"crs={crs!r} is not a coordinate system, such as {DEGREES!r}.") from None


@cache
def is_in_degrees(crs: str | None) -> bool:
    return crs is not None and (crs == DEGREES or _pyproj().CRS(crs).is_geographic)


def map_for(layout: "Layout") -> str | None:
    """The system to compute in: for degrees, an equal-area map about the median position."""
    if not is_in_degrees(layout.crs):
        return layout.crs
    # The median of directions, since that of longitudes fails across 180° and at the poles.
    step = len(layout.positions) // MAX_CENTRE_SAMPLE + 1
    east, north = np.radians(layout.positions[::step, :2].T)
    directions = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    x, y, z = (np.median(axis) for axis in directions)
    longitude, latitude = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    if abs(latitude) > 89:  # just off a pole, the projection loses digits
        latitude = np.copysign(90, latitude)
    return f"+proj=laea +lon_0={longitude:.6f} +lat_0={latitude:.6f} +datum=WGS84 +units=m"


@lru_cache(32)
def _transformer(source: str, target: str) -> Any:
    return _pyproj().Transformer.from_crs(source, target, always_xy=True)


def project(points: Floats, source: str | None, target: str | None) -> Floats:
    """Any coordinate after the first two, such as a height, stays as it is."""
    if source is None or target is None or source == target or not len(points):
        return points
    x, y = _transformer(source, target).transform(*(axis.copy() for axis in points.T[:2]))
    projected = np.column_stack([x, y, points[:, 2:]])
    if np.isinf(projected).any():
        place = ", ".join(f"{value:g}" for value in points[np.isinf(projected).any(axis=1)][0])
        raise StckError(f"The position ({place}) is too far from the rest to share their map.")
    return projected


def on_map(layout: "Layout", target: str | None) -> "Layout":
    if layout.crs == target:
        return layout
    if layout.crs is None or target is None:
        raise StckError(
            "Trajectories in longitude and latitude, or with a crs, cannot be compared with plain "
            "coordinates; say what those are with crs=."
        )
    return replace(layout, positions=project(layout.positions, layout.crs, target), crs=target)
