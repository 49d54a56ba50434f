"""Trajectories in a reader's words."""

from collections import Counter

import numpy as np
import pandas as pd

from stck.trajectories import Trajectories
from stck.trajectories.times import ends
from stck.viz.findings import lengths_of
from stck.viz.scene import is_lead

THIRDS = ("own", "middle", "attacking")
# As a share of the pitch's width, how far from the middle a side begins.
CENTRAL = 0.07
PLAY_COLUMNS = {"period": "Period", "clock": "Clock", "team": "Team", "match": "Match"}
ENDINGS = {
    "loss": "ball lost",
    "zone": "reached the zone",
    "attacking third": "attacking third",
    "next initiation": "back to keeper",
    "gap": "untracked",
}


def is_plays(tracks: Trajectories) -> bool:
    return {*PLAY_COLUMNS, "kind", "end_reason"} <= set(tracks.metadata)


def the_only(tracks: Trajectories, column: str) -> str | None:
    values = tracks.metadata[column].unique() if is_plays(tracks) else []
    return str(values[0]) if len(values) == 1 else None


def plural(tracks: Trajectories) -> str:
    """What to call them."""
    if not is_plays(tracks):
        return "trajectories"
    return f"{the_only(tracks, 'kind') or 'play'}s".replace("tys", "ties")


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def route(plays: Trajectories, pitch: tuple[float, float]) -> str:
    """On which side the plays' ball tends to be, and where it tends to start and end."""
    layout = plays.layout
    is_ball = is_lead(layout)
    ball = pd.DataFrame(layout.positions[is_ball, :2] / pitch)
    by_play = ball.groupby(layout.track_of_rows()[is_ball])
    start, end = (
        THIRDS[int(np.clip(3 * x.median() + 1.5, 0, 2))]
        for x in (by_play[0].first(), by_play[0].last())
    )
    side = by_play[1].mean().median()
    lane = "Central or across" if abs(side) < CENTRAL else "Left" if side > 0 else "Right"
    return f"{lane}: " + (
        f"within the {start} third" if start == end else f"{start} to {end} third"
    )


def endings(members: pd.DataFrame) -> str:
    """The commonest ways that the plays end, unless all end alike."""
    counts = Counter(members.get("Ending", []))
    return (
        ", ".join(f"{name} ({n})" for name, n in counts.most_common(3)) if len(counts) > 1 else ""
    )


def member_table(tracks: Trajectories) -> pd.DataFrame:
    """What finds each trajectory again. Other metadata may be private, and stays out."""
    durations, unit = lengths_of(tracks)
    lasts = [f"{number(duration)} {unit}".strip() for duration in durations]
    if not is_plays(tracks):
        starts = pd.Series(ends(tracks.layout)[0])
        table = pd.DataFrame(
            {"Trajectory": tracks.ids, "Start": as_times(starts), "Duration": lasts}
        )
        return table.astype(str)
    shown = [
        name for name in PLAY_COLUMNS if name in ("period", "clock") or not the_only(tracks, name)
    ]
    table = tracks.metadata[shown].rename(columns=PLAY_COLUMNS)
    reasons = tracks.metadata["end_reason"].astype(str)
    return table.assign(Duration=lasts, Ending=reasons.map(ENDINGS).fillna(reasons)).astype(str)


def as_times(times: pd.Series) -> list[str]:
    spelling = "%Y-%m-%d %H:%M:%S" if times.dtype.kind == "M" else ".13g"
    return ["" if pd.isna(time) else format(time, spelling) for time in times]


def caption(row: pd.Series) -> str:
    """A row of `member_table` in a line."""
    if "Trajectory" in row:
        return f"Trajectory {row['Trajectory']}"
    parts = [row.get("Team"), row.get("Match"), f"period {row['Period']}, {row['Clock']}"]
    return " · ".join(part for part in parts if part)
