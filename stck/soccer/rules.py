"""The three kinds of play: section 4.2 of Knauf, Memmert and Brefeld, made exact."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints, Mask
from stck.errors import StckError, require_choice, require_positive
from stck.pitch import BOX_DEPTH, BOX_WIDTH
from stck.soccer.clock import JITTER
from stck.soccer.lineups import Players, lineups
from stck.soccer.match import Match
from stck.soccer.plays import Candidates, Plays, TeamView, cut_plays, own_spells
from stck.soccer.thresholds import Thresholds, read_thresholds
from stck.soccer.tracking import HOME, KEEPER

ZONE_SHARES = {"quarter": 1 / 4, "third": 1 / 3}

Rule = Callable[[TeamView, Candidates, Thresholds], Candidates]


def possessions(
    match: Match,
    team: Any,
    players: Players = "all",
    opponents: Players = False,
    *,
    n_players: int = 4,
    **thresholds: float,
) -> Plays:
    """Cut a team's possessions from a match.

    A possession runs from a win of the ball, or a restart, to a loss or a stoppage.

    Parameters
    ----------
    match : Match
        The match to cut the plays from.
    team : str
        "home", "away", or enough of a club's name. In the result the team attacks towards +x, with
        its left wing at +y.
    players : str, list or None, default="all"
        Who is in the group "team": "all"; the "deepest" or "highest" outfield players of each
        frame; roles, such as "defender"; or ids. None means nobody.
    opponents : bool, str, list or None, default=False
        The same for the group "opponents". True means all of them, and False none.
    n_players : int, default=4
        How many players "deepest" and "highest" take.
    **thresholds : float
        Any of the parameters of `stck.soccer.Thresholds`, such as ``min_duration=3``.

    Returns
    -------
    Plays
        The plays, in metres from the centre spot. There may be none.

    See Also
    --------
    stck.soccer.game_initiations : Only the build-ups.
    stck.soccer.scoring_opportunities : Only the attacks that come near the goal.

    Examples
    --------
    The home keeper plays the ball up the pitch, at 10 m/s:

    >>> import pandas as pd
    >>> from stck import soccer
    >>> rows = [(t, "ball", "ball", 10 * t - 45) for t in range(10)]
    >>> rows += [(t, 1, team, x) for t in range(10) for team, x in [("home", -45), ("away", 50)]]
    >>> table = pd.DataFrame(rows, columns=["t", "object", "team", "x"])
    >>> match = soccer.Match.from_frame(table.assign(y=0, possession="home", in_play=True))
    >>> plays = soccer.possessions(match, "home")
    >>> plays.groups, plays.durations.tolist()
    (('ball', 'team'), [9.0])
    """

    def rule(view: TeamView, spells: Candidates, limits: Thresholds) -> Candidates:
        return spells

    return _cut("possession", match, team, (players, opponents, n_players), thresholds, rule)


def game_initiations(
    match: Match,
    team: Any,
    players: Players = "deepest",
    opponents: Players = False,
    *,
    start: str = "keeper",
    n_players: int = 4,
    **thresholds: float,
) -> Plays:
    """Cut a team's build-ups from a match.

    A build-up runs from the keeper's pass to a loss, a stoppage, the ball's arrival in the
    attacking third, or the start of the next build-up [1]_.

    Parameters
    ----------
    match : Match
        The match to cut the plays from.
    team : str
        "home", "away", or enough of a club's name. In the result the team attacks towards +x, with
        its left wing at +y.
    players : str, list or None, default="deepest"
        Who is in the group "team": "all"; the "deepest" or "highest" outfield players of each
        frame; roles, such as "defender"; or ids. None means nobody.
    opponents : bool, str, list or None, default=False
        The same for the group "opponents". True means all of them, and False none.
    start : {"keeper", "own_third"}, default="keeper"
        "own_third" begins as soon as the team has the ball in its own third. That suits broadcast
        tracking, in which the keeper is seldom seen.
    n_players : int, default=4
        How many players "deepest" and "highest" take.
    **thresholds : float
        Any of the parameters of `stck.soccer.Thresholds`, such as ``min_duration=3``.

    Returns
    -------
    Plays
        The plays, in metres from the centre spot. There may be none.

    See Also
    --------
    stck.soccer.possessions : Whole possessions.
    stck.soccer.scoring_opportunities : Attacks.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 4.2.

    Examples
    --------
    The home keeper plays the ball up the pitch, at 10 m/s:

    >>> import pandas as pd
    >>> from stck import soccer
    >>> rows = [(t, "ball", "ball", 10 * t - 45) for t in range(10)]
    >>> rows += [(t, 1, team, x) for t in range(10) for team, x in [("home", -45), ("away", 50)]]
    >>> table = pd.DataFrame(rows, columns=["t", "object", "team", "x"])
    >>> match = soccer.Match.from_frame(table.assign(y=0, possession="home", in_play=True))
    >>> soccer.game_initiations(match, "home").metadata["end_reason"].tolist()
    ['attacking third']
    """
    from_keeper = require_choice("start", start, ("keeper", "own_third")) == "keeper"

    def rule(view: TeamView, spells: Candidates, limits: Thresholds) -> Candidates:
        x, third = _ball(view)[:, 0], view.tracking.size[0] / 6
        arrivals = np.flatnonzero(x >= third)
        if from_keeper:
            starts = _keepers_passes(view, spells, limits)
        else:
            starts = _first_of_each(np.flatnonzero(x <= -third), spells, arrivals)
        starts, spell = _within(starts, spells)
        ends = {
            "attacking third": _next(arrivals, starts) + 1,
            "next initiation": _next(starts, starts + 1),
        }
        stops, reasons = spells.stops[spell], spells.end_reasons[spell]
        for reason, frames in ends.items():
            stops, reasons = np.minimum(frames, stops), np.where(frames <= stops, reason, reasons)
        origin = "without a keeper's pass" if from_keeper else "never in the own third"
        return Candidates(starts, stops, reasons, {origin: len(spells.starts) - len(set(spell))})

    return _cut("game initiation", match, team, (players, opponents, n_players), thresholds, rule)


def scoring_opportunities(
    match: Match,
    team: Any,
    players: Players = "highest",
    opponents: Players = False,
    *,
    zone: str | float = "quarter",
    until: str = "zone",
    n_players: int = 4,
    **thresholds: float,
) -> Plays:
    """Cut a team's attacks from a match.

    An attack runs from a win of the ball, or a restart, until the ball enters a zone in front of
    the opponents' goal [1]_.

    Parameters
    ----------
    match : Match
        The match to cut the plays from.
    team : str
        "home", "away", or enough of a club's name. In the result the team attacks towards +x, with
        its left wing at +y.
    players : str, list or None, default="highest"
        Who is in the group "team": "all"; the "deepest" or "highest" outfield players of each
        frame; roles, such as "defender"; or ids. None means nobody.
    opponents : bool, str, list or None, default=False
        The same for the group "opponents". True means all of them, and False none.
    zone : {"quarter", "third", "box"} or float, default="quarter"
        The attacking quarter or third of the pitch, the penalty box, or a depth in metres from the
        goal line.
    until : {"zone", "possession_end"}, default="zone"
        "possession_end" keeps the whole of each possession that reaches the zone, and so also
        those that start inside it.
    n_players : int, default=4
        How many players "deepest" and "highest" take.
    **thresholds : float
        Any of the parameters of `stck.soccer.Thresholds`, such as ``min_duration=3``.

    Returns
    -------
    Plays
        The plays, in metres from the centre spot. There may be none.

    See Also
    --------
    stck.soccer.possessions : Whole possessions.
    stck.soccer.game_initiations : Build-ups.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 4.2.

    Examples
    --------
    The home keeper plays the ball up the pitch, at 10 m/s:

    >>> import pandas as pd
    >>> from stck import soccer
    >>> rows = [(t, "ball", "ball", 10 * t - 45) for t in range(10)]
    >>> rows += [(t, 1, team, x) for t in range(10) for team, x in [("home", -45), ("away", 50)]]
    >>> table = pd.DataFrame(rows, columns=["t", "object", "team", "x"])
    >>> match = soccer.Match.from_frame(table.assign(y=0, possession="home", in_play=True))
    >>> soccer.scoring_opportunities(match, "home", zone="third").durations.tolist()
    [7.0]
    """
    is_whole = require_choice("until", until, ("zone", "possession_end")) != "zone"
    if isinstance(zone, str):
        require_choice("zone", zone, (*ZONE_SHARES, "box"))
    else:
        require_positive("zone", zone)

    def rule(view: TeamView, spells: Candidates, limits: Thresholds) -> Candidates:
        inside = np.flatnonzero(_is_inside(_ball(view), zone, view.tracking.size[0]))
        spells = spells.without("never in the zone", _next(inside, spells.starts) >= spells.stops)
        if is_whole:
            return spells
        first_seen = _next(np.flatnonzero(view.tracking.has_ball), spells.starts)
        spells = spells.without("begun in the zone", _next(inside, spells.starts) == first_seen)
        reasons = np.full(len(spells.starts), "zone", object)
        return spells._replace(stops=_next(inside, spells.starts) + 1, end_reasons=reasons)

    return _cut(
        "scoring opportunity", match, team, (players, opponents, n_players), thresholds, rule
    )


def _cut(
    kind: str,
    match: Match,
    team: Any,
    shown: tuple[Players, Players, int],
    thresholds: Mapping[str, float],
    rule: Rule,
) -> Plays:
    if not isinstance(match, Match):
        raise StckError(
            f"Expected a Match, not {type(match).__name__}; "
            "use Match.from_kloppy or Match.from_frame."
        )
    view, limits = match.view(team), read_thresholds(thresholds)
    groups = lineups(view.tracking, view.side, *shown)
    return cut_plays(kind, view, rule(view, own_spells(view, limits), limits), groups, limits)


def _ball(view: TeamView) -> Floats:
    return view.tracking.ball * (1 if view.side == HOME else -1)


def _is_inside(ball: Floats, zone: str | float, length: float) -> Mask:
    if zone == "box":
        return _is_inside(ball, BOX_DEPTH, length) & (abs(ball[:, 1]) <= BOX_WIDTH / 2)
    depth = length * ZONE_SHARES[zone] if isinstance(zone, str) else zone
    return ball[:, 0] >= length / 2 - depth


def _next(frames: Ints, starts: Ints) -> Ints:
    """The first of the sorted `frames` from each start on, or one past any match's end."""
    return np.append(frames, 2**62)[np.searchsorted(frames, starts)]


