import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import stck
from stck import DTW, STCK, Motion, StckError, Trajectories
from stck.engine.backends import open_backend
from stck.engine.convolution import window_sums
from stck.engine.scheduling import Workers
from stck.learners.search import refining
from stck.measures.base import Request
from stck.measures.computing import conformed
from tests.samples import assert_close, walks

find = partial(stck.find, n_jobs=1)
pack = Trajectories.from_arrays
(WALK,) = walks([6000], 2)
NOON = np.datetime64("2024-05-01T12:00", "ns")


def slow_find(duration, recordings, times, distances, n, max_gap=np.inf):
    """Measure every window, and take the best that overlaps no better one."""
    windows = [
        (track, a, b)
        for track, t in enumerate(times)
        for a in range(len(t))
        for b in range(a + 1, len(t))
        if duration / 1.5 - 1e-9 <= t[b] - t[a] <= duration * 1.5 + 1e-9
        and np.diff(t[a : b + 1]).max() <= max_gap
    ]
    cuts = [[part[k][a : b + 1] for k, a, b in windows] for part in (recordings, times)]
    hits = []
    for distance, (track, a, b) in sorted(zip(distances(*cuts), windows, strict=True)):
        start, end = times[track][a], times[track][b]
        if all(track != k or end < first or last < start for k, first, last, _ in hits):
            hits.append((track, start, end, distance))
    return np.array(hits[:n])


def slow_dtw(query, windows, _):
    found = []
    for window in windows:
        row = [0.0] + [np.inf] * len(window)
        for costs in np.square(query[:, None] - window).sum(axis=2).tolist():
            above, row = row, [np.inf]
            for j, cost in enumerate(costs):
                row.append(cost + min(above[j], above[j + 1], row[j]))
        found.append(row[-1] ** 0.5)
    return found


def with_gaps(lengths, seed):
    rng = np.random.default_rng(seed)
    steps = [np.where(rng.random(n) < 0.02, 6, rng.uniform(0.5, 1.5, n)) for n in lengths]
    return walks(lengths, 2, seed=seed), [np.cumsum(step) for step in steps]


def retimed(positions, factor, noise=0.1):
    """The query that lasts `factor` times as long, at the same frame rate."""
    frames = np.linspace(0, len(positions) - 1, round(factor * len(positions)))
    moved = np.column_stack([np.interp(frames, range(len(positions)), x) for x in positions.T])
    return moved + np.random.default_rng(0).normal(0, noise, moved.shape)


@pytest.mark.parametrize(("seed", "n"), [(0, 5), (1, 999), (2, 20)])
def test_dtw_equals_the_oracle(seed, n):
    recordings, times = with_gaps([300, 1, 9, 40, 130], seed)
    query = recordings[0][50:58] + 1
    expected = slow_find(7, recordings, times, partial(slow_dtw, query), n, max_gap=5)
    assert_close(find(query, pack(recordings, times), DTW(), n, max_gap=5).to_numpy(), expected)


def test_dtw_misses_nothing_in_the_runs_that_it_skips():
    (walk,) = walks([150_000], 2)
    query, cuts = walk[90_000:90_004] + 1, np.lib.stride_tricks.sliding_window_view
    hits, left = find(query, [walk], DTW(), 30), []
    for length in (3, 4, 5):
        costs = np.square(query[:, None, None] - cuts(walk, length, 0).transpose(2, 0, 1)).sum(3)
        table = np.full((5, length + 1, costs.shape[2]), np.inf)
        table[0, 0] = 0
        for i, j in np.ndindex(4, length):
            table[i + 1, j + 1] = costs[i, j] + table[[i, i, i + 1], [j, j + 1, j]].min(axis=0)
        left.append(np.append(table[-1, -1] ** 0.5, [np.inf] * (length - 1)))
    left = np.array(left)
    for hit in hits.itertuples():
        assert hit.distance == pytest.approx(left.min())
        for row, length in zip(left, (3, 4, 5), strict=True):
            row[hit.start - length + 1 : hit.end + 1] = np.inf


