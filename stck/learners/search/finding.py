"""`find`: the moments of long recordings that are most like a query."""

from collections.abc import Iterator, Sized
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from stck.arrays import Floats, Ints
from stck.errors import StckError, is_auto, listing, require_count
from stck.learners.base import measure_for_learning
from stck.learners.search.refining import Hits, best_windows
from stck.learners.search.screening import Scene
from stck.learners.search.windows import ROUNDING, Candidates, recording_of, thinned
from stck.measures.base import Measure, fitted
from stck.measures.kernels.convolution import as_one
from stck.measures.kernels.motion import Motion
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories
from stck.trajectories.geography import on_map
from stck.trajectories.layout import Layout
from stck.trajectories.splitting import read_span
from stck.trajectories.times import ends, in_seconds
from stck.trajectories.units import FRAMES, require_time_factor

# A query that reaches this many times the recordings' extent beyond them is in other coordinates.
FAR = 10


class NoRoomError(StckError):
    """The recordings hold no window that could be a hit."""


def find(
    query: TrajectoriesLike,
    recordings: TrajectoriesLike,
    metric: Measure | None = None,
    n: int = 10,
    *,
    max_gap: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Find the moments of long recordings that are most like a query.

    A hit runs from one snapshot of a recording to a later one, and lasts from 2/3 to 3/2 as long as
    the query. It holds no gap, and no part of the query itself if that was cut from the recording.

    Parameters
    ----------
    query : Trajectory or ndarray
        One trajectory. If it has only some of the recordings' groups, only those are compared.
    recordings : trajectory-like
        The trajectories to search, of one object or of several.
    metric : Measure, default=None
        A distance, or a kernel whose own distance is used. None means ``stck.Motion()``, which is
        `paced` here. Unless it is fitted, a copy is fitted on the query, so the distances of
        separate calls are comparable.
    n : int, default=10
        The number of hits, if the recordings hold that many.
    max_gap : float, str or timedelta, default=None
        The longest step between two snapshots that a hit may hold, in the recordings' unit of time
        or for dates such as "30s". None means ten times the recording's median step, or a tenth of
        the query's duration if that is more.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.

    Returns
    -------
    pandas.DataFrame
        One row for each hit, best first. No two share a snapshot. ``trajectory`` is the recording's
        id, ``start`` and ``end`` are in its own times, and ``distance`` is the measure's distance
        between the query and the snapshots from `start` to `end`.

    See Also
    --------
    stck.NearestNeighbors : Search among whole trajectories.
    stck.soccer.Match.find : Search a match, and get plays.

    Notes
    -----
    `DTW` on the frames, with no band, gives exactly the best windows for a query of up to 1,000
    snapshots. So does every measure on small input. Otherwise a fast pass picks promising windows,
    and their ends are moved for as long as the measure's distance falls.

    Examples
    --------
    A walker goes round a circle three times, in 20 s each. The query is a quarter of a lap in 4 s:

    >>> import numpy as np
    >>> import stck
    >>> angles = np.arange(60) * np.pi / 10
    >>> laps = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> query = stck.Trajectories.from_arrays([laps[5:11]], times=np.linspace(0, 4, 6))
    >>> hits = stck.find(query, [laps], n=3).sort_values("start")
    >>> hits[["start", "end"]].to_numpy().tolist()
    [[5, 10], [25, 30], [45, 50]]
    """
    layout, hits = search(as_query(query), recordings, metric, n, max_gap, n_jobs)
    return table_of_hits(layout, hits)


def table_of_hits(layout: Layout, hits: Hits) -> pd.DataFrame:
    first, last = hits.windows.T
    return pd.DataFrame(
        {
            "trajectory": layout.ids[recording_of(layout, first)],
            "start": layout.times[first],
            "end": layout.times[last],
            "distance": hits.distances,
        }
    )


def as_query(given: TrajectoriesLike) -> Trajectories:
    """One trajectory, with only the groups that it uses."""
    if isinstance(given, Sized) and np.iterable(given) and not len(given):
        raise StckError("The query is empty; give one trajectory.")
    query = as_one("The query", given)
    if query.lengths[0] < 2:
        raise StckError("The query is a single snapshot; it must last some time.")
    return query.select(*query.layout.groups.in_use())


def search(
    queries: Trajectories,
    recordings: TrajectoriesLike,
    metric: Measure | None,
    n: int,
    max_gap: Any,
    n_jobs: int | None,
) -> tuple[Layout, Hits]:
    """The recordings as they were compared, and the hits. More queries are the first's images."""
    count, query = require_count("n", n), queries.layout.take(np.array([0]))
    layout = _comparable(as_trajectories(recordings), query)
    measure = fitted(_for_moments(measure_for_learning("metric", metric)), Trajectories(query))
    if not getattr(measure, "origin", None):
        _require_same_scene(query, layout)
    gap = None if max_gap is None else read_span("max_gap", max_gap, layout)
    candidates = Candidates.of(layout, _duration(query, layout), gap)
    _require_room(layout, candidates)
    for first, last in _own_stretches(query, layout):
        candidates = candidates.without(first, last)
    return layout, best_windows(Scene(layout, candidates, measure, n_jobs), queries, count)


def _for_moments(measure: Measure) -> Measure:
    """On a short piece of a busy route, the path alone hardly tells one journey from another."""
    is_open = isinstance(measure, Motion) and is_auto(measure.paced)
    if is_open and not measure.__sklearn_is_fitted__():
        return clone(measure).set_params(paced=True)
    return measure


def _comparable(recordings: Trajectories, query: Layout) -> Layout:
    """The query's groups of the recordings that have any of them."""
    layout, groups = recordings.layout, query.groups.names
    if query.space != layout.space:
        raise StckError(f"The query has {query.space}, but the recordings have {layout.space}.")
    if None in (query.crs, layout.crs):
        on_map(query, layout.crs)  # it refuses to mix plain coordinates with a crs
    if not set(groups) <= set(recordings.groups):
        raise StckError(
            f"The query has the groups {listing(groups)}, but the recordings have "
            f"{listing(recordings.groups)}; name the query's groups as theirs, or select some."
        )
    if groups != recordings.groups:
        is_wanted = np.isin(recordings.groups, groups)[layout.groups.codes]
        has_any = np.logical_or.reduceat(is_wanted, layout.row_offsets[layout.offsets[:-1]])
        if not has_any.any():
            raise StckError(f"No recording has a member of the query's {listing(groups)}.")
        layout = (recordings if has_any.all() else recordings[has_any]).select(*groups).layout
    if query.is_single and not layout.is_single:
        raise StckError(
            f"The query is one object, but the recordings have several in {listing(groups)}; "
            "give each object an id or a group of its own."
        )
    return layout


def _require_same_scene(query: Layout, layout: Layout) -> None:
    """Units that have no name can only be told by the numbers."""
    points = query.in_length_unit(layout.units.length).positions
    if layout.crs is not None or layout.categories is not None:
        return
    # A sample nearly always settles it.
    for positions in (layout.positions[::1000], layout.positions):
        low, high = positions.min(axis=0), positions.max(axis=0)
        if abs(points - points.clip(low, high)).max() <= FAR * (high - low).max():
            return
    if (high > low).any():
        raise StckError(
            f"The query's coordinates run from {points.min():g} to {points.max():g}, but the "
            f"recordings' from {low.min():g} to {high.max():g}; give both in the same units, or "
            "compare shapes with Motion(origin='start')."
        )


def _duration(query: Layout, layout: Layout) -> float:
    """The query's, in the recordings' unit."""
    if (query.time_unit, layout.time_unit) == (FRAMES, None):
        ours, theirs = (_usual_step(part) for part in (query, layout))
        if not 0.5 <= theirs / ours <= 2:
            raise StckError(
                f"The query is timed by frame numbers, but the recordings' times go in steps of "
                f"{theirs:g}; give the query times in their unit."
            )
    factor = require_time_factor(query.time_unit, layout.time_unit)
    return factor * float(in_seconds(query.times[-1:] - query.times[:1])[0])


def _usual_step(layout: Layout) -> float:
    steps = np.delete(in_seconds(np.diff(layout.times)), layout.offsets[1:-1] - 1)
    return float(np.median(steps)) if len(steps) else 1.0


def _require_room(layout: Layout, candidates: Candidates) -> None:
    duration, longest = candidates.duration, Trajectories(layout).durations.max()
    if longest < duration * (1 - ROUNDING):
        raise NoRoomError(
            f"The query is longer than every recording: it lasts {duration:g}, and the longest "
            f"{longest:g}; shorten it, or check its unit of time."
        )
    if not len(candidates.stretches()):
        raise NoRoomError(
            f"A hit lasts at least {candidates.shortest:.4g}, but no recording goes on that long "
            f"without a gap; their usual step is {_usual_step(layout):g}."
        )


def _own_stretches(query: Layout, layout: Layout) -> Iterator[tuple[int, int]]:
    """Where a recording has the query's positions, at all the times that the two share."""
    if (query.times.dtype.kind == "M") != (layout.times.dtype.kind == "M"):
        return
    # The way through a text file may change a number's last digit.
    slack = 4 * abs(np.spacing(query.times)) if query.times.dtype.kind == "f" else 0
    early, late, (begins, finishes) = query.times - slack, query.times + slack, ends(layout)
    is_likely = (begins <= late[-1]) & (early[0] <= finishes)
    # At both ends of the shared time, one of the two has an end. One coordinate rules out most.
    xs, own_xs = (_rounded(part.positions[:, 0]) for part in (layout, query))
    rows = layout.row_offsets[layout.offsets]
    for x, outer_rows in ((own_xs[0], rows[:-1]), (own_xs[-1], rows[1:] - 1)):
        is_likely &= np.logical_or.reduceat(xs == x, rows[:-1]) | np.isin(xs[outer_rows], own_xs)
    for index in np.flatnonzero(is_likely):
        start, stop = layout.offsets[index : index + 2]
        shared = np.flatnonzero((begins[index] <= late) & (early <= finishes[index]))
        found = start + np.searchsorted(layout.times[start:stop], early[shared])
        if len(shared) and _fixes(query, shared) <= _fixes(layout, found):
            yield found[0], found[-1]


def _rounded(positions: Floats) -> np.ndarray:
    with np.errstate(over="ignore"):
        return positions.astype(np.float32)


def _fixes(layout: Layout, snapshots: Ints) -> set[tuple[float, ...]]:
    """Each position of the snapshots, with its snapshot's place among them."""
    part = thinned(layout, snapshots[None], 1).layout
    return set(zip(part.snapshot_of_rows(), *_rounded(part.positions).T, strict=True))
