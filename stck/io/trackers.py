"""The formats of GPS loggers and of trackers, as tables."""

import re
import warnings
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stck.errors import StckError, StckWarning
from stck.extras import import_extra
from stck.io.delimited import file_start
from stck.trajectories.layout import unique_names
from stck.trajectories.parsing.columns import plain

GEOLIFE_ROW = re.compile(rb"(.*,){5}\s*\d{4}-\d\d-\d\d\s*,")
MOT_ROW = re.compile(r"\s*\d+(\.0*)?\s*,\s*-?\d+(\.0*)?\s*(,\s*[-+\d.eE]+\s*){5,8},?\s*")
MOT_COLUMNS = ["t", "trajectory", "left", "top", "width", "height", "flag", "a", "b", "c"]


def _without(table: pd.DataFrame, is_rejected: Any, why: str) -> pd.DataFrame:
    if count := int(is_rejected.sum()):
        warnings.warn(f"Skipped {count:,} rows that {why}.", StckWarning, stacklevel=5)
    return table[~is_rejected] if count else table


def read_gpx(file: Path) -> pd.DataFrame:
    """One trajectory for each track, with all its segments; failing those, for each route."""
    gpxpy = import_extra("gpxpy", "geo", "Reading GPX")
    text = file_start(file, None).decode("utf-8-sig")
    if "<!ENTITY" in text:  # an entity could pull in another file
        raise StckError("The file defines XML entities, which GPX does not use.")
    gpx = gpxpy.parse(text)
    paths = [(t.name, [p for part in t.segments for p in part.points]) for t in gpx.tracks]
    paths = [path for path in paths if path[1]] or [(r.name, r.points) for r in gpx.routes]
    names = unique_names([name or str(number) for number, (name, _) in enumerate(paths, 1)])
    rows = [
        (name, point.time, point.longitude, point.latitude)
        for name, (_, points) in zip(names, paths, strict=True)
        for point in points
    ]
    if not rows:
        raise StckError("The file has no track and no route.")
    table = pd.DataFrame(rows, columns=["trajectory", "t", "longitude", "latitude"])
    if table["t"].isna().all():
        return table.drop(columns="t")
    return table.assign(t=pd.to_datetime(table["t"], utc=True))


def read_geolife(file: Path) -> pd.DataFrame:
    """One trajectory, in GMT."""
    names = ["latitude", "longitude", "zero", "feet", "days", "date", "time"]
    title = takewhile(
        lambda line: not GEOLIFE_ROW.match(line), file_start(file, 4096).splitlines()[:6]
    )
    table = pd.read_csv(file, skiprows=len(list(title)), names=names, encoding="latin-1")
    return table[["date", "time", "longitude", "latitude"]]


def is_mot(lines: list[str]) -> bool:
    return MOT_ROW.fullmatch(next((line for line in lines if line.strip()), "")) is not None


def read_mot(file: Path, encoding: str) -> pd.DataFrame:
    """The middle of each box's lower edge, where it stands on the ground; or else world x and y."""
    table = (
        pd.read_csv(file, header=None, dtype=float, encoding=encoding)
        .dropna(how="all")
        .dropna(axis=1, how="all")
    )
    table = table.set_axis(MOT_COLUMNS[: table.shape[1]], axis=1)
    if (table["trajectory"] == -1).all():
        raise StckError("These are MOTChallenge detections, without ids; run a tracker on them.")
    # In ground truth the seventh value is 0 for a box to ignore; in results it is a confidence.
    if table["flag"].isin([0, 1]).all() and table["flag"].any():
        table = _without(table, table["flag"] == 0, "are marked to be ignored")
    if (table[["width", "height"]] >= 0).all(axis=None):
        x, y = table["left"] + table["width"] / 2, table["top"] + table["height"]
    elif "c" in table and (table[["width", "height"]] == -1).all(axis=None):
        x, y = table["a"], table["b"]
    else:
        raise StckError("This has no header, and is not MOTChallenge text; add the columns' names.")
    ids, frames = (table[name].astype(np.int64) for name in ("trajectory", "t"))
    found = pd.DataFrame({"trajectory": ids.astype(str), "t": frames, "x": x, "y": y})
    return found.assign(**{"class": table["a"]}) if "b" in table and "c" not in table else found


def without_movebank_rejects(table: pd.DataFrame) -> pd.DataFrame:
    """Movebank exports its outliers too, and the fixes of tags that were on no animal."""
    columns = {plain(name): name for name in table.columns}
    if not {"locationlong", "locationlat"} <= columns.keys():
        return table
    if "visible" in columns:
        is_hidden = table[columns["visible"]].astype(str).str.strip().str.lower() == "false"
        table = _without(table, is_hidden, "Movebank marks as outliers")
    if (animal := columns.get("individuallocalidentifier")) and table[animal].notna().any():
        is_stray = table[animal].isna() & table[columns["locationlat"]].notna()
        table = _without(table, is_stray, "belong to no animal")
    return table
