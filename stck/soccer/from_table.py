"""A long table of a match, with one row per object and frame, as arrays."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, first_appearances
from stck.errors import StckError, listing
from stck.io.cells import ColumnsInUse
from stck.pitch import BALL
from stck.soccer.clock import kick_offs
from stck.soccer.tracking import NOBODY, UNDERGROUND, Roster, Tracking, role_of
from stck.trajectories.parsing.columns import usual_column
from stck.trajectories.parsing.frames import to_pandas
from stck.trajectories.parsing.positions import read_numbers
from stck.trajectories.parsing.spellings import AXES, SPELLINGS
from stck.trajectories.parsing.timestamps import read_times, unpack_dates
from stck.trajectories.times import in_seconds

COLUMNS = {
    "x": AXES["x"],
    "y": AXES["y"],
    "z": AXES["z"],
    "t": SPELLINGS["time"][:2],
    "frame": SPELLINGS["time"][2:],
    "object": SPELLINGS["object"],
    "team": SPELLINGS["group"][::-1],
    "period": ({"period"}, {"periodid", "half"}),
    "role": ({"role"}, {"position"}),
    "possession": ({"possession"}, {"teampossession", "ballowningteam", "ballowningteamid"}),
    "in_play": ({"inplay"}, {"ballstate", "ballstatus"}),
}
TEXTS = ("object", "team", "role", "possession", "in_play")
BLANK = ("", "nan", "na", "n/a", "none", "null")
OFFICIALS = ("referee", "referees", "ref", "official", "officials")
ALIVE, DEAD = ("true", "1", "yes", "alive", "live"), ("false", "0", "no", "dead")
# Times past this are no match clock, but the time of day or of the epoch.
LONGEST_MATCH = 4 * 3600
LONGEST_STEP = 2.0


def find_columns(names: Sequence[Hashable]) -> dict[str, Hashable]:
    found = {
        role: usual_column(names, role, ranks, "rename all but one")
        for role, ranks in COLUMNS.items()
    }
    columns = {role: name for role, name in found.items() if name is not None}
    missing = [role for role in ("object", "team", "x", "y") if role not in columns]
    if missing := missing + ["t"] * (not {"t", "frame"} & columns.keys()):
        raise StckError(f"A match needs the column {listing(missing)}, but has {listing(names)}.")
    return columns


def columns_in_use(names: Sequence[Hashable]) -> ColumnsInUse:
    found = find_columns(names).items()
    texts = [name for role, name in found if role in TEXTS]
    axes = [name for role, name in found if role in ("x", "y")]
    return ColumnsInUse(texts, [name for _, name in found if name not in texts], axes)


def read_table(
    frame: Any, size: Floats, home: str | None, frame_rate: float | None, time_format: str | None
) -> tuple[Tracking, list[str]]:
    """The tracking, and the two teams' names, the home team's first where that is known."""
    table = to_pandas(frame)
    columns = {role: table[name] for role, name in find_columns(list(table)).items()}
    positions = np.column_stack([read_numbers(columns[axis]) for axis in "xy"])
    if "z" in columns:
        positions[read_numbers(columns["z"]) < UNDERGROUND] = np.nan
    if (is_blank := np.isnan(positions[:, 0]) & columns["object"].isna().to_numpy()).any():
        columns = {role: column[~is_blank] for role, column in columns.items()}
        positions = positions[~is_blank]
    if not len(positions):
        raise StckError("The table has no rows.")
    periods, clock, frames = _read_frames(columns, frame_rate, time_format)

    (objects, ids), (teams, team_names) = (_read_text(columns[role]) for role in ("object", "team"))
    players, _ = pd.factorize(objects * len(team_names) + teams)
    first_rows = first_appearances(players)
    ids, team_names = ids[objects[first_rows]], team_names[teams[first_rows]]
    is_ball = (_folded(ids) == BALL) | (_folded(team_names) == BALL)
    if not is_ball.any():
        raise StckError("The table has no ball: no row has 'ball' as its object or its team.")
    is_player = ~is_ball & ~np.isin(_folded(team_names), BLANK + OFFICIALS)
    if (is_nameless := is_player & (ids == "")).any():
        raise StckError(f"Some players of {team_names[is_nameless][0]!r} have no name or number.")
    clubs = _find_clubs(team_names[is_player], home)
    sides = np.where(is_player, _sides(team_names, clubs), NOBODY)
    _require_metres(positions[is_player[players]], size)

    ball = np.full((len(clock), 2), np.nan)
    ball_rows = np.flatnonzero(is_ball[players] & np.isfinite(positions[:, 0]))[::-1]
    ball[frames[ball_rows]] = positions[ball_rows]
    roles = _first_words(columns.get("role"), players, len(ids))
    owners, states = (_first_words(columns.get(role), frames, len(clock)) for role in TEXTS[-2:])
    _require_among(
        columns.get("possession"),
        owners,
        [*map(str.casefold, clubs), "home", "away", "neutral", "dead"],
        clubs,
    )
    _require_among(columns.get("in_play"), states, ALIVE + DEAD, ["true", "false"])
    tracking = Tracking(
        size=size,
        roster=Roster(ids, sides, np.array([role_of(role) for role in roles], object)),
        periods=periods,
        clock=clock,
        ball=ball,
        owners=_read_owners(owners, clubs, home),
        is_dead=np.isin(states, DEAD) if (states != "").any() else None,
        frames=frames,
        players=players,
        positions=positions,
    )
    return tracking, clubs


def _read_frames(
    columns: dict[str, pd.Series], frame_rate: float | None, time_format: str | None
) -> tuple[Ints, Floats, Ints]:
    """Each frame's period and match clock, and each row's frame."""
    if frame_rate is not None and "frame" in columns:
        times = read_numbers(columns["frame"]) / frame_rate
    elif "t" in columns:
        times = unpack_dates(read_times(columns["t"], f"Column {columns['t'].name!r}", time_format))
    else:
        raise StckError("The table numbers its frames but has no times; give frame_rate=.")
    numbers = read_numbers(columns["period"]) if "period" in columns else np.ones(len(times))
    if not (is_valid := np.isfinite(times) & np.isin(numbers, range(1, 10))).all():
        raise StckError(
            f"Data row {is_valid.argmin() + 1:,} needs a time, and a period such as 1 or 2."
        )
    codes, instants = pd.factorize(times)
    frames, _ = pd.factorize(numbers.astype(np.int64) * len(instants) + codes)
    first_rows = first_appearances(frames)
    periods, times = numbers[first_rows].astype(np.int64), times[first_rows]

    starts = pd.Series(times).groupby(periods).transform("min").to_numpy()
    kick_off = kick_offs(periods)
    if times.dtype.kind == "M" or starts.min() > LONGEST_MATCH:
        clock = kick_off + in_seconds(times - starts)
    else:  # a period that starts before its kick-off time has a clock of its own
        clock = times + kick_off * (starts < kick_off - 1)
    if len(steps := np.diff(np.unique(clock))) and np.median(steps) > LONGEST_STEP:
        raise StckError(
            f"The frames are {np.median(steps):g} apart in time, which cannot be seconds; "
            "convert the times, or give frame_rate= and a column 'frame'."
        )
    return periods, clock, frames


def _read_text(column: pd.Series) -> tuple[Ints, np.ndarray]:
    """Codes and their text, which is empty for a missing value."""
    codes, values = pd.factorize(column)
    # pandas turns 7 into 7.0 in a column that has gaps.
    texts = [str(int(v) if isinstance(v, float) and v.is_integer() else v).strip() for v in values]
    merged, names = pd.factorize(np.array([*texts, ""], object))
    return merged[codes], names


def _folded(texts: np.ndarray) -> np.ndarray:
    return np.array([text.casefold() for text in texts], object)


def _first_words(column: pd.Series | None, keys: Ints, n_keys: int) -> np.ndarray:
    """For each key, the first of its cells that is not blank, in lower case."""
    words = np.full(n_keys, "", object)
    if column is not None:
        codes, texts = _read_text(column)
        texts, first = _folded(texts), np.full(n_keys, -1)
        rows = np.flatnonzero(~np.isin(texts, BLANK)[codes])[::-1]
        first[keys[rows]] = codes[rows]
        words[first >= 0] = texts[first[first >= 0]]
    return words


def _require_among(
    column: pd.Series | None, words: np.ndarray, allowed: Sequence[str], usual: Sequence[str]
) -> None:
    if column is not None and (unknown := set(words) - {"", *allowed}):
        raise StckError(
            f"Column {column.name!r} holds {min(unknown)!r}; it takes {listing(usual)} or nothing."
        )


def _find_clubs(teams: np.ndarray, home: str | None) -> list[str]:
    clubs = {name.casefold(): name for name in teams[::-1]}
    if clubs and clubs.keys() <= {"home", "away"}:
        return ["home", "away"]
    if len(clubs) != 2:
        raise StckError(
            f"A match has two teams, but the players belong to {listing(sorted(clubs.values()))}."
        )
    if home is not None and home.casefold() not in clubs:
        raise StckError(f"home={home!r} is not among the teams {listing(clubs.values())}.")
    return [
        clubs[key] for key in sorted(clubs, key=lambda key: (key != (home or "").casefold(), key))
    ]


def _sides(names: np.ndarray, clubs: Sequence[str]) -> Ints:
    return pd.Index([club.casefold() for club in clubs]).get_indexer(pd.Index(_folded(names)))


def _read_owners(words: np.ndarray, clubs: Sequence[str], home: str | None) -> Ints:
    by_name, by_ground = _sides(words, clubs), _sides(words, ["home", "away"])
    if home is None and (by_ground > by_name).any():
        raise StckError(
            f"Possession is given as home or away; say which of {listing(clubs)} "
            "is at home with home=."
        )
    return np.where(by_name == NOBODY, by_ground, by_name)


def _require_metres(positions: Floats, size: Floats) -> None:
    sample = positions[:: max(len(positions) // 100_000, 1) | 1]
    if not len(sample := sample[np.isfinite(sample).all(axis=1)]):
        return
    if np.mean((abs(sample) > size / 2 + 5).any(axis=1)) > 0.1 or abs(sample).max() < 2:
        (left, low), (right, high) = np.quantile(sample, [0.01, 0.99], axis=0)
        raise StckError(
            f"The players' x runs from {left:.4g} to {right:.4g}, and y from {low:.4g} to "
            f"{high:.4g}; convert them to metres from the centre spot."
        )