def _within(frames: Ints, spells: Candidates) -> tuple[Ints, Ints]:
    """The frames that lie in a spell, and those spells."""
    spell = np.searchsorted(spells.stops, frames, "right")
    is_within = np.append(spells.starts, 2**62)[spell] <= frames
    return frames[is_within], spell[is_within]


def _first_of_each(frames: Ints, spells: Candidates, arrivals: Ints) -> Ints:
    """The first of the frames in each spell, and the first after each arrival."""
    frames, spell = _within(frames, spells)
    return frames[np.diff(spell + np.searchsorted(arrivals, frames), prepend=-1) > 0]


def _keepers_passes(view: TeamView, spells: Candidates, limits: Thresholds) -> Ints:
    """The last frame of each time that the keeper has the ball."""
    tracking = view.tracking
    rows = np.flatnonzero(tracking.has_role(KEEPER) & (tracking.sides == view.side))
    if not len(rows):
        raise StckError(
            f"No keeper of {view.team!r} is tracked; give one the role 'goalkeeper', "
            "or use start='own_third'."
        )
    is_near = tracking.squared_gaps_to_ball(rows) <= limits.keeper_distance**2
    touches, spell = _within(np.unique(tracking.frames[rows[is_near]]), spells)
    # A ball that is back with the keeper at once was dribbled, not passed.
    stays_away = np.diff(tracking.clock[touches], append=np.inf) >= limits.max_flip - JITTER
    stays_away &= np.diff(touches, append=-1) != 1
    return touches[stays_away | (np.diff(spell, append=-1) != 0)]
