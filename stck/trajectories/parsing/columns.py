"""Which column of a table plays which role."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from stck.errors import StckError, listing
from stck.trajectories.geography import is_in_degrees

Position = Hashable | Sequence[Hashable] | None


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
AXES = {
    axis: (
        {axis},
        {f"pos{axis}", f"{axis}pos", f"position{axis}", f"{axis}position", f"{axis}coord", *more},
    )
    for axis, more in (("x", ["easting"]), ("y", ["northing"]), ("z", []))
}
PREFIXES, SUFFIXES = ("", "location", "decimal", "gps", "position"), ("", "deg", "degrees", "dd")
LONGITUDE, LATITUDE = (
    {prefix + name + suffix for name in names for prefix in PREFIXES for suffix in SUFFIXES}
    for names in (("lon", "lng", "long", "longitude"), ("lat", "latitude"))
)
# Such as "ais_pos_timestamp". Names that end in "time" may well be durations.
TIME_ENDINGS = ("timestamp", "datetime", "timestamputc", "datetimeutc")
UNIT = r"(?i)[ _(\[]+([ckmuµ]?m|met(er|re)s|px|pixels?|ft|yd|yards|m?s|sec|seconds|utc)[)\]]?$"


@dataclass(frozen=True)
class Roles:
    """Column names as the table spells them. A role that no column plays is None."""

    id: Hashable | None
    time: Hashable | None
    position: tuple[Hashable, ...]
    object: Hashable | None
    group: Hashable | None
    guessed: frozenset[Hashable]  # found by a spelling that may well mean something else
    date: Hashable | None = None  # where the time column may hold only the time of day

    @property
    def is_in_degrees(self) -> bool:
        return len(self.position) > 1 and _are_degrees(*self.position[:2])


def _are_degrees(east: Hashable, north: Hashable) -> bool:
    return plain(east) in LONGITUDE and plain(north) in LATITUDE


def plain(name: Hashable) -> str:
    return re.sub(r"^#|[\s_.\-()\[\]°]", "", str(name)).casefold()


def _named(columns: Sequence[Hashable], option: str, name: Hashable) -> Hashable:
    matches = [column for column in columns if column == name]
    matches = matches or [column for column in columns if plain(column) == plain(name)]
    if len(matches) != 1:
        problem = "matches more than one of" if matches else "is not among"
        raise StckError(f"{option}={name!r} {problem} the columns {listing(columns)}.")
    return matches[0]


def usual_column(
    columns: Sequence[Hashable], option: str, ranks: Sequence[set[str]], remedy: str | None = None
) -> Hashable | None:
    for spellings in ranks:
        matches = [column for column in columns if plain(column) in spellings]
        if len(matches) > 1:
            remedy = remedy or f"choose with {option}="
            raise StckError(f"Several columns could be the {option}: {listing(matches)}; {remedy}.")
        if matches:
            return matches[0]
    return None


def _in_any_unit(
    columns: Sequence[Hashable], option: str, ranks: Sequence[set[str]]
) -> Hashable | None:
    """As `usual_column`, where "x (m)" and "x_px" come just after "x"."""
    bare = {plain(name): plain(re.sub(UNIT, "", str(name).strip())) for name in columns}
    with_units = [(rank, {name for name in bare if bare[name] in rank}) for rank in ranks]
    return usual_column(columns, option, [rank for pair in with_units for rank in pair])


def _usual_position(columns: Sequence[Hashable]) -> tuple[Hashable, ...]:
    x, y, z = (_in_any_unit(columns, "position", ranks) for ranks in AXES.values())
    if x is not None and y is not None:
        return (x, y) if z is None else (x, y, z)
    east, north = (usual_column(columns, "position", [names]) for names in (LONGITUDE, LATITUDE))
    if east is not None and north is not None:
        return east, north
    raise StckError(
        f"Found no x and y, nor longitude and latitude, among the columns {listing(columns)}; "
        "name them with position=."
    )


def find_roles(
    columns: Sequence[Hashable], /, position: Position, **given: Hashable | None
) -> Roles:
    """Match the given names to columns, and look for the usual spellings of the others."""
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise StckError(f"The column {listing(repeated)} appears twice.")
    roles: dict[str, Hashable | None] = {
        role: _named(columns, role, name) for role, name in given.items() if name is not None
    }
    guessed: set[Hashable] = set()
    if position is None:
        axes = _usual_position([column for column in columns if column not in roles.values()])
        guessed.update(axes[2:])
    else:
        listed = position if isinstance(position, list | tuple) else [position]
        axes = tuple(_named(columns, "position", name) for name in listed)
        if not axes or len(set(axes)) < len(axes):
            raise StckError(
                f"position= must name at least one column, each once, not {position!r}."
            )
        if len(axes) > 1 and _are_degrees(axes[1], axes[0]):
            axes = (axes[1], axes[0], *axes[2:])
    names = [plain(column) for column in columns]
    has_both = "date" in names and "time" in names and "t" not in names
    if has_both and plain(roles.get("time", "time")) == "time":
        roles["date"] = columns[names.index("date")]
    for role, ranks in SPELLINGS.items():
        if role not in roles:
            free = [column for column in columns if column not in (*roles.values(), *axes)]
            endings = {name for name in names if role == "time" and name.endswith(TIME_ENDINGS)}
            roles[role] = _in_any_unit(free, role, (*ranks, endings))
            if roles[role] is not None and plain(roles[role]) not in ranks[0]:
                guessed.add(roles[role])
    return Roles(position=axes, guessed=frozenset(guessed), **roles)


def axis_names(dims: int, crs: str | None = None) -> list[str]:
    """What the coordinates are called in a table that stck writes."""
    names = list("xyz"[:dims]) if dims <= 3 else [f"x{axis}" for axis in range(dims)]
    return ["longitude", "latitude", *names[2:]] if is_in_degrees(crs) else names
