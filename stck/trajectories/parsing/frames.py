"""Any library's table, as one of pandas."""

from typing import Any

import narwhals as nw
import pandas as pd

from stck.errors import StckError
from stck.trajectories.layout import unique_names

# Past this, a float cannot hold every whole number.
MAX_EXACT = 2**53


def is_frame(data: object) -> bool:
    is_table = isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)
    return is_table or isinstance(data, pd.DataFrame) or _is_moving(data)


def _is_moving(data: object) -> bool:
    return hasattr(type(data), "to_point_gdf")


def to_pandas(frame: Any) -> pd.DataFrame:
    """Named levels of the index become columns."""
    if _is_moving(frame):
        return _from_movingpandas(frame)
    if not isinstance(frame, pd.DataFrame):
        if not is_frame(frame):
            raise StckError(
                f"Expected a pandas, Polars or Arrow frame, not {type(frame).__name__}."
            )
        frame = nw.from_native(frame)
        frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        frame = from_arrow(frame.to_arrow())
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def from_arrow(source: Any) -> pd.DataFrame:
    """pandas would round long ids into floats wherever their column has a gap."""
    # Each column arrives in one piece, which pandas can then use without a copy.
    table: pd.DataFrame = source.to_pandas(split_blocks=True)
    for name, column in zip(source.column_names, source.columns, strict=True):
        has_gaps = column.null_count and str(column.type) in ("int64", "uint64") and name in table
        if has_gaps and is_rounded(table[name]):
            table[name] = pd.arrays.ArrowExtensionArray(column)
    return table


def is_rounded(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column.abs() >= MAX_EXACT).any())


def _from_movingpandas(collection: Any) -> pd.DataFrame:
    """One table of points, with the columns `trajectory` and `t`."""
    tracks = getattr(collection, "trajectories", [collection])
    if not len(tracks):
        raise StckError("There are no trajectories in the input.")
    tables = []
    for track, name in zip(tracks, unique_names([track.id for track in tracks]), strict=True):
        points = track.to_point_gdf().drop(columns=track.get_traj_id_col())
        # MovingPandas keeps the times on the local clock, and their zone apart.
        times = points.index.tz_localize(track.df_orig_tz, ambiguous="NaT", nonexistent="NaT")
        if times.hasnans:
            raise StckError(
                f"Trajectory {str(name)!r} has times in the hour when the clocks change, which "
                "MovingPandas does not keep apart; pass the points, or give it times in UTC."
            )
        times = times if times.tz is None else times.tz_convert("UTC")
        tables.append(points.assign(trajectory=name, t=times).reset_index(drop=True))
    return pd.concat(tables, ignore_index=True)
