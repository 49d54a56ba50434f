"""The moments of a match that are most like a play."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stck.arrays import Ints, run_offsets
from stck.errors import StckError, listing
from stck.learners.search.finding import NoRoomError, as_query, search
from stck.learners.search.windows import recording_of
from stck.measures.base import Measure
from stck.pitch import BALL
from stck.soccer.lineups import lineup_from
from stck.soccer.plays import Candidates, Plays, TeamView, cut_plays, own_spells
from stck.soccer.thresholds import LENIENT
from stck.trajectories import Trajectories, TrajectoriesLike, concat

GROUPS = (BALL, "team", "opponents")


def find_plays(
    view: TeamView,
    play: TrajectoriesLike,
    n: int,
    mirror: bool,
    in_possession: bool,
    metric: Measure | None,
    n_jobs: int | None,
) -> Plays:
    query, tracking = as_query(play), view.tracking
    if query.dims != 2 or not set(query.groups) <= set(GROUPS):
        raise StckError(
            f"A play has x and y, and some of the groups {listing(GROUPS)}, but this one has "
            f"{query.layout.space} in {listing(query.groups)}; cut it with match.window."
        )
    groups = [
        lineup_from(tracking, view.side, group, _choice(query, group))
        for group in GROUPS[1:]
        if group in query.groups
    ]
    edges = run_offsets(tracking.periods)
    spans = own_spells(view, LENIENT) if in_possession else _spans(edges[:-1], edges[1:])
    if not len(recordings := cut_plays("hit", view, spans, groups, LENIENT)):
        raise NoRoomError(
            f"{view.team!r} never has a ball that is tracked; try in_possession=False."
            if in_possession
            else "The ball is never tracked."
        )
    if mirror:
        image = replace(query.layout, positions=query.layout.positions * [1, -1])
        query = concat([query, Trajectories(image)])
    # The step to the next frame comes on top of the frames that are missing.
    layout, hits = search(query, recordings, metric, n, LENIENT.max_gap + tracking.step, n_jobs)
    by_id = recordings.metadata["period"].set_axis(recordings.ids)
    periods = by_id[layout.ids[recording_of(layout, hits.windows[:, 0])]].to_numpy()
    # Complex numbers sort by their real part first, so one search serves all periods.
    instants = periods[:, None] + 1j * layout.times[hits.windows]
    first, last = np.searchsorted(tracking.periods + 1j * tracking.clock, instants).T
    found = cut_plays("hit", view, _spans(first, last + 1), groups, LENIENT)
    metadata = found.metadata.assign(distance=hits.distances, mirrored=hits.queries == 1)
    return Plays(found.layout, metadata, {})


def _choice(query: Trajectories, group: str) -> str:
    """How the play's group was chosen. One that does not say has all the players."""
    return str(next(iter(query.metadata.get(f"{group}_lineup", pd.Series()).dropna()), "all"))


def _spans(starts: Ints, stops: Ints) -> Candidates:
    return Candidates(starts, stops, np.full(len(starts), "window", object), {})