@pytest.mark.parametrize(
    "metric", [STCK(), Motion(paced=True), Motion(origin="start", paced=False)]
)
@pytest.mark.parametrize("is_screened", [False, True])
def test_kernels_equal_the_oracle(metric, is_screened, monkeypatch):
    """Small input is measured whole. The screens that large input gets find its best hits too."""
    recordings, times = with_gaps([250, 5, 120], 3)
    query = retimed(recordings[0][100:116], 1)
    fitted = clone(metric).fit([query])

    def distances(*cuts):
        return stck.distances([query], pack(*cuts), fitted, n_jobs=1)[0]

    if is_screened:
        monkeypatch.setattr(refining, "MAX_POSITIONS", 2000)
    n = 3 if is_screened else 999
    expected = slow_find(15, recordings, times, distances, n, max_gap=5)
    assert_close(find(query, pack(recordings, times), metric, n, max_gap=5).to_numpy(), expected)


def test_windows_that_share_their_terms_have_their_own_sums():
    queries, recording, widths = walks([5, 5], 2), WALK[:300], np.array([2, 7, 40])
    request, sets = Request(False, 1, open_backend("cpu")), [pack(queries), pack([recording])]
    kernel, snapshots, _ = conformed(STCK(stck.spatial.Centroid(9.0)), sets, request)
    terms, describe = kernel.spatial_.terms(snapshots)[0], kernel.temporal_.describe
    sums = window_sums(terms, describe, (2, 5), 300, widths, Workers(1))

    def slow(a, b):
        gaps = np.subtract.outer(np.linspace(0, 1, len(a)), np.linspace(0, 1, len(b)))
        return np.exp(-2 * gaps**2 - np.square(a[:, None] - b).sum(axis=2) / 162).sum()

    for found, width in zip(sums, widths, strict=True):
        windows = [recording[j : j + width] for j in range(301 - width)]
        expected = [[slow(a, window) for a in (*queries, window)] for window in windows]
        assert_close(found[:, : len(windows)].T, np.array(expected))


@pytest.mark.parametrize("metric", [None, STCK(), DTW()])
@pytest.mark.parametrize("factor", [0.7, 1.4])
def test_a_faster_or_slower_excerpt_comes_first(metric, factor):
    hits = find(retimed(WALK[4000:4060], factor), [WALK[:3000], WALK[3000:]], metric)
    assert list(hits) == ["trajectory", "start", "end", "distance"]
    assert hits["distance"].is_monotonic_increasing
    assert hits.iloc[0, :3].tolist() == pytest.approx([1, 1000, 1059], abs=3)
    ordered = hits.sort_values(["trajectory", "start"])
    assert (3000 * ordered["trajectory"] + ordered[["start", "end"]].T).T.stack().diff().min() > 0


