"""Trajectories as tables: a row for each object and instant, or a line for each trajectory."""

from collections.abc import Container, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from stck.arrays import owners, run_offsets
from stck.errors import StckError
from stck.extras import import_extra
from stck.trajectories.layout import Layout
from stck.trajectories.parsing.columns import axis_names
from stck.trajectories.parsing.rows import ONLY_GROUP, ONLY_OBJECT
from stck.trajectories.times import ends


def free_name(name: Any, taken: Container[Any]) -> Any:
    while name in taken:
        name = f"{name}_"
    return name


def table_of(columns: Iterable[tuple[Hashable, Any]]) -> pd.DataFrame:
    """A column whose name is taken gains an underscore."""
    named: dict[Hashable, Any] = {}
    for name, values in columns:
        named[free_name(name, named)] = values
    return pd.DataFrame(named)


def long_table(layout: Layout, metadata: pd.DataFrame) -> pd.DataFrame:
    tracks = layout.track_of_rows()
    columns: list[tuple[Hashable, Any]] = [
        ("trajectory", layout.ids[tracks]),
        ("t", layout.times[layout.snapshot_of_rows()]),
    ]
    for role, labels, default in (
        ("object", layout.objects, ONLY_OBJECT),
        ("group", layout.groups, ONLY_GROUP),
    ):
        if labels.names != (default,):
            columns.append((role, labels.to_pandas()))
    if layout.categories is not None:
        columns.append(("location", layout.locations().to_pandas()))
    else:
        axes = axis_names(layout.positions.shape[1], layout.crs)
        columns += zip(axes, layout.positions.T, strict=True)
    columns += layout.features.items()
    columns += [(name, values.array.take(tracks)) for name, values in metadata.items()]
    return table_of(columns)


def start_and_end(layout: Layout) -> dict[str, np.ndarray]:
    return dict(zip(("start", "end"), ends(layout), strict=True))


def require_lines(layout: Layout) -> None:
    if layout.categories is not None or layout.positions.shape[1] not in (2, 3):
        raise StckError(f"Lines need two or three coordinates, but these have {layout.space}.")


def line_table(layout: Layout, first: pd.DataFrame, metadata: pd.DataFrame) -> Any:
    """A GeoDataFrame of the columns `first`, the start and end, the metadata and the lines."""
    geopandas = import_extra("geopandas", "geo", "A table of lines")
    require_lines(layout)
    columns = dict(first.items()) | start_and_end(layout)
    table = table_of([("geometry", _lines(layout)), *columns.items(), *metadata.items()])
    table["geometry"] = table.pop("geometry")
    return geopandas.GeoDataFrame(table, geometry="geometry", crs=layout.crs)


def _lines(layout: Layout) -> np.ndarray:
    """A line for each trajectory; or if any has several objects, a set of lines for each."""
    shapely = import_extra("shapely", "geo", "A table of lines")
    if not len(layout.ids):
        return np.empty(0, object)
    tracks = layout.track_of_rows()
    order = np.lexsort((layout.objects.codes, tracks))
    offsets = run_offsets(tracks[order], layout.objects.codes[order])
    paths = owners(sizes := np.diff(offsets))
    copies = 1 + (sizes == 1)[paths]  # a line needs two points
    lines = shapely.linestrings(
        layout.positions[order.repeat(copies)], indices=paths.repeat(copies)
    )
    if len(lines) == len(layout.ids):
        return lines
    return shapely.multilinestrings(lines, indices=tracks[order][offsets[:-1]])
