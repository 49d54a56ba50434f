import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import stck
from stck import GraphClustering, StckError
from stck.learners.cluster.communities import join_nearest
from tests.samples import walks

TRAFFIC, ROUTES = stck.datasets.make_traffic(240, random_state=0)
TRACKS = [track.positions for track in TRAFFIC]


@pytest.mark.parametrize("n", [30, 240])
@pytest.mark.parametrize("metric", [None, stck.DTW()])
def test_it_finds_the_routes_and_their_medoids(n, metric):
    model = GraphClustering(metric=metric).fit(TRAFFIC[:n])
    assert adjusted_rand_score(ROUTES[:n], model.labels_) == 1
    assert (model.predict(TRAFFIC[:n]) == model.labels_).all()
    matrix = stck.distances(TRAFFIC[:n], metric=model.metric_)
    for label, medoid in enumerate(model.medoid_indices_):
        members = np.flatnonzero(model.labels_ == label)
        assert matrix[medoid, members].sum() == pytest.approx(
            matrix[members][:, members].sum(1).min()
        )
    given = GraphClustering(metric="precomputed").fit(matrix)
    assert (given.labels_ == model.labels_).all()
    assert (given.predict(matrix[:9]) == model.labels_[:9]).all()


def test_one_route_is_one_cluster_and_so_are_one_or_two_tracks():
    traffic, routes = stck.datasets.make_traffic(2400, random_state=0)
    for tracks in (traffic[routes == 1], TRACKS[:1], TRACKS[:1] * 9, TRACKS[:2]):
        assert GraphClustering().fit(tracks).n_clusters_ == 1


def test_any_given_number_is_met_and_the_same_each_time():
    matrix = stck.distances(walks([9] * 30))
    for k in range(1, 31):
        first, second = (GraphClustering(k, "precomputed").fit_predict(matrix) for _ in range(2))
        assert len(set(first)) == k
        assert (first == second).all()
    with pytest.raises(StckError, match="the 12 trajectories have only 3 distinct shapes"):
        GraphClustering(5).fit(TRACKS[:3] * 4)


def test_joining_single_members_is_wards_linkage():
    from scipy.cluster.hierarchy import cut_tree, ward
    from scipy.spatial.distance import pdist, squareform

    gaps = pdist(np.random.default_rng(0).normal(size=(40, 3)))
    joined = join_nearest(squareform(gaps) ** 2, np.ones(40, int), 6)
    assert adjusted_rand_score(joined, cut_tree(ward(gaps), 6)[:, 0]) == 1


def test_copies_bursts_and_wild_fixes_change_no_cluster():
    expected, rng = GraphClustering().fit_predict(TRACKS), np.random.default_rng(0)
    assert (GraphClustering().fit_predict(TRACKS * 8)[:240] == expected).all()
    spoiled = [
        np.insert(track, 20, track[20] + rng.normal(0, 0.1, (100 * bool(n % 3), 2)), axis=0)
        for n, track in enumerate(TRACKS)
    ]
    for number in (0, 3, 6):
        spoiled[number][9] += 5000
    assert (GraphClustering().fit_predict(spoiled) == expected).all()


@pytest.mark.parametrize("random_state", range(3))
def test_a_few_far_tracks_are_not_lost_by_the_sample(random_state):
    traffic, routes = stck.datasets.make_traffic(1500, random_state=0)
    tracks = stck.concat([traffic, [track + 1000 for track in TRACKS[:10]]])
    model = GraphClustering(max_samples=250, random_state=random_state).fit(tracks)
    assert len(model.sample_indices_) < 300
    assert adjusted_rand_score(routes, model.labels_[:-10]) == 1
    assert not set(model.labels_[-10:]) & set(model.labels_[:-10])
    assert (model.predict(tracks) == model.labels_).all()
