"""One column that holds whole points or lines: shapes, WKT, WKB, or lists of coordinates."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints
from stck.errors import StckError
from stck.extras import import_extra
from stck.trajectories.geography import DEGREES, read_crs
from stck.trajectories.parsing.columns import Roles, usual_geometry
from stck.trajectories.parsing.positions import system_of
from stck.trajectories.parsing.spellings import are_degrees

WKT = re.compile(r"(?i)\s*(?:SRID=(\d+);)?(MULTI)?(POINT|LINESTRING|POLYGON) *[ZM]* *(\(|EMPTY)")
HEX_WKB = re.compile(r"(?i)0[01][0-9A-F]{40,}")
LISTS = re.compile(r"\s*[\[(]\s*(\]\s*$|[\[(]\s*-?\d)")
PAIR = r"^\s*[\[(]?\s*({0})\s*[,; ]\s*({0})\s*[\])]?\s*$".format(r"[-+]?\d+\.?\d*(?:[eE]-?\d+)?")
UNNEST = "give each point a row of its own, as pandas.json_normalize does"
# Shapely's numbers for no shape and a point; and for lines, which several points also make.
POINTS, LINES = (-1, 0), (1, 2, 4, 5)
# GeoParquet's name for longitude and latitude, and the one for those with a height.
ALSO_DEGREES = ("OGC:CRS84", "EPSG:4979")


class Vertices(NamedTuple):
    """A point is one row, with NaN if it is missing. A line is any number of rows."""

    positions: Floats
    sizes: Ints | None  # of the lines; None for points
    crs: str | None = None


def read_vertices(table: pd.DataFrame, roles: Roles, crs: str | None) -> Vertices | None:
    """None if the column holds something else, such as categories."""
    column = table[roles.position[0]]
    if len(roles.position) > 1 or column.dtype.kind not in "OU" or column.dtype.name == "category":
        return None
    try:
        found = _read(column, roles)
    except (StckError, MemoryError):
        raise
    except Exception as error:  # of Shapely, JSON or NumPy
        raise StckError(f"Column {column.name!r} holds a damaged point or line: {error}") from None
    if found is None:
        return None
    positions = found.positions
    if roles.order and are_degrees(roles.order[1], roles.order[0]):
        positions[:, :2] = positions[:, 1::-1].copy()
    return found._replace(crs=system_of(positions, roles, crs, found.crs))


def _read(column: pd.Series, roles: Roles) -> Vertices | None:
    if column.dtype.name == "geometry":
        return _of_shapes(np.asarray(column.array), getattr(column.array, "crs", None))
    first = next(iter(column.head(1000).dropna()), None)
    if first is None:
        first = next(iter(column.dropna()), None)
    text = first if isinstance(first, str) else ""
    if hasattr(first, "geom_type"):
        return _of_shapes(_cells(column), None)
    if wkt := WKT.match(text):
        cells = _cells(column.str.replace(r"^\s*SRID=\d+;", "", regex=True))
        return _of_shapes(_shapely().from_wkt(cells), wkt[1] and int(wkt[1]))
    if HEX_WKB.fullmatch(text) or (isinstance(first, bytes) and HEX_WKB.fullmatch(first.hex())):
        shapes = _shapely().from_wkb(_cells(column))
        return _of_shapes(shapes, max(int(_shapely().get_srid(shapes).max()), 0) or None)
    if LISTS.match(text):
        brackets = str.maketrans("()", "[]")
        return _of_lists([cell and json.loads(cell.translate(brackets)) for cell in _cells(column)])
    if isinstance(first, list | np.ndarray):
        if len(first) and isinstance(first[0], dict):
            raise StckError(f"Column {column.name!r} holds lists of records; {UNNEST}.")
        if not len(first) or np.ndim(first[0]):
            return _of_lists(_cells(column))
        column = column.map(lambda pair: ",".join(map(str, pair)), na_action="ignore")
    # Whole numbers, such as "3,4", name the cells of a grid.
    elif not (re.match(PAIR, text) and (roles.order or "." in text)):
        return None
    return _of_pairs(column, roles)


def _cells(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), np.array(None), column.to_numpy(object))


def _shapely() -> Any:
    return import_extra("shapely", "geo", "Reading geometry")


def _of_shapes(shapes: np.ndarray, crs: Any) -> Vertices:
    shapely = _shapely()
    if getattr(crs, "name", "").startswith("Undefined"):  # a GeoPackage's way to have none
        crs = None
    crs = DEGREES if (crs := read_crs(crs)) in ALSO_DEGREES else crs
    kinds = shapely.get_type_id(shapes)
    if (is_other := ~np.isin(kinds, POINTS + LINES)).any():
        kind = shapes[is_other][0].geom_type
        raise StckError(f"The geometry must be points or lines, not {kind}s.")
    positions, sizes = shapely.get_coordinates(shapes), shapely.get_num_coordinates(shapes)
    if sizes.max(initial=0) > 1:
        return Vertices(positions, sizes.astype(np.int64), crs)
    points = np.full((len(shapes), 2), np.nan)
    points[sizes == 1] = positions
    return Vertices(points, None, crs)


def _of_lists(cells: Any) -> Vertices:
    lines = [() if cell is None else cell for cell in cells]
    points = np.array([point for line in lines for point in line] or np.empty((0, 2)), float)
    if points.shape[1] != 2:
        raise ValueError(f"each vertex must be x and y, but has {points.shape[1]} numbers.")
    return Vertices(points, np.array([len(line) for line in lines], np.int64))


def _of_pairs(column: pd.Series, roles: Roles) -> Vertices:
    text = column.astype("string")
    if not roles.order:
        is_found = usual_geometry([column.name]) is not None
        raise StckError(
            f"Column {column.name!r} holds pairs such as {text.dropna().iloc[0]!r}; "
            + "rename it 'coordinates', and " * (not is_found)
            + "give their order with position=['lat', 'lon'], position=['lon', 'lat'] or "
            "position=['x', 'y']."
        )
    pairs = text.str.extract(PAIR)
    if len(unread := text[pairs[0].isna() & text.notna()]):
        raise ValueError(f"{unread.iloc[0]!r} is no pair of numbers.")
    return Vertices(np.array(pairs.astype("Float64").to_numpy(float, na_value=np.nan)), None)
