import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stck
from stck import NearestNeighbors
from stck.engine.scheduling import workers
from stck.learners.search import neighbours
from stck.measures.indexing import members, searching
from tests.samples import assert_close, walks

TRAFFIC, _ = stck.datasets.make_traffic(600, random_state=0)
METRICS = [stck.Motion(), stck.Motion(tempo=True), stck.STCK(), stck.DTW(), stck.Hausdorff()]


@pytest.fixture(scope="module", autouse=True)
def _always_through_the_index():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "MIN_INDEXED", 1)
        patch.setattr(searching, "MAX_SHARE", 1)
        patch.setattr(searching, "MAX_BATCH", 4)
        yield


def assert_as_the_matrix(model, queries, matrix, count):
    """In squares, which is what rounding moves. Only it may change an order."""
    distances, indices = model.kneighbors(queries, count)
    tolerance = 1e-12 * matrix[np.isfinite(matrix)].max(initial=1) ** 2
    assert_close(distances**2, np.sort(matrix)[:, :count] ** 2, tolerance)
    assert_close(distances**2, np.take_along_axis(matrix, indices, 1) ** 2, tolerance)
    assert (np.diff(np.sort(indices)) > 0).all()
    radius = np.median(distances[:, -1]) * (1 + 1e-6)
    for row, gaps, found in zip(matrix, *model.radius_neighbors(queries, radius), strict=True):
        assert sorted(found) == np.flatnonzero(row <= radius).tolist()
        assert_close(gaps**2, np.sort(row[found]) ** 2, tolerance)
    return indices


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@settings(max_examples=12)
@given(st.integers(2, 120), st.integers(1, 40), st.integers(1, 9), st.integers(0, 999))
def test_the_index_gives_what_the_scan_does(metric, n, count, longest, seed):
    rng, count = np.random.default_rng(seed), min(count, n - 1)
    # On a grid, so that there are ties, and with copies.
    shapes = [rng.integers(0, 30, 2) + rng.integers(-1, 2, (k, 2)).cumsum(0) for k in
              rng.integers(1, longest + 1, n)]  # fmt: skip
    tracks = [shapes[i] for i in rng.integers(0, n, n)]
    queries = [*shapes[:8], shapes[0] + 1e3, shapes[1] * 1e9]
    model = NearestNeighbors(metric).fit(tracks)
    assert model._training.index is not None
    matrix = stck.distances(queries, tracks, model.metric_)
    indices = assert_as_the_matrix(model, queries, matrix, count)
    if not metric.positive_semidefinite:  # whole numbers tie exactly
        assert (indices[:8] == np.argsort(matrix, kind="stable")[:8, :count]).all()
    own = stck.distances(tracks, metric=model.metric_) + np.diag([np.inf] * n)
    assert_as_the_matrix(model, None, own, count)


@pytest.mark.parametrize("metric", [*METRICS, stck.GAK(), stck.STCK(tol=0.01)], ids=repr)
def test_it_passes_over_most_tracks_and_is_saved(metric, monkeypatch, tmp_path):
    stck.save(NearestNeighbors(metric).fit(TRAFFIC[5:]), tmp_path / "search.stck")
    model, shares = stck.load(tmp_path / "search.stck"), []
    search_batch = searching._search_batch

    def spy(*arguments):
        shares.append((n_met := search_batch(*arguments)) / arguments[3].size)
        return n_met

    monkeypatch.setattr(searching, "_search_batch", spy)
    monkeypatch.setattr(members, "MAX_COLUMNS", 50)
    monkeypatch.setattr(workers, "WORTH_THREADS", 0)
    for query in TRAFFIC[:5]:
        assert_as_the_matrix(model, query, stck.distances(query, TRAFFIC[5:], model.metric_), 3)
    assert np.mean(shares) < 0.3


@pytest.mark.parametrize("metric", [stck.Motion(), stck.DTW(), stck.Hausdorff()], ids=repr)
@pytest.mark.parametrize("span", [0.1, 60])
def test_degrees_near_and_far(metric, span):
    rng = np.random.default_rng(0)
    tracks = rng.uniform(-span, span, (150, 1, 2)) + rng.normal(0, span / 30, (150, 4, 2))
    known, near, far = (
        stck.Trajectories.from_arrays(part, crs="EPSG:4326")
        for part in (tracks[9:], tracks[:9], tracks[:9] * 0.1 + [170, -50])
    )
    model = NearestNeighbors(metric).fit(known)
    for queries in near, far:
        assert_as_the_matrix(model, queries, stck.distances(queries, known, model.metric_), 4)


def test_plays_and_measures_without_bounds():
    plays, _ = stck.datasets.make_linear(100, random_state=0)
    for metric, has_index in (stck.Motion(), True), (stck.STCK(normalize=False), False):
        model = NearestNeighbors(metric).fit(plays[6:])
        assert (model._training.index is not None) == has_index
        assert_as_the_matrix(model, plays[:6], stck.distances(plays[:6], plays[6:], metric), 5)


@pytest.mark.parametrize("share", [0, 1])
def test_learners_build_one_for_a_large_job_and_may_give_it_up(share, monkeypatch):
    tracks, built, build = walks([9] * 200), [], searching.build_index
    labels = stck.GraphClustering().fit_predict(tracks)
    scores = stck.AnomalyDetector().fit(tracks[:150]).score_samples(tracks)
    for name, value in {"MIN_MEMBERS": 9, "MIN_QUERIES": 9, "MAX_SHARE": share}.items():
        monkeypatch.setattr(searching, name, value)
    monkeypatch.setattr(searching, "build_index", lambda *a: built.append(1) or build(*a))
    assert (stck.GraphClustering().fit_predict(tracks) == labels).all()
    assert_close(stck.AnomalyDetector().fit(tracks[:150]).score_samples(tracks), scores, 1e-9)
    assert len(built) >= 3


def test_a_radius_on_a_matrix_and_a_bad_one():
    points = np.array([0, 0, 1, 5])
    model = NearestNeighbors("precomputed").fit(abs(points[:, None] - points))
    found = model.radius_neighbors(radius=1, return_distance=False)
    assert [row.tolist() for row in found] == [[1, 2], [0, 2], [0, 1], []]
    assert model.radius_neighbors([[3, 0, 9, 0]])[1][0].tolist() == [1, 3]
    for radius in -1, np.nan, "near":
        with pytest.raises(stck.StckError, match="radius must be"):
            model.radius_neighbors(radius=radius)
