"""Past `max_samples`, no learner makes the whole matrix."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import stck
from stck.engine.scheduling import output
from stck.learners.cluster.splitting import Features, Squares, auto_max_mse, divide
from tests.samples import assert_close

PLAYS, MOVES = stck.datasets.make_linear(400, noise=0.025, random_state=0)
TRAFFIC, _ = stck.datasets.make_traffic(400, random_state=0)


@pytest.fixture
def _no_whole_matrix(monkeypatch):
    def require(n_bytes, *words):
        assert n_bytes < 8 * 400 * 400

    monkeypatch.setattr(output, "require_memory", require)


@pytest.mark.usefixtures("_no_whole_matrix")
def test_medoids_and_k_come_from_a_sample():
    model = stck.KMedoids(max_samples=80).fit(PLAYS)
    assert len(model.sample_indices_) == 80
    assert set(model.medoid_indices_) <= set(model.sample_indices_)
    assert adjusted_rand_score(MOVES, model.labels_) == 1
    assert (model.predict(PLAYS) == model.labels_).all()
    to_medoids = stck.distances(PLAYS, PLAYS[model.medoid_indices_], model.metric_)
    assert model.inertia_ == pytest.approx(to_medoids.min(axis=1).sum())
    assert stck.KMedoids(4).fit(PLAYS[:50]).sample_indices_ is None


@pytest.mark.usefixtures("_no_whole_matrix")
def test_splits_come_from_an_embedding():
    model = stck.DivisiveClustering(max_samples=80).fit(PLAYS)
    assert model.embedding_ is not None
    assert adjusted_rand_score(MOVES, model.labels_) == 1
    assert (model.predict(PLAYS[:50]) == model.labels_[:50]).all()
    with pytest.raises(stck.StckError, match="only 3 distinct"):
        stck.DivisiveClustering(n_clusters=5, max_samples=9).fit(list(PLAYS[:3]) * 9)


def test_features_split_as_their_matrix_does():
    random = np.random.default_rng(0)
    features, residuals = random.normal(size=(90, 5)) * [5, 3, 2, 1, 1], np.full(90, 0.3)
    squares = np.square(features[:, None] - features).sum(axis=2) + 0.6 * (1 - np.eye(90))
    spaces = Features(features, residuals), Squares(squares)
    assert_close(*map(auto_max_mse, spaces))
    for actual, expected in zip(*(divide(space, 0, 7) for space in spaces), strict=True):
        assert_close(actual, expected, 1e-8)


@pytest.mark.usefixtures("_no_whole_matrix")
@pytest.mark.parametrize("rule", ["conformal", "mse"])
def test_the_detector_learns_from_a_sample(rule):
    detector = stck.AnomalyDetector(rule=rule, max_samples=150)
    verdicts, sample = detector.fit_predict(TRAFFIC), detector.sample_indices_
    assert 0.01 < np.mean(verdicts < 0) < (0.09 if rule == "conformal" else 0.2)
    assert detector.outliers_.tolist() == sample[verdicts[sample] < 0].tolist()
    on_the_sample = stck.AnomalyDetector(detector.kernel_, rule).fit(TRAFFIC[sample])
    pd.testing.assert_frame_equal(detector.explain(TRAFFIC), on_the_sample.explain(TRAFFIC))


@pytest.mark.usefixtures("_no_whole_matrix")
def test_the_default_rule_needs_no_matrix_at_any_size():
    assert len(stck.AnomalyDetector().fit(TRAFFIC).outliers_) == 20


def test_a_track_among_outliers_finds_a_normal_one_beyond_them():
    line = np.linspace([0, 0], [1, 0], 5)
    spread = [np.add(line, [0, 0.01 * i]) for i in range(300)] + [
        np.add(line, [0, 9 + i]) for i in range(13)
    ]
    detector = stck.AnomalyDetector(stck.DTW()).fit(spread)
    assert set(range(300, 313)) <= set(detector.outliers_)
    normal = np.setdiff1d(range(313), detector.outliers_)
    assert (
        detector.explain([np.add(line, [0, 30]), spread[-1]])["nearest"].tolist()
        == [normal[-1]] * 2
    )


def test_a_comparison_tests_a_small_set_against_a_sampled_one(monkeypatch):
    monkeypatch.setitem(stck.KMedoids.__init__.__kwdefaults__, "max_samples", 40)
    found = stck.compare(PLAYS[MOVES == 0][:5], PLAYS[MOVES > 0], n_clusters=3)
    assert found.p_value <= 0.01
    assert found.shares[["n_a", "n_b"]].sum().tolist() == [5, 300]
