"""From spans of frames to trajectories that attack from left to right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from stck.arrays import Ints, Mask, offsets_of, owners, ranges
from stck.pitch import BALL
from stck.soccer.clock import JITTER
from stck.soccer.lineups import Lineup
from stck.soccer.spells import find_spells
from stck.soccer.thresholds import Thresholds
from stck.soccer.tracking import HOME, Tracking
from stck.trajectories import Trajectories
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.match_clock import as_clock, play_times
from stck.trajectories.parsing.rows import Rows, assemble
from stck.trajectories.units import Units


class TeamView(NamedTuple):
    """One team in one match."""

    tracking: Tracking
    side: int
    match: str
    team: str
    id: str


class Candidates(NamedTuple):
    starts: Ints  # frames
    stops: Ints
    end_reasons: np.ndarray
    dropped: dict[str, int]

    def without(self, reason: str, is_dropped: Mask) -> "Candidates":
        starts, stops, end_reasons = (column[~is_dropped] for column in self[:3])
        return Candidates(
            starts, stops, end_reasons, self.dropped | {reason: int(is_dropped.sum())}
        )


class Plays(Trajectories):
    """Trajectories that were cut from a match, with a count of those left out.

    They have everything that `stck.Trajectories` has. Their `metadata` says when each play began on
    the match clock, and why it ended.

    Attributes
    ----------
    dropped : dict
        For each reason, the number of candidates that were left out for it.

    See Also
    --------
    stck.soccer.possessions : One of the functions that return them.
    stck.soccer.Thresholds : The limits that decide what is left out.

    Examples
    --------
    The home keeper plays the ball up the pitch, at 10 m/s:

    >>> import pandas as pd
    >>> from stck import soccer
    >>> rows = [(t, "ball", "ball", 10 * t - 45) for t in range(10)]
    >>> rows += [(t, 1, team, x) for t in range(10) for team, x in [("home", -45), ("away", 50)]]
    >>> table = pd.DataFrame(rows, columns=["t", "object", "team", "x"])
    >>> match = soccer.Match.from_frame(table.assign(y=0, possession="home", in_play=True))
    >>> plays = soccer.possessions(match, "home", min_duration=20)
    >>> len(plays), plays.describe_dropped()
    (0, 'dropped 1 too short')
    """

    def __init__(self, layout: Layout, metadata: pd.DataFrame, dropped: dict[str, int]) -> None:
        """:meta private:"""
        super().__init__(layout, metadata)
        self.dropped = dropped

    def describe_dropped(self) -> str:
        """Say in words how many candidates were left out, and why.

        Returns
        -------
        str
            Text such as "dropped 3 too short, 5 never in the zone".
        """
        counts = [f"{count:,} {reason}" for reason, count in self.dropped.items() if count]
        return "dropped " + (", ".join(counts) or "none")

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; {self.describe_dropped()}>"


def own_spells(view: TeamView, thresholds: Thresholds) -> Candidates:
    starts, stops, sides, reasons = find_spells(view.tracking, thresholds)
    is_own = sides == view.side
    return Candidates(starts[is_own], stops[is_own], reasons[is_own], {})


def cut_plays(
    kind: str,
    view: TeamView,
    candidates: Candidates,
    groups: Sequence[Lineup],
    thresholds: Thresholds,
) -> Plays:
    tracking, clock = view.tracking, view.tracking.clock
    seen, n_seen = np.flatnonzero(tracking.has_ball), offsets_of(tracking.has_ball)
    starts, stops = candidates.starts, candidates.stops
    spans, sizes = clock[stops - 1] - clock[starts], n_seen[stops] - n_seen[starts]
    coverage = np.minimum(sizes / (np.rint(spans / (tracking.step or 1)) + 1), 1)
    # The ball may be missing at either end, and then what is left must be long enough.
    first, last = (np.append(clock[seen], 0)[i] for i in (n_seen[starts], n_seen[stops] - 1))
    is_short = spans < thresholds.min_duration - JITTER
    is_hidden = (coverage < thresholds.min_ball_coverage) | (sizes == 0)
    is_hidden |= last - first < thresholds.min_duration - JITTER
    kept = candidates.without("too short", is_short)
    kept = kept.without("with too little of the ball", is_hidden[~is_short])
    sizes, coverage, first, last = (
        c[~(is_short | is_hidden)] for c in (sizes, coverage, first, last)
    )

    periods = tracking.periods[kept.starts]
    ids = [f"{view.id}/{p}/{as_clock(t, 2)}" for p, t in zip(periods, first, strict=True)]
    metadata = pd.DataFrame(
        {
            "match": pd.array([view.match] * len(ids), "str"),
            "team": view.team,
            "kind": kind,
            "period": periods,
            **play_times(first, last),
            "end_reason": pd.array(kept.end_reasons, "str"),
            "ball_coverage": coverage,
            **{f"{group.group}_lineup": group.choice for group in groups},
            "pitch_length": tracking.size[0],
            "pitch_width": tracking.size[1],
        }
    )
    frames = seen[ranges(n_seen[kept.starts], sizes)]
    layout = _layout(view, frames, owners(sizes), np.array(ids, object), groups)
    return Plays(layout, metadata, kept.dropped)


def _layout(
    view: TeamView, frames: Ints, plays: Ints, ids: np.ndarray, groups: Sequence[Lineup]
) -> Layout:
    tracking = view.tracking
    rows, sizes = tracking.rows_of(frames)
    picked = [group.pick(tracking, rows, owners(sizes)) for group in groups]
    snapshots = np.concatenate([np.arange(len(frames)), *(part for _, part in picked)])
    players = np.concatenate([np.zeros(0, np.int64), *(tracking.players[r] for r, _ in picked)])
    is_used = np.bincount(players, minlength=len(tracking.roster.ids)) > 0
    used, codes = np.flatnonzero(is_used), np.cumsum(is_used)[players] - 1
    positions = [tracking.ball[frames], *(tracking.positions.take(r, axis=0) for r, _ in picked)]
    table = Rows(
        tracks=plays[snapshots],
        times=tracking.clock[frames][snapshots],
        positions=np.concatenate(positions) * (1 if view.side == HOME else -1),
        objects=Labels.sorted(
            [BALL, *tracking.roster.ids[used]], np.append(np.zeros(len(frames), int), codes + 1)
        ),
        groups=Labels.sorted(
            [BALL, *(group.group for group in groups)],
            owners(np.array([len(part) for part in positions])),
        ),
    )
    # In order by snapshot and name, the rows need no slower sort.
    order = np.argsort(snapshots * len(table.objects.names) + table.objects.codes, kind="stable")
    return assemble(table.take(order), ids, units=Units("m", "s"))
