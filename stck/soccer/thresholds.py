"""The seconds and metres in the rules that cut plays."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real

from stck.errors import StckError, listing


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """The seconds and metres in the rules that cut plays from a match.

    Each function that cuts plays takes these as keyword arguments, and ``stck soccer`` as options.

    Parameters
    ----------
    min_duration : float, default=2.0
        The shortest play, in seconds.
    min_ball_coverage : float, default=0.5
        The least share of a play's time in which the ball is tracked.
    max_gap : float, default=2.0
        The longest gap in the tracking that a play bridges, in seconds.
    max_flip : float, default=1.0
        A team that wins the ball back in under this many seconds has not lost it.
    out_margin : float, default=0.5
        How many metres past a line the ball must be to be out.
    keeper_distance : float, default=2.0
        Within this many metres of the keeper, the keeper has the ball.
    control_distance : float, default=1.5
        Without possession in the feed: how many metres from the ball a player controls it.
    control_time : float, default=0.3
        Without possession in the feed: for how many seconds a player must control it to win it.

    See Also
    --------
    stck.soccer.possessions : One of the functions that take them.
    stck.soccer.Plays : Counts the candidates that they leave out.

    Examples
    --------
    >>> import dataclasses
    >>> import stck
    >>> strict = stck.soccer.Thresholds(min_duration=5.0, max_gap=0.5)
    >>> keywords = dataclasses.asdict(strict)  # for possessions(match, team, **keywords)
    >>> keywords["min_duration"], keywords["max_flip"]
    (5.0, 1.0)
    """

    min_duration: float = 2.0
    min_ball_coverage: float = 0.5
    max_gap: float = 2.0
    max_flip: float = 1.0
    out_margin: float = 0.5
    keeper_distance: float = 2.0
    control_distance: float = 1.5
    control_time: float = 0.3


# For spans that are cut as they were asked for.
LENIENT = Thresholds(min_duration=0, min_ball_coverage=0)


def read_thresholds(given: Mapping[str, float]) -> Thresholds:
    known = [field.name for field in fields(Thresholds)]
    for name, value in given.items():
        if name not in known:
            raise StckError(f"{name!r} is not among the thresholds {listing(known)}.")
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value < math.inf:
            raise StckError(f"{name} must be a finite number of at least 0, not {value!r}.")
    thresholds = Thresholds(**given)
    if (share := thresholds.min_ball_coverage) > 1:
        raise StckError(f"min_ball_coverage is a share of at most 1, such as 0.5, not {share:g}.")
    return thresholds
