import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stck
from stck import NearestNeighbors
from stck.engine.alignment import bundles
from stck.engine.convolution import sums
from stck.engine.scheduling import tiles
from stck.measures import computing
from tests.samples import assert_close, walks

TRACKS = walks(np.random.default_rng(0).integers(1, 30, 50))
TRACKS += TRACKS[:9]


def by_sorting(matrix, count):
    order = np.argsort(matrix, kind="stable")[:, :count]
    return np.take_along_axis(matrix, order, 1), order


@pytest.mark.parametrize("metric", [stck.Motion(), stck.STCK(), stck.DTW(), stck.Hausdorff()])
def test_the_nearest_are_those_of_the_whole_matrix(metric, monkeypatch):
    matrix = stck.distances(TRACKS, metric=metric)
    for loop in (sums.Convolution, bundles.Alignment):
        monkeypatch.setattr(loop, "side", tiles.Side(7, 90))
    monkeypatch.setattr(computing, "PART_POSITIONS", 100)
    model = NearestNeighbors(metric, 6).fit(TRACKS)
    for queries, rows in ((TRACKS[:20], matrix[:20]), (None, matrix + np.diag([np.inf] * 59))):
        (distances, indices), (expected, order) = model.kneighbors(queries), by_sorting(rows, 6)
        assert_close(distances, expected, 1e-7)
        assert_close(np.take_along_axis(rows, indices, 1), expected, 1e-7)
        assert (indices[:, 0] == order[:, 0]).mean() > 0.8


@given(st.integers(2, 40), st.integers(1, 39), st.integers(0, 99))
def test_ties_go_to_the_earlier(n, count, seed):
    points, count = np.random.default_rng(seed).integers(0, 4, n), min(count, n - 1)
    matrix = abs(np.subtract.outer(points, points)).astype(np.float32)
    model = NearestNeighbors("precomputed", count).fit(matrix)
    assert (model.kneighbors(matrix)[1] == by_sorting(matrix, count)[1]).all()
    assert (model.kneighbors()[1] == by_sorting(matrix + 9 * np.eye(n), count)[1]).all()


def test_the_graph_and_too_many_neighbours():
    model = NearestNeighbors(n_neighbors=2).fit(TRACKS[:4])
    graph = model.kneighbors_graph(mode="distance").toarray()
    assert np.count_nonzero(graph) == 8
    assert_close(graph[graph > 0], stck.distances(TRACKS[:4], metric=stck.Motion())[graph > 0])
    with pytest.raises(stck.StckError, match="4 neighbours among only 3"):
        model.kneighbors(n_neighbors=4)
