"""Which players a play shows."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from stck.arrays import Ints, Mask, ranges, run_offsets
from stck.errors import StckError, listing, require_count
from stck.soccer.tracking import HOME, KEEPER, Tracking, role_of

Players = str | bool | Iterable[Any] | None


class Lineup(NamedTuple):
    """One group of a play."""

    group: str
    choice: str  # as a play's metadata says it, and as `lineup_from` reads it
    is_eligible: Mask  # per player
    towards: int = 0  # if not 0, only the `size` players farthest in this direction of x
    size: int = 0

    def pick(self, tracking: Tracking, rows: Ints, snapshots: Ints) -> tuple[Ints, Ints]:
        """Those of the rows, each with its snapshot, that belong to the group."""
        is_eligible = self.is_eligible[tracking.players[rows]]
        rows, snapshots = rows[is_eligible], snapshots[is_eligible]
        if not self.towards or not len(rows):
            return rows, snapshots
        # Whole micrometres give one quick sort, and ties that rounding cannot break.
        x = np.rint(np.clip(-self.towards * tracking.positions[rows, 0], -500, 500) * 1e6)
        order = np.argsort(snapshots * 2**31 + x.astype(np.int64), kind="stable")
        chosen = order[ranges(0, np.diff(run_offsets(snapshots))) < self.size]
        return rows[chosen], snapshots[chosen]


def lineups(
    tracking: Tracking, side: int, players: Players, opponents: Players, n_players: int = 4
) -> list[Lineup]:
    n_players = require_count("n_players", n_players)
    choices = [("team", "players", side, players), ("opponents", "opponents", 1 - side, opponents)]
    return [
        _lineup(tracking, *choice, n_players)
        for choice in choices
        if choice[-1] is not None and choice[-1] is not False
    ]


def _lineup(tracking: Tracking, group: str, name: str, side: int, choice: Any, size: int) -> Lineup:
    ids, sides, roles = tracking.roster
    is_own, forwards = sides == side, 1 if side == HOME else -1
    words = choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    words = ["all"] if choice is True else [str(word) for word in words]
    if words == ["all"]:
        return Lineup(group, "all", is_own)
    if words in (["deepest"], ["highest"]):
        towards = forwards if words == ["highest"] else -forwards
        return Lineup(group, f"{size} {words[0]}", is_own & (roles != KEEPER), towards, size)
    is_eligible = np.zeros(len(ids), bool)
    for word in words or [""]:
        is_named = is_own & (ids == word)
        if not is_named.any() and (role := role_of(word)):
            is_named = is_own & (roles == role)
        if not is_named.any():
            known = sorted(set(roles[is_own]) - {""})
            raise StckError(
                f"{name} must be 'all', 'deepest', 'highest', roles ({listing(known) or 'none'}) "
                f"or ids ({listing(ids[is_own])}), not {word!r}."
            )
        is_eligible |= is_named
    return Lineup(group, ",".join(words), is_eligible)


def lineup_from(tracking: Tracking, side: int, group: str, choice: str) -> Lineup:
    """The group of the team on `side`, or of its opponents, chosen as it was for another play."""
    ranked = re.fullmatch(r"(\d+) (deepest|highest)", choice)
    words, size = ([ranked[2]], int(ranked[1])) if ranked else (choice.split(","), 0)
    side = side if group == "team" else 1 - side
    return _lineup(tracking, group, f"The play's {group}_lineup", side, words, size)
