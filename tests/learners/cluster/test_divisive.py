import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import stck
from stck import DivisiveClustering, StckError
from tests import oracle
from tests.samples import assert_close, walks

TRAFFIC, ROUTES = stck.datasets.make_traffic(180, random_state=0)


@given(st.integers(0, 999), st.integers(1, 9), st.booleans())
def test_splits_match_a_full_eigendecomposition(seed, k, normalize):
    tracks, kernel = walks([5] * 30, seed=seed), stck.STCK(normalize=normalize)
    K, model = (
        stck.gram(tracks, kernel=kernel),
        DivisiveClustering(kernel, n_clusters=k).fit(tracks),
    )
    clusters, mse = oracle.divisive(K, k)
    found = {frozenset(np.flatnonzero(model.labels_ == label)) for label in range(k)}
    assert found == set(map(frozenset, clusters))
    assert_close(model.mse_, mse)

    members = np.eye(k)[model.labels_] / np.bincount(model.labels_)
    to_means = K.diagonal()[:, None] + (members.T @ K @ members).diagonal() - 2 * K @ members
    assert (model.predict(tracks) == to_means.argmin(axis=1)).all()
    assert_close(model.cluster_mse_, (to_means * members).sum(axis=0))
    nearest = np.where(members > 0, to_means, np.inf).min(axis=0)
    assert_close(to_means[model.medoid_indices_, range(k)], nearest)

    K.flags.writeable = False
    precomputed = DivisiveClustering("precomputed", n_clusters=k).fit(K)
    assert (precomputed.labels_ == model.labels_).all()
    assert (precomputed.predict(K[:9]) == model.predict(tracks[:9])).all()


@pytest.mark.parametrize("kernel", [None, stck.GAK(sampling="time"), stck.ZoneKernel()], ids=repr)
def test_the_routes_are_found(kernel):
    labels = DivisiveClustering(kernel, n_clusters=12).fit_predict(TRAFFIC)
    assert adjusted_rand_score(ROUTES, labels) > 0.95


def test_it_stops_at_the_first_error_within_the_limit():
    model = DivisiveClustering(max_mse=0.2).fit(TRAFFIC)
    fewer = DivisiveClustering(n_clusters=model.n_clusters_ - 1).fit(TRAFFIC)
    assert model.mse_ <= 0.2 < fewer.mse_
    assert DivisiveClustering(max_mse=0.2, n_clusters=3).fit(TRAFFIC).n_clusters_ == 3
    assert DivisiveClustering(max_mse=5, n_clusters=3).fit(TRAFFIC).n_clusters_ == 1


def test_equal_tracks_and_single_ones_make_one_cluster():
    assert DivisiveClustering().fit_predict(walks([4]) * 5).tolist() == [0] * 5
    assert DivisiveClustering().fit_predict(walks([4])).tolist() == [0]


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"kernel": stck.DTW()}, TRAFFIC, r"positive semi-definite kernel, which DTW\(\) is not"),
        ({"kernel": stck.STCK(passes=2)}, TRAFFIC, "passes=2"),
        ({"kernel": stck.GAK(log=True)}, TRAFFIC, "log=True"),
        ({"kernel": "precomputed"}, 1 - np.eye(3), "use stck.gram"),
        ({"max_mse": 0}, TRAFFIC, "max_mse must be"),
        ({"n_clusters": 5}, walks([4, 5, 6]) * 3, "only 3 distinct"),
        ({"n_clusters": 5}, walks([4] * 4), "only 4 distinct"),
    ],
)
def test_mistakes_are_named(options, data, message):
    with pytest.raises(StckError, match=message):
        DivisiveClustering(**options).fit(data)