@pytest.mark.parametrize("metric", [None, DTW()])
def test_a_long_query_takes_no_more_memory(metric, monkeypatch):
    monkeypatch.setattr(refining, "MAX_POSITIONS", 2**15)
    (walk,), peaks = walks([100_000], 2), []
    recordings = pack([walk])
    for length in (40, 40, 400):
        tracemalloc.start()
        hits = find(walk[7000 : 7000 + length] + 0.01, recordings, metric, 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert hits.iloc[0, 1:3].tolist() == [7000, 6999 + length]
    assert peaks[2] < 1.5 * peaks[1]


def test_beyond_the_exact_length_dtw_is_screened(monkeypatch):
    monkeypatch.setattr(refining, "MAX_EXACT", 100)
    assert find(WALK[900:1150] + 0.01, [WALK], DTW(), 1).iloc[0, 1:3].tolist() == [900, 1149]


@pytest.mark.parametrize("metric", [None, STCK(), DTW()])
def test_degrees_and_dates_across_the_date_line(metric):
    def logs(paths):
        times = [NOON + np.arange(len(path)) * np.timedelta64(2, "s") for path in paths]
        places = [(path - WALK[2020]) * 1e-4 + [180, -17] for path in paths]
        return pack([(p + 180) % 360 - 180 for p in places], times, crs="EPSG:4326")

    hit = find(logs([WALK[2000:2050] + 0.01]), logs([WALK]), metric).iloc[0]
    assert [(hit[end] - pd.Timestamp(NOON)).seconds for end in ("start", "end")] == [4000, 4098]


@pytest.mark.parametrize("metric", [None, DTW()])
def test_the_query_itself_is_left_out_but_a_later_copy_is_not(metric):
    walk = WALK.copy()
    walk[5000:5040] = walk[1000:1040]
    query = pack([walk[1000:1040]], np.arange(1000, 1040))
    # The query lies across two recordings.
    hits = find(query, pack(np.split(walk, [1030]), np.split(np.arange(6000), [1030])), metric, 20)
    assert hits.iloc[0].tolist() == [1, 5000, 5039, 0]
    assert ((hits["end"] < 1000) | (hits["start"] > 1039)).all()
    assert find(query, query, metric).empty
    # Text files may change the last digit.
    rounded = pack([np.nextafter(walk[1000:1040], 0)], np.nextafter(np.arange(1000, 1040), 9999))
    assert find(rounded, query, metric).empty


@pytest.mark.parametrize("metric", [None, DTW()])
def test_no_hit_bridges_a_gap(metric):
    def is_bridged(pause, **options):
        times = np.arange(6000) + pause * (np.arange(6000) >= 2050)
        hits = find(WALK[2000:2100] + 0.01, pack([WALK], times), metric, **options)
        return ((hits["start"] < 2050) & (hits["end"] >= 2050)).any()

    assert [is_bridged(5), is_bridged(20), is_bridged(20, max_gap=30)] == [True, False, True]


def test_all_room_is_used_when_many_hits_are_wanted(monkeypatch):
    monkeypatch.setattr(refining, "MAX_POSITIONS", 2000)
    hits = find(WALK[:16] + 0.5, [WALK[:200]], n=10**9).sort_values("start")
    free = np.append(hits["start"], 200) - np.append(-1, hits["end"]) - 1
    assert 0 <= free.min() <= free.max() <= 10


def test_a_query_of_some_groups_searches_by_those():
    (team,) = walks([6000], 3, 2, seed=1)
    scene = np.concatenate([WALK[:, None], team], axis=1)
    unseen = scene * [[np.nan], [1], [1], [1]]
    recordings = pack([unseen, scene], groups=["ball", "team", "team", "team"])
    query = retimed(WALK[700:750], 1.2)
    expected = find(query, [WALK]).assign(trajectory=1)
    pd.testing.assert_frame_equal(find(pack([query], groups=["ball"]), recordings), expected)


@pytest.mark.parametrize("metric", [None, DTW()])
def test_named_units_are_converted(metric):
    def table(path, length, time, unit):
        columns = f"t ({unit})", f"x ({length})", f"y ({length})"
        return pd.DataFrame(dict(zip(columns, [time * np.arange(len(path)), *path.T], strict=True)))

    hits = find(table(100 * WALK[300:340] + 1, "cm", 500, "ms"), table(WALK, "m", 0.5, "s"), metric)
    assert hits.iloc[0, 1:3].tolist() == [150, 169.5]


def test_threads_change_nothing():
    query, recordings = retimed(WALK[:200], 1), pack([WALK])
    assert find(query, recordings, DTW(), n_jobs=2).equals(find(query, recordings, DTW()))


@pytest.mark.parametrize(
    ("query", "recordings", "message"),
    [
        ([], [WALK], "The query is empty"),
        (pack([WALK])[:0], [WALK], "The query is empty"),
        (WALK[:1], [WALK], "a single snapshot"),
        (pack([WALK, WALK]), [WALK], "must be one trajectory, not 2"),
        (WALK[:60], [WALK[:50], WALK[:9]], "longer than every recording: it lasts 59, .* 49"),
        (pack([WALK[:5]], np.arange(5)), pack([WALK], 60 * np.arange(6000)), "usual step is 60"),
        (WALK[:50] * 1000, [WALK], "same units"),
        (WALK[:50, 0], [WALK], "has 1-dimensional positions"),
        (pack([WALK[:50] / 9], crs="EPSG:4326"), [WALK], "cannot be compared with plain"),
        (WALK[:50], pack([WALK], NOON + np.arange(6000)), "frame numbers cannot be .* dates"),
        (WALK[:50], pack([WALK], np.arange(6000) / 25), "steps of 0.04"),
        (WALK[:50], pack([WALK], groups=["ball"]), "the groups 'all', but .* 'ball'"),
        (WALK[:50], [np.stack([WALK, WALK + 1], axis=1)], "one object, but .* several"),
    ],
)
def test_bad_input_is_explained(query, recordings, message):
    with pytest.raises(StckError, match=message):
        find(query, recordings)


def test_a_paced_route_is_cut_evenly_in_time():
    line = np.linspace([0, 0], [30, 10], 40)
    speeding = line * np.linspace(0, 1, 40)[:, None]
    assert stck.gram([line, speeding], kernel=Motion())[0, 1] == pytest.approx(1)
    assert stck.gram([line, speeding], kernel=Motion(paced=True))[0, 1] < 0.95
    with pytest.raises(StckError, match="paced must be"):
        Motion(paced="yes").fit([line])
