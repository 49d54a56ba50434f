"""`Match`: what users hold."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from stck.errors import StckError, StckWarning, listing, require_positive
from stck.measures.base import Measure
from stck.pitch import STANDARD_PITCH
from stck.soccer.clock import JITTER, read_clock
from stck.soccer.ends import home_attacking_right, with_keepers
from stck.soccer.finding import find_plays
from stck.soccer.from_kloppy import read_dataset, side_of
from stck.soccer.from_table import read_table
from stck.soccer.lineups import Players, lineups
from stck.soccer.plays import Candidates, Plays, TeamView, cut_plays
from stck.soccer.spells import periods_without_possession
from stck.soccer.thresholds import LENIENT
from stck.soccer.tracking import AWAY, HOME, Tracking, in_order
from stck.trajectories import Trajectories, TrajectoriesLike
from stck.trajectories.match_clock import as_clock

GROUNDS = ("home", "away")


class Match:
    """The tracking data of one match, in metres.

    Build one with `stck.soccer.load`, `from_kloppy` or `from_frame`. Whatever the feed lacks is
    inferred; for possession and the ball's state, a warning says so.

    Attributes
    ----------
    name : str
        The name in its plays' metadata.
    id : str
        The start of its plays' ids.
    teams : tuple of str
        The two teams' names, the home team's first if that is known.
    pitch : tuple of float
        The length and the width.
    inferred : tuple of str
        Which of "possession" and "ball state" the feed lacks.

    See Also
    --------
    stck.soccer.load : Read a match from a provider's files.
    stck.soccer.possessions : Cut a team's plays from it.

    Examples
    --------
    The home keeper plays the ball up the pitch, at 10 m/s:

    >>> import pandas as pd
    >>> from stck import soccer
    >>> rows = [(t, "ball", "ball", 10 * t - 45) for t in range(10)]
    >>> rows += [(t, 1, team, x) for t in range(10) for team, x in [("home", -45), ("away", 50)]]
    >>> table = pd.DataFrame(rows, columns=["t", "object", "team", "x"])
    >>> match = soccer.Match.from_frame(table.assign(y=0, possession="home", in_play=True))
    >>> match.teams, match.pitch
    (('home', 'away'), (105.0, 68.0))
    >>> match.window("home", period=1, start="00:02", end="00:05").durations.tolist()
    [3.0]
    """

    def __init__(
        self,
        tracking: Tracking,
        declared: dict[int, bool],
        teams: Sequence[str],
        knows_home: bool,
        name: str,
        id: str,
    ) -> None:
        """:meta private:"""
        self.tracking = with_keepers(home_attacking_right(in_order(tracking), declared))
        self.teams, self.name, self.id, self._knows_home = tuple(teams), name, id, knows_home
        self.pitch = float(tracking.size[0]), float(tracking.size[1])
        lacking = {}
        if len(periods_without_possession(self.tracking)):
            lacking["possession"] = "possession is inferred from who stays near the ball"
        if tracking.is_dead is None:
            lacking["ball state"] = "stoppages are inferred from gaps and a ball off the pitch"
        self.inferred = tuple(lacking)
        if lacking:
            missing, remedies = " and no ".join(lacking), ", and ".join(lacking.values())
            warnings.warn(f"The feed has no {missing}, so {remedies}.", StckWarning, stacklevel=3)

    @classmethod
    def from_kloppy(cls, dataset: Any, name: str | None = None) -> Self:
        """Build a match from a dataset that kloppy has loaded.

        Parameters
        ----------
        dataset : kloppy.domain.TrackingDataset
            The tracking data, in any coordinates and orientation.
        name : str, default=None
            The match's name and id. None takes the teams and the date as its name, and the
            provider's id.

        Returns
        -------
        Match
            The match.
        """
        tracking, declared = read_dataset(dataset)
        metadata = dataset.metadata
        clubs = {side_of(team): str(team.name) for team in metadata.teams}
        teams = [clubs.get(side, GROUNDS[side]) for side in (HOME, AWAY)]
        title = " v ".join(teams) + (f", {str(metadata.date)[:10]}" if metadata.date else "")
        return cls(
            tracking, declared, teams, True, name or title, name or str(metadata.game_id or "match")
        )

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        name: str = "match",
        *,
        pitch: tuple[float, float] = STANDARD_PITCH,
        home: str | None = None,
        frame_rate: float | None = None,
        time_format: str | None = None,
    ) -> Self:
        """Build a match from a table with one row per object and frame.

        Parameters
        ----------
        frame : DataFrame
            A pandas, Polars or Arrow table. It needs the columns ``t`` (seconds or dates),
            ``object``, ``team``, ``x`` and ``y`` (metres from the centre spot). It may have
            ``period``, ``role``, ``possession`` and ``in_play``. The ball's team or object is
            "ball".
        name : str, default="match"
            The match's name and id. Give each its own, if you will join their plays.
        pitch : (float, float), default=(105.0, 68.0)
            The length and the width, in metres.
        home : str, default=None
            The home team, if the table names the teams by club.
        frame_rate : float, default=None
            Frames per second. With it, a column ``frame`` takes the place of ``t``.
        time_format : str, default=None
            The ``strptime`` format of times that are given as text. None infers it.

        Returns
        -------
        Match
            The match.
        """
        if np.shape(pitch) != (2,):
            raise StckError(f"pitch must be a length and a width in metres, not {pitch!r}.")
        size = np.array([require_positive("The pitch's size", metres) for metres in pitch])
        if frame_rate is not None:
            require_positive("frame_rate", frame_rate)
        home = None if home is None else str(home)
        tracking, teams = read_table(frame, size, home, frame_rate, time_format)
        return cls(tracking, {}, teams, home is not None or tuple(teams) == GROUNDS, name, name)

    def view(self, team: Any) -> TeamView:
        """The match as `team` sees it: "home", "away", or enough of a club's name.

        :meta private:
        """
        text, names = str(team).strip().casefold(), [name.casefold() for name in self.teams]
        if text in GROUNDS:
            if not self._knows_home:
                raise StckError(
                    f"The table does not say which of {listing(self.teams)} is at home; "
                    "name the club, or give home=."
                )
            sides = [GROUNDS.index(text)]
        else:
            sides = [side for side, name in enumerate(names) if name == text]
            sides = sides or [side for side, name in enumerate(names) if text in name]
        if len(sides) != 1:
            raise StckError(
                f"team must be 'home', 'away' or one of {listing(self.teams)}, not {team!r}."
            )
        label = (GROUNDS if self._knows_home else self.teams)[side := sides[0]]
        return TeamView(self.tracking, side, self.name, self.teams[side], f"{self.id}/{label}")

    def window(
        self,
        team: Any,
        period: int,
        start: float | str,
        end: float | str,
        players: Players = "all",
        opponents: Players = False,
    ) -> Trajectories:
        """Cut one play by the match clock, for example to search with.

        No rule drops it or cuts it short.

        Parameters
        ----------
        team : str
            "home", "away", or enough of a club's name. In the result the team attacks towards +x.
        period : int
            The period, from 1.
        start, end : float or str
            Times on the running match clock, in seconds or as "47:12". The second half starts at
            "45:00".
        players : str, list or None, default="all"
            Who is in the group "team", as for `stck.soccer.possessions`.
        opponents : bool, str, list or None, default=False
            The same for the group "opponents".

        Returns
        -------
        Trajectories
            A set that holds the one play.
        """
        tracking, view = self.tracking, self.view(team)
        first, last = read_clock("start", start), read_clock("end", end)
        if not len(frames := np.flatnonzero(tracking.periods == period)):
            periods = ", ".join(map(str, np.unique(tracking.periods)))
            raise StckError(f"The match has the periods {periods}, not {period!r}.")
        clock = tracking.clock[frames]
        frames = frames[(first - JITTER <= clock) & (clock <= last + JITTER)]
        if not tracking.has_ball[frames].any():
            raise StckError(
                f"The ball is not tracked from {as_clock(first)} to {as_clock(last)}; "
                f"period {period} runs from {as_clock(clock[0])} to {as_clock(clock[-1])}."
            )
        window = Candidates(frames[:1], frames[-1:] + 1, np.array(["window"], object), {})
        plays = cut_plays(
            "window", view, window, lineups(tracking, view.side, players, opponents), LENIENT
        )
        return plays[:]

    def find(
        self,
        play: TrajectoriesLike,
        team: Any,
        n: int = 10,
        mirror: bool = True,
        in_possession: bool = True,
        *,
        metric: Measure | None = None,
        n_jobs: int | None = None,
    ) -> Plays:
        """Find the moments of this match that are most like a play.

        A hit lasts from 2/3 to 3/2 as long as the play, and holds no gap in the ball's tracking of
        more than 2 s. If the play is from this match, its own stretch is left out.

        Parameters
        ----------
        play : Trajectory or Trajectories
            One play, from any match. The hits have its groups, and their players are chosen as
            its own were. With ``play.select("ball")``, only the ball is compared.
        team : str
            "home", "away", or enough of a club's name. In the result the team attacks towards +x.
        n : int, default=10
            The number of hits, if the match holds that many.
        mirror : bool, default=True
            Also find the same move on the other wing.
        in_possession : bool, default=True
            Search only within the team's possessions. False searches every frame with the ball.
        metric : Measure, default=None
            As for `stck.find`.
        n_jobs : int, default=None
            The number of threads. None follows Numba's count.

        Returns
        -------
        Plays
            The hits as they happened, best first and with no frame in common. Their metadata has
            the `distance`, and says in `mirrored` whether that is from the play's mirror image.
        """
        return find_plays(self.view(team), play, n, mirror, in_possession, metric, n_jobs)

    def __repr__(self) -> str:
        tracking = self.tracking
        rate = f" at {1 / tracking.step:.3g} Hz" if tracking.step else ""
        inferred = f"; inferred {listing(self.inferred)}" if self.inferred else ""
        frames = f"{len(tracking.clock):,} frames{rate}"
        return f"<match {self.name!r}; teams {listing(self.teams)}; {frames}{inferred}>"
