"""The formats of GPS loggers and of trackers, as tables."""

import re
from itertools import takewhile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from stck.errors import StckError
from stck.io.delimited import file_start, opened
from stck.io.headers import NAME_THEM
from stck.trajectories.layout import unique_names
from stck.trajectories.parsing.request import NoTracksError, Origin

GEOLIFE_ROW = re.compile(rb"(.*,){5}\s*\d{4}-\d\d-\d\d\s*,")
MOT_ROW = re.compile(r"\s*\d+(\.0*)?\s*,\s*-?\d+(\.0*)?\s*(,\s*[-+\d.eE]+\s*){5,8},?\s*")
MOT_COLUMNS = ["t", "trajectory", "left", "top", "width", "height", "flag", "a", "b", "c"]


def read_gpx(file: Path, encoding: str | None) -> pd.DataFrame:
    """One trajectory for each track, with all its segments; failing those, for each route."""
    content = file_start(file, None).lstrip()
    if b"<!ENTITY" in content.replace(b"\0", b""):  # entities can swell a file without limit
        raise StckError("The file defines XML entities, which GPX does not use.")
    gpx = ElementTree.fromstring(content.decode(encoding) if encoding else content)
    for path, point in (("trk", "{*}trkseg/{*}trkpt"), ("rte", "{*}rtept")):
        found = [(p.findtext("{*}name", ""), p.findall(point)) for p in gpx.findall("{*}" + path)]
        if paths := [(name.strip(), points) for name, points in found if points]:
            break
    else:
        raise NoTracksError("The file has no track and no route.")
    names = unique_names([name or str(number) for number, (name, _) in enumerate(paths, 1)])
    rows = [
        (name, point.findtext("{*}time", "").strip() or None, point.get("lon"), point.get("lat"))
        for name, (_, points) in zip(names, paths, strict=True)
        for point in points
    ]
    table = pd.DataFrame(rows, columns=["trajectory", "t", "longitude", "latitude"])
    table = table.astype({"longitude": float, "latitude": float})
    return table.drop(columns="t") if table["t"].isna().all() else table


def read_geolife(file: Path) -> pd.DataFrame:
    """One trajectory, in GMT."""
    names = ["latitude", "longitude", "zero", "feet", "days", "date", "time"]
    title = takewhile(
        lambda line: not GEOLIFE_ROW.match(line), file_start(file, 4096).splitlines()[:6]
    )
    with opened(file) as stream:
        table = pd.read_csv(stream, skiprows=len(list(title)), names=names, encoding="latin-1")
    return table[["date", "time", "longitude", "latitude"]]


def is_mot(lines: list[str]) -> bool:
    return MOT_ROW.fullmatch(next((line for line in lines if line.strip()), "")) is not None


def read_mot(file: Path, encoding: str, skipped: frozenset[int], origin: Origin) -> pd.DataFrame:
    """The middle of each box's lower edge, where it stands on the ground; or else world x and y."""
    with opened(file) as stream:
        table = pd.read_csv(stream, header=None, encoding=encoding, skiprows=sorted(skipped))
    table = table.astype(float).dropna(how="all").dropna(axis=1, how="all")
    table = table.set_axis(MOT_COLUMNS[: table.shape[1]], axis=1)
    if (table["trajectory"] == -1).all():
        raise NoTracksError("These are MOTChallenge detections, without ids; run a tracker first.")
    table = origin.skip(table, table["trajectory"] == -1, "that have no identity")
    # In ground truth the seventh value is 0 for a box to ignore; in results it is a confidence.
    if table["flag"].isin([0, 1]).all() and table["flag"].any():
        table = origin.skip(table, table["flag"] == 0, "that are marked to be ignored")
    if (table[["width", "height"]] >= 0).all(axis=None):
        x, y = table["left"] + table["width"] / 2, table["top"] + table["height"]
    elif "c" in table and (table[["width", "height"]] == -1).all(axis=None):
        x, y = table["a"], table["b"]
    else:
        raise StckError(f"The columns have no header, and are not MOTChallenge's; {NAME_THEM}.")
    ids, frames = (table[name].astype(np.int64) for name in ("trajectory", "t"))
    found = pd.DataFrame({"trajectory": ids.astype(str), "frame": frames, "x": x, "y": y})
    return found.assign(**{"class": table["a"]}) if "b" in table and "c" not in table else found
