"""`read`: from a path to trajectories."""

import os
from collections.abc import Hashable
from functools import partial
from pathlib import Path

import pandas as pd

from stck.errors import StckError
from stck.io.delimited import read_delimited
from stck.trajectories import Trajectories
from stck.trajectories.columns import Position, find_roles

PARQUET_SUFFIXES = (".parquet", ".pq")


def read(
    path: str | os.PathLike[str],
    id: Hashable | None = None,
    time: Hashable | None = None,
    position: Position = None,
    object: Hashable | None = None,
    group: Hashable | None = None,
    time_format: str | None = None,
) -> Trajectories:
    """Read a CSV or Parquet file with one row per object and instant.

    The other arguments are those of `Trajectories.from_frame`. In a CSV file, ids and the names of
    objects and groups are text, exactly as typed.
    """
    file = Path(path).expanduser()
    file.stat()  # a missing file is the system's own error
    names = {"id": id, "time": time, "object": object, "group": group}
    try:
        if file.suffix.lower() in PARQUET_SUFFIXES:
            frame = _read_parquet(file)
        else:
            frame = read_delimited(
                file, partial(find_roles, position=position, **names), time_format is not None
            )
        return Trajectories.from_frame(frame, id, time, position, object, group, time_format)
    except StckError as error:
        raise StckError(f"{path}: {error}") from None


def _read_parquet(file: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(file)
    except (ValueError, OSError) as error:
        raise StckError(f"This cannot be read as Parquet: {error}") from None
