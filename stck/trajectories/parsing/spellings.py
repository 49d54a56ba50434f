"""The usual names of columns, and the units that a name may end in."""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache

from stck.trajectories.units import FRAMES, METRES, PIXELS, SECONDS


def _with_ids(*names: str) -> set[str]:
    return {name + suffix for name in names for suffix in ("", "id")}


MOVERS = ("vehicle", "ship", "vessel", "animal", "individual", "device", "user", "flight")
# Each role's spellings, best first. Two columns of the same rank are an error, never a guess.
SPELLINGS = {
    "id": (
        {"trajectory"},
        {"id", "trajectoryid"} | _with_ids("traj", "track", "trip", "play", "sequence"),
        {"individuallocalidentifier", "mmsi"},
        {"taglocalidentifier"} | {f"{name}id" for name in MOVERS},
    ),
    "time": (
        {"t"},
        {"time", "timestamp", "datetime", "date", "seconds"},
        _with_ids("frame") | {"framenumber", "step", "timestep"},
    ),
    "object": ({"object"}, {"objectid"} | _with_ids("player", "agent")),
    "group": ({"group"}, {"groupid", "side"} | _with_ids("team")),
}
# Ids that are as often a heading, or a point's place in its track.
DOUBTFUL_IDS = ("track", "sequence")
# No trajectory goes on from one of these into the next.
OCCASIONS = _with_ids("game", "match", "recording", "video")
OTHER_IDS = {
    *MOVERS, *OCCASIONS, "mmsi", "icao24", "callsign", "driver", "taxi", "rider",
    "session", "scene", "scenario", "clip", "trial", "subject", "participant",
}  # fmt: skip
AXES = {
    axis: (
        {axis},
        {f"pos{axis}", f"{axis}pos", f"position{axis}", f"{axis}position", f"{axis}coord", *more},
    )
    for axis, more in (("x", ["easting"]), ("y", ["northing"]), ("z", []))
}
PREFIXES, SUFFIXES = ("", "location", "decimal", "gps", "position"), ("", "deg", "degrees", "dd")
EAST, NORTH = ("lon", "lng", "long", "longitude"), ("lat", "latitude")
LONGITUDE, LATITUDE = (
    {prefix + name + suffix for name in names for prefix in PREFIXES for suffix in SUFFIXES}
    for names in (EAST, NORTH)
)
COORDINATES = {*AXES, *LONGITUDE, *LATITUDE}
# Columns whose cells hold whole points or lines. Some names tell the order of the coordinates.
ORDERS = {
    first + mark + second: (first, second)
    for east in EAST
    for north in NORTH
    for first, second in ((east, north), (north, east))
    for mark in ("", ",", "/")
}
GEOMETRIES = (
    {"geometry", "geom", "thegeom", "wkt", "wkb", "wktgeom", "polyline", "linestring"},
    {*ORDERS, "coordinates", "coords", "position", "location", "point"},
)
# Such as "ais_pos_timestamp". Names that end in "time" may well be durations.
TIME_ENDINGS = ("timestamp", "datetime", "timestamputc", "datetimeutc")


def _units(known: Mapping[str, float], **words: str) -> dict[str, str]:
    spelt = {word: unit for unit, listed in words.items() for word in listed.split()}
    return {unit.casefold(): unit for unit in known} | spelt


LENGTH_UNITS = _units(
    METRES,
    m="metre metres meter meters",
    km="kilometres kilometers",
    cm="centimetres centimeters",
    mm="millimetres millimeters",
    ft="foot feet",
    yd="yds yard yards",
    mi="mile miles",
) | {"um": "µm", "micron": "µm", "microns": "µm", "px": PIXELS, "pixel": PIXELS, "pixels": PIXELS}
TIME_UNITS = _units(
    {unit: size for unit, size in SECONDS.items() if len(unit) < 4},
    ns="nanos nanoseconds",
    ms="msec millis millisecond milliseconds",
    s="sec secs second seconds",
    min="mins minute minutes",
    h="hr hrs hour hours",
    **{"µs": "us usec micros microseconds", FRAMES: "frame frames"},
)
LAST_WORD = re.compile(r"(.+?)(?:[ _(\[/]+|(?<=[a-z])(?=[A-Z]))([^\W\d_]+)[)\]]?")


@lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"^#|[\s_.\-()\[\]°]", "", name).casefold()


def plain(name: Hashable) -> str:
    return _plain(str(name))


def split_unit(name: Hashable, units: Mapping[str, str]) -> tuple[str, str | None]:
    """The plain name without the unit, as in "x (m)" or "time_ms", and that unit."""
    parts = LAST_WORD.fullmatch(str(name).strip())
    if parts and (word := parts[2].casefold()) in units:
        return plain(parts[1]), units[word]
    return plain(name), None


def time_unit_of(name: Hashable) -> str | None:
    if plain(name).startswith("frame") and plain(name) in SPELLINGS["time"][2]:
        return FRAMES
    is_word = len(plain(name)) > 1
    return split_unit(name, TIME_UNITS)[1] or (TIME_UNITS.get(plain(name)) if is_word else None)


def are_degrees(east: Hashable, north: Hashable) -> bool:
    return plain(east) in LONGITUDE and plain(north) in LATITUDE


def is_id_like(name: Hashable) -> bool:
    has_suffix = re.search(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$", str(name).strip()) is not None
    return has_suffix or plain(name).removesuffix("id") in OTHER_IDS


def is_unnamed(name: Hashable) -> bool:
    return str(name).startswith("Unnamed: ")
