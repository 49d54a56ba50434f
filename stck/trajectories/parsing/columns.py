"""Which column of a table plays which role."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stck.errors import StckError, listing
from stck.trajectories.geography import is_in_degrees
from stck.trajectories.parsing.request import Names, Request
from stck.trajectories.parsing.spellings import (
    AXES,
    COORDINATES,
    GEOMETRIES,
    LATITUDE,
    LENGTH_UNITS,
    LONGITUDE,
    ORDERS,
    SPELLINGS,
    TIME_ENDINGS,
    TIME_UNITS,
    are_degrees,
    plain,
    split_unit,
)

Columns = tuple[Hashable, ...]
MARKS = "_ ."  # between an object's name and an axis
UNITS = {"position": LENGTH_UNITS, "time": TIME_UNITS | {"utc": "utc"}}


@dataclass(frozen=True)
class Roles:
    """Column names as the table spells them. A role that no column plays is empty or None."""

    position: Columns
    id: Columns = ()
    time: Columns = ()
    object: Hashable | None = None
    group: Hashable | None = None
    features: Columns = ()
    guessed: frozenset[Hashable] = frozenset()  # by a spelling that may well mean something else
    date: Hashable | None = None  # where the time column may hold only the time of day
    order: Columns = ()  # the names of the coordinates that one column holds together
    wide: Mapping[str, Columns] = field(default_factory=dict)  # each object's own coordinates

    @property
    def is_in_degrees(self) -> bool:
        axes = self.order or self.position
        return len(axes) > 1 and (are_degrees(*axes[:2]) or are_degrees(axes[1], axes[0]))

    @property
    def labels(self) -> Columns:
        """The columns that hold names."""
        return (*self.id, *(name for name in (self.object, self.group) if name is not None))

    def spare(self, columns: Iterable[Hashable]) -> list[Hashable]:
        """The columns without a role. The parts of an id or a time count too, as metadata."""
        whole = [names[0] for names in (self.id, self.time) if len(names) == 1]
        used = {*whole, self.object, self.group, *self.position, *self.features}
        return [name for name in columns if name not in used]

    @property
    def guessed_id(self) -> Hashable | None:
        return next((name for name in self.id if name in self.guessed), None)


def find_roles(columns: Sequence[Hashable], request: Request) -> Roles:
    """Match the given names to columns, and look for the usual spellings of the others."""
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise StckError(f"The column {listing(repeated)} appears twice.")
    roles: dict[str, Columns] = {
        role: _all_named(columns, role, names)
        for role in SPELLINGS
        if (names := getattr(request, role)) is not None
    }
    for role in ("object", "group"):
        if len(roles.get(role, ())) > 1:
            raise StckError(f"{role}= takes one column, not {listing(roles[role])}.")

    def free(*taken: Hashable) -> list[Hashable]:
        in_use = {*taken, *(name for names in roles.values() for name in names)}
        return [column for column in columns if column not in in_use]

    features = _listed(columns, request.features)
    place = _find_position(columns, free(*features), request.position)
    axes = place["position"]
    if "wide" not in place:
        features = _all_named(columns, "features", features)
    is_unsure = request.position is None and "wide" not in place and len(axes) != 2
    guessed, date = set(axes[-1:] * is_unsure), None
    names = [plain(column) for column in columns]
    has_both = "date" in names and "time" in names and "t" not in names
    if has_both and [plain(name) for name in roles.get("time", ["time"])] == ["time"]:
        date = columns[names.index("date")]
    for role, ranks in SPELLINGS.items():
        if role not in roles:
            endings = {name for name in names if role == "time" and name.endswith(TIME_ENDINGS)}
            found = _in_any_unit(free(date, *axes, *features), role, (*ranks, endings))
            roles[role] = () if found is None else (found,)
            guessed.update(name for name in roles[role] if plain(name) not in ranks[0])
    return Roles(
        id=roles["id"],
        time=roles["time"],
        object=next(iter(roles["object"]), None),
        group=next(iter(roles["group"]), None),
        features=features,
        guessed=frozenset(guessed),
        date=date,
        **place,
    )


def _listed(columns: Sequence[Hashable], names: Names) -> Columns:
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (names,)
    if isinstance(names, tuple) and names in columns:
        return (names,)
    listed = tuple(names)
    # The command line cuts a name that has a comma in it.
    return (whole,) if listed and (whole := ",".join(map(str, listed))) in columns else listed


def _all_named(columns: Sequence[Hashable], option: str, names: Names) -> Columns:
    found = tuple(named_column(columns, option, name) for name in _listed(columns, names))
    if len(set(found)) < len(found):
        raise StckError(f"{option}= must name its columns each once, not {names!r}.")
    return found


def named_column(columns: Sequence[Hashable], option: str, name: Hashable) -> Hashable:
    matches = [column for column in columns if column == name]
    matches = matches or [column for column in columns if plain(column) == plain(name)]
    if len(matches) != 1:
        problem = "matches more than one of" if matches else "is not among"
        raise StckError(f"{option}={name!r} {problem} the columns {listing(columns)}.")
    return matches[0]


def usual_column(
    columns: Sequence[Hashable], option: str, ranks: Sequence[set[str]], remedy: str | None = None
) -> Hashable | None:
    names = [plain(column) for column in columns]
    for spellings in ranks:
        matches = [column for column, name in zip(columns, names, strict=True) if name in spellings]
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
    bare = {plain(name): split_unit(name, UNITS.get(option, {}))[0] for name in columns}
    with_units = [(rank, {name for name in bare if bare[name] in rank}) for rank in ranks]
    return usual_column(columns, option, [rank for pair in with_units for rank in pair])


def _find_position(
    columns: Sequence[Hashable], free: Sequence[Hashable], position: Names
) -> dict[str, Any]:
    """The fields of `Roles` that say where the coordinates are."""
    if position is None:
        return _usual_position(free)
    if not (listed := _listed(columns, position)):
        raise StckError(f"position= must name at least one column, each once, not {position!r}.")
    names = {plain(name) for name in listed}
    if not names & {plain(column) for column in columns}:
        if all(str(name).count("*") == 1 for name in listed) and (wide := _objects(free, listed)):
            return _as_wide(wide)
        is_order = len(names) > 1 and names <= COORDINATES
        if is_order and (packed := usual_geometry(free)) is not None:
            return {"position": (packed,), "order": listed}
    axes = _all_named(columns, "position", listed)
    if len(axes) > 1 and are_degrees(axes[1], axes[0]):
        axes = (axes[1], axes[0], *axes[2:])
    return {"position": axes, "order": ORDERS.get(plain(axes[0]), ())}


def usual_geometry(columns: Sequence[Hashable]) -> Hashable | None:
    return usual_column(columns, "position", GEOMETRIES)


def _usual_position(columns: Sequence[Hashable]) -> dict[str, Any]:
    x, y, z = (_in_any_unit(columns, "position", ranks) for ranks in AXES.values())
    if x is not None and y is not None:
        return {"position": (x, y) if z is None else (x, y, z)}
    east, north = (usual_column(columns, "position", [names]) for names in (LONGITUDE, LATITUDE))
    if east is not None and north is not None:
        return {"position": (east, north)}
    if (packed := usual_geometry(columns)) is not None:
        return {"position": (packed,), "order": ORDERS.get(plain(packed), ())}
    wide = _objects(columns, ["*_x", "*_y"])
    # Other names, such as "start" or "home_1_velocity", may well be no objects.
    are_numbered = all(name.casefold() == "ball" or re.search(r"\d", name) for name in wide)
    if len(wide) > 1 and are_numbered and not any(n.startswith(prefixes_of(wide)) for n in wide):
        return _as_wide(wide)
    raise no_position(columns)


def no_position(columns: Sequence[Hashable]) -> StckError:
    is_wide = len(_objects(columns, ["*_x", "*_y"])) > 1
    return StckError(
        f"Found no x and y, nor longitude and latitude, among the columns {listing(columns)}; "
        "name them with position="
        + ", or make each pair an object with position=['*_x', '*_y']" * is_wide
        + "."
    )


def _objects(columns: Sequence[Hashable], patterns: Sequence[Hashable]) -> dict[str, Columns]:
    """For each text that can stand for the star in every pattern, the columns that it names."""
    axes = []
    for pattern in patterns:
        spelling = re.escape(str(pattern)).replace(r"\*", "(.+)").replace("_", f"[{MARKS}]")
        matches = ((re.fullmatch(spelling, str(name).strip(), re.I), name) for name in columns)
        axes.append({match[1]: name for match, name in matches if match})
    if len(axes) > 1 and are_degrees(*(str(p).replace("*", "") for p in patterns[1::-1])):
        axes[:2] = axes[1::-1]
    names = [name for name in axes[0] if all(name in axis for axis in axes)]
    return {name: tuple(axis[name] for axis in axes) for name in names}


def prefixes_of(objects: Iterable[str]) -> tuple[str, ...]:
    """How the columns of a wide table's objects begin."""
    return tuple(name + mark for name in objects for mark in MARKS)


def _as_wide(objects: dict[str, Columns]) -> dict[str, Any]:
    return {"position": tuple(name for axes in objects.values() for name in axes), "wide": objects}


def axis_names(dims: int, crs: str | None = None) -> list[str]:
    """What the coordinates are called in a table that stck writes."""
    names = list("xyz"[:dims]) if dims <= 3 else [f"x{axis}" for axis in range(dims)]
    return ["longitude", "latitude", *names[2:]] if is_in_degrees(crs) else names
