import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import stck
from stck import HDBSCAN, StckError, StckWarning

PLAYS, TRUTH = stck.datasets.make_linear(120, noise=0.02, random_state=0)
PLAYS = PLAYS.resample(6)


def test_it_finds_the_clusters_and_their_medoids():
    model, D = HDBSCAN(min_cluster_size=16).fit(PLAYS), stck.distances(PLAYS, metric=stck.Motion())
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    for label, medoid in enumerate(model.medoid_indices_):
        (members,) = np.nonzero(model.labels_ == label)
        assert medoid == members[D[np.ix_(members, members)].sum(axis=1).argmin()]
    np.testing.assert_allclose(model.core_distances_, np.sort(D)[:, 16])


def test_predict_is_the_nearest_label_within_its_core_distance():
    model = HDBSCAN().fit(PLAYS)
    assert model.min_cluster_size_ == 5
    assert (model.predict(PLAYS) == model.labels_).all()
    near, far = PLAYS[3].positions + 1e-4, PLAYS[3].positions + 0.3
    new = stck.Trajectories.from_arrays([near, far], [PLAYS[3].times] * 2)
    assert model.predict(new).tolist() == [model.labels_[3], -1]
    assert model.labels_[3] >= 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_precomputed_matrix_is_accepted_and_never_changed(dtype):
    D = stck.distances(PLAYS, dtype=dtype)
    before, D.flags.writeable = D.copy(), False
    model = HDBSCAN("precomputed", 16).fit(D)
    assert adjusted_rand_score(TRUTH, model.predict(D)) == 1
    assert (before == D).all()
    with pytest.raises(StckError, match="each of the 120 training"):
        model.predict(D[:, :5])


def test_no_clusters_and_too_few_trajectories_are_said():
    with pytest.warns(StckWarning, match="no clusters"):
        model = HDBSCAN().fit(PLAYS[:7])
    assert (model.predict(PLAYS[:2]).tolist(), model.n_clusters_) == ([-1, -1], 0)
    with pytest.raises(StckError, match="only 5 trajectories"):
        HDBSCAN().fit(PLAYS[:5])
