"""A match's frames as arrays, whatever their source."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, Mask, offsets_of, ranges, run_offsets
from stck.errors import StckError

HOME, AWAY, NOBODY = 0, 1, -1
# Second Spectrum puts a ball that it cannot see ten metres under the centre spot.
UNDERGROUND = -1.0
KEEPER, NO_ROLE = "goalkeeper", ""
# In this order, since a defensive midfielder is no defender and a wing back no winger.
ROLES = {
    NO_ROLE: r"^(|none|nan|unknown|unk|sub|substitute)$",
    KEEPER: r"keeper|goalie|^gk?$",
    "midfielder": r"midfield|wing(er)?$|^(m|mf|mid|[lrc]?[dac]?m|[lr]w)$",
    "defender": r"back|^defen[dcs]e|^(d|df|def|[lr]?[cw]?b)$",
    "forward": r"forward|striker|^attack|^(f|fw|fwd|att|st|[lrc]f)$",
}


def role_of(position: object) -> str:
    """One of `ROLES` for a position in its usual spellings; any other text stays a role itself."""
    text = str(position).strip().casefold()
    return next((role for role, spellings in ROLES.items() if re.search(spellings, text)), text)


class Roster(NamedTuple):
    """One entry per player. Two teams may use the same ids."""

    ids: np.ndarray
    sides: Ints
    roles: np.ndarray


@dataclass(frozen=True, eq=False)
class Tracking:
    """Positions are metres from the centre spot. Rows are the players' positions."""

    size: Floats  # the pitch's length and width
    roster: Roster
    periods: Ints  # per frame
    clock: Floats
    ball: Floats  # NaN where it is not tracked
    owners: Ints
    is_dead: Mask | None  # None if the feed does not say
    frames: Ints  # per row
    players: Ints
    positions: Floats

    @cached_property
    def has_ball(self) -> Mask:
        return np.asarray(np.isfinite(self.ball).all(axis=1))

    @cached_property
    def row_offsets(self) -> Ints:
        return offsets_of(np.bincount(self.frames, minlength=len(self.clock)))

    @cached_property
    def sides(self) -> Ints:
        return self.roster.sides[self.players]

    @cached_property
    def step(self) -> float:
        """The usual time from one frame to the next."""
        steps = np.diff(self.clock)[np.diff(self.periods) == 0]
        return float(np.median(steps)) if len(steps) else 0.0

    def has_role(self, role: str) -> Mask:
        """Per row."""
        return np.asarray((self.roster.roles == role)[self.players])

    def rows_of(self, frames: Ints) -> tuple[Ints, Ints]:
        """The frames' rows, and how many each frame has."""
        starts = self.row_offsets[frames]
        sizes = self.row_offsets[frames + 1] - starts
        return ranges(starts, sizes), sizes

    def squared_gaps_to_ball(self, rows: Ints | slice) -> Floats:
        (x, y), frames = self.positions[rows].T, self.frames[rows]
        return np.square(x - self.ball[:, 0][frames]) + np.square(y - self.ball[:, 1][frames])

    def rotated(self, is_rotated: Mask) -> "Tracking":
        """Turn some frames by 180°. Flipping x alone would swap the wings."""
        signs = np.where(is_rotated, -1.0, 1.0)
        positions = self.positions * signs[self.frames][:, None]
        return replace(self, ball=self.ball * signs[:, None], positions=positions)


def in_order(raw: Tracking) -> Tracking:
    """Put frames and rows in order, count repeated ones once, and drop rows without a position."""
    order = np.lexsort((raw.clock, raw.periods))
    edges = run_offsets(raw.periods[order], raw.clock[order])
    kept, numbers = order[edges[:-1]], np.empty(len(order), np.int64)
    numbers[order] = np.repeat(np.arange(len(kept)), np.diff(edges))

    x, y = raw.positions.T
    rows = np.flatnonzero(np.isfinite(x + y) & (raw.roster.sides[raw.players] != NOBODY))
    keys = numbers[raw.frames[rows]] * len(raw.roster.ids) + raw.players[rows]
    by_key = np.argsort(keys, kind="stable")
    rows, firsts = rows[by_key], run_offsets(keys[by_key])[:-1]
    if not len(rows):
        raise StckError("The match has no position of a player of either team.")
    if len(firsts) < len(rows):
        _refuse_clashes(raw, rows, len(firsts), keys[by_key])
        rows = rows[firsts]
    return replace(
        raw,
        periods=raw.periods[kept],
        clock=raw.clock[kept],
        ball=raw.ball[kept],
        owners=raw.owners[kept],
        is_dead=None if raw.is_dead is None else raw.is_dead[kept],
        frames=numbers[raw.frames[rows]],
        players=raw.players[rows],
        positions=raw.positions.take(rows, axis=0),
    )


def _refuse_clashes(raw: Tracking, rows: Ints, n_distinct: int, keys: Ints) -> None:
    """A feed may repeat a timestamp now and then, but not as a rule."""
    has_moved = np.diff(raw.positions[rows], axis=0).any(axis=1)
    clashes = pd.unique(keys[1:][has_moved & (np.diff(keys) == 0)])
    if len(clashes) > 0.1 * n_distinct:
        player = raw.roster.ids[clashes[0] % len(raw.roster.ids)]
        raise StckError(
            f"{len(clashes):,} times a player is in two places at one time, first {player!r}; "
            "give one match at a time, with its periods and with times that tell its frames apart."
        )
