"""Naming what set off an alarm, and where and when it happened."""

from typing import Any

import numpy as np
import pandas as pd

from stck.learners.anomaly.rules import DETOUR, DURATION, STOP, WEAVING, Evidence
from stck.learners.anomaly.traffic import Deviations
from stck.trajectories.layout import Layout
from stck.trajectories.parsing.columns import axis_names


def _number(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def _of_deviations(
    evidence: Evidence, deviations: Deviations, track: int, limit: float
) -> tuple[str, str, int]:
    """The reason, the facts in words, and the row at which to look; -1 for the whole track."""
    scores = evidence.scores[:, track]
    facts: Any = Deviations(*(field[track] for field in deviations))
    strongest, has_fired = scores.argmax(), scores > limit
    is_slow = facts.duration > facts.usual_duration
    # A long stop makes a track slow, and its jitter adds to the path.
    is_from_a_stop = strongest == WEAVING or (strongest == DURATION and is_slow)
    if strongest == STOP or (is_from_a_stop and has_fired[STOP]):
        stop, usual = _number(facts.stop), _number(facts.usual_stop)
        return "pace", f"stopped for {stop}, where {usual} is usual", facts.stop_row
    if strongest == DURATION:
        duration, usual = _number(facts.duration), _number(facts.usual_duration)
        return "pace", f"took {duration}, where {usual} is usual", -1
    # Any long detour also changes the route, so what tells them apart is whether the track returns.
    if has_fired[DETOUR] and facts.rejoins:
        detour = _number(facts.farthest)
        return (
            "detour",
            f"strayed {detour} from the nearest paths, and came back",
            facts.farthest_row,
        )
    if strongest == WEAVING:
        path, outline = _number(facts.path), _number(facts.outline)
        return "route", f"weaved, and travelled {path} on a way of {outline}", facts.farthest_row
    lane, max_offset = _number(facts.lane), _number(facts.max_offset)
    words = f"{_of_route(evidence, track)}; {lane} off the nearest paths, and {max_offset} at most"
    return "route", words, facts.farthest_row


def _of_route(evidence: Evidence, track: int) -> str:
    return f"at a distance of {_number(evidence.distance[track])} from the usual routes"


def reasons(
    evidence: Evidence, limit: float, is_abnormal: np.ndarray, layout: Layout | None
) -> pd.DataFrame:
    """The columns reason and detail, and for single objects the time and place. Empty if normal."""
    found = [("", "", -1)] * len(is_abnormal)
    for track in np.flatnonzero(is_abnormal).tolist():
        found[track] = (
            ("route", _of_route(evidence, track), -1)
            if evidence.deviations is None
            else _of_deviations(evidence, evidence.deviations, track, limit)
        )
    table = pd.DataFrame(found, columns=["reason", "detail", "row"])
    rows = table.pop("row").to_numpy()
    if evidence.deviations is None or layout is None:
        return table
    places = pd.DataFrame(
        layout.positions[rows], columns=axis_names(layout.positions.shape[1], layout.crs)
    )
    times = pd.Series(layout.times[rows])
    places.insert(0, "t", times.astype("Int64") if times.dtype.kind == "i" else times)
    return table.join(places[rows >= 0])
