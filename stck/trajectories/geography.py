"""Places on Earth, and the metres that they are measured in.

A region goes onto a flat map. A wider scene is measured in three dimensions, on the ellipsoid,
where the straight line between two places 2,000 km apart is 0.4% shorter than the way over land.
"""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from stck.arrays import Floats
from stck.errors import StckError
from stck.extras import import_extra
from stck.trajectories.layout import Layout

DEGREES, GLOBE = "EPSG:4326", "EPSG:4978"
EQUATORIAL_RADIUS, POLAR_RADIUS = 6_378_137.0, 6_356_752.314
_MEAN_RADIUS = (EQUATORIAL_RADIUS + POLAR_RADIUS) / 2
LOCAL_MAP = "+proj=laea +lon_0={:.6f} +lat_0={:.6f} +datum=WGS84 +units=m"
MAX_CENTRE_SAMPLE = 2**20
# The most that a flat map may stretch a length, and how far from its centre ours does that.
MAX_STRETCH, MAP_RADIUS = 0.005, 1_250_000.0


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


def flat_map_for(layout: Layout) -> str | None:
    """The layout's own system if that is in metres on the ground; else a map about its median."""
    if layout.crs is None or _is_true_to_scale(layout.positions, layout.crs):
        return layout.crs
    step = len(layout.positions) // MAX_CENTRE_SAMPLE + 1
    places = layout.positions[::step, :2]
    east, north = np.radians(
        places if is_in_degrees(layout.crs) else project(places, layout.crs, DEGREES)
    ).T
    # The median of directions, since that of longitudes fails across 180° and at the poles.
    directions = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    x, y, z = (np.median(axis) for axis in directions)
    longitude, latitude = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    if abs(latitude) > 89:  # just off a pole, the projection loses digits
        latitude = np.copysign(90, latitude)
    return LOCAL_MAP.format(longitude, latitude)


def _is_true_to_scale(points: Floats, crs: str) -> bool:
    """Whether a step along each axis is that many metres, at the outermost points and others."""
    if is_in_degrees(crs):
        return False
    if crs == GLOBE or not _pyproj().CRS(crs).is_projected:  # a site's own grid is on no map
        return True
    rows = np.concatenate([points[:, :2].argmin(axis=0), points[:, :2].argmax(axis=0)])
    probes = np.vstack([points[rows, :2], points[:: len(points) // 16 + 1, :2]])
    here, *ahead = (_transform(probes + step, crs, GLOBE) for step in ([0, 0], [1, 0], [0, 1]))
    with np.errstate(invalid="ignore"):
        stretches = abs(np.linalg.norm(np.array(ahead) - here, axis=2) - 1)
    return not (stretches > MAX_STRETCH).any()


def in_metres(layout: Layout, flat_map: str | None) -> Layout:
    """On the flat map if that keeps its lengths, and otherwise on the globe."""
    if layout.crs is None or flat_map is None or flat_map == GLOBE:
        return on_map(layout, flat_map)
    points = _transform(layout.positions, layout.crs, flat_map)
    if flat_map.startswith("+proj=laea +lon_0"):
        fits = np.einsum("ij,ij->i", points[:, :2], points[:, :2]).max() <= MAP_RADIUS**2
    else:
        fits = np.isfinite(points).all() and _is_true_to_scale(points, flat_map)
    return replace(layout, positions=points, crs=flat_map) if fits else on_map(layout, GLOBE)


@lru_cache(32)
def _transformer(source: str, target: str) -> Any:
    return _pyproj().Transformer.from_crs(source, target, always_xy=True)


@cache
def metres_per_unit(crs: str) -> float:
    system = None if is_in_degrees(crs) else _pyproj().CRS(crs)
    return 1.0 if system is None else float(system.axis_info[0].unit_conversion_factor)


def _transform(points: Floats, source: str, target: str) -> Floats:
    """A place that the target cannot show is infinite. A height follows the place."""
    if source == target:
        return points
    n_given, n_wanted = (3 if crs == GLOBE else 2 for crs in (source, target))
    axes = [axis.copy() for axis in points.T[:n_given]]
    if n_given < n_wanted:
        axes.append(np.zeros(len(points)))
    heights = points[:, n_given:] * (metres_per_unit(source) / metres_per_unit(target))
    return np.column_stack([*_transformer(source, target).transform(*axes)[:n_wanted], heights])


def project(points: Floats, source: str | None, target: str | None) -> Floats:
    if source is None or target is None or source == target:
        return points
    projected = _transform(points, source, target)
    if np.isinf(projected).any():
        place = ", ".join(f"{value:g}" for value in points[np.isinf(projected).any(axis=1)][0])
        raise StckError(f"The position ({place}) is too far from the rest to share their map.")
    return projected


def on_map(layout: Layout, target: str | None) -> Layout:
    if layout.crs == target:
        return layout
    if layout.crs is None or target is None:
        raise StckError(
            "Trajectories in longitude and latitude, or with a crs, cannot be compared with plain "
            "coordinates; say what those are with crs=."
        )
    return replace(layout, positions=project(layout.positions, layout.crs, target), crs=target)


def local_axes(points: Floats) -> Floats:
    """At each point of the globe, the unit vectors east, north and up."""
    up = points[:, :3] * [1, 1, (EQUATORIAL_RADIUS / POLAR_RADIUS) ** 2]
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    longitudes = np.arctan2(up[:, 1], up[:, 0])
    east = np.column_stack([-np.sin(longitudes), np.cos(longitudes), np.zeros(len(up))])
    return np.stack([east, np.cross(up, east), up], axis=1)


def on_sphere(points: Floats) -> Floats:
    """Points of the globe, moved onto the sphere whose arcs are within 0.2% of the ground's."""
    radii = [EQUATORIAL_RADIUS, EQUATORIAL_RADIUS, POLAR_RADIUS]
    return np.column_stack([points[:, :3] * (_MEAN_RADIUS / np.array(radii)), points[:, 3:]])


def arcs_of(chords: Floats) -> Floats:
    """The distances along that sphere, from the straight lines through it."""
    return 2 * _MEAN_RADIUS * np.arcsin(np.minimum(chords / (2 * _MEAN_RADIUS), 1))
