import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import stck
from benchmarks import scenes
from stck import AnomalyDetector, StckError, StckWarning
from stck.measures import computing
from tests.samples import assert_close, walks

TRAINING, ROUTES = stck.datasets.make_traffic(240, random_state=0)
NEW, NEW_ROUTES = stck.datasets.make_traffic(120, random_state=1)


@pytest.fixture(scope="module")
def detector():
    return AnomalyDetector().fit(TRAINING)


# Each measurement that is scaled on so few tracks costs some alarms, and Motion has one more.
@pytest.mark.parametrize(
    ("kernel", "n", "rate", "least"),
    [(stck.STCK(), 19, 0.05, 0.7), (None, 19, 0.05, 0.6), (None, 39, 0.2, 0.7)],
)
def test_the_rate_holds_even_on_small_training_sets(kernel, n, rate, least):
    tracks, rng = stck.Trajectories.from_arrays(walks([8] * 600)), np.random.default_rng(0)
    draws = (rng.permutation(600) for _ in range(60))
    model = AnomalyDetector(kernel, false_alarm_rate=rate)
    alarms = [model.fit(tracks[order[:n]]).predict(tracks[order[n:]]) < 0 for order in draws]
    assert least * rate < np.mean(alarms) < 1.3 * rate


@pytest.mark.parametrize(
    ("change", "reason", "words"),
    [
        (scenes.reverse, "route", "from the usual routes"),
        (lambda tracks: scenes.with_detour(tracks, 8), "detour", "came back"),
        (lambda tracks: scenes.with_stop(tracks, 3), "pace", "stopped for"),
        (lambda tracks: scenes.faster(tracks, 3), "pace", "took"),
    ],
)
def test_spoiled_tracks_get_the_right_reason(detector, change, reason, words):
    table = detector.explain(change(NEW))
    assert table["is_abnormal"].all()
    assert ((table["reason"] == reason) & table["detail"].str.contains(words)).mean() > 0.9


def test_a_wait_is_abnormal_only_where_others_do_not_wait():
    def waiting(tracks, distance):
        arrays, times = [np.array(track.positions) for track in tracks], []
        for array, track in zip(arrays, tracks, strict=True):
            row = np.argmax(np.linalg.norm(array - array[0], axis=1) > distance)
            array[row + 1] = array[row]
            times.append(track.times + 30 * (np.arange(len(array)) > row))
        return stck.Trajectories.from_arrays(arrays, times)

    model = AnomalyDetector().fit(waiting(TRAINING, 5))
    assert (model.explain(waiting(NEW, 5))["reason"] == "pace").mean() < 0.1
    assert (model.explain(waiting(NEW, 50))["reason"] == "pace").mean() > 0.9


def test_it_says_where_and_when_and_what_is_nearest(detector):
    track = NEW[0]
    strayed, times = np.array(track.positions), np.array(track.times)
    strayed[20] += 15
    times[31:] += 60
    waited = np.array(track.positions)
    waited[31] = waited[30]
    clock = pd.Timestamp("2024-05-01") + pd.to_timedelta(times, unit="s")
    table = pd.concat(
        detector.explain(stck.Trajectories.from_arrays([points], [when]))
        for points, when in ((strayed, track.times), (waited, clock))
    )
    assert table["reason"].tolist() == ["detour", "pace"]
    assert_close(table[["x", "y"]].iloc[0], strayed[20])
    assert table["t"].iloc[0] == track.times[20]
    assert clock[27] <= table["t"].iloc[1] <= clock[30]
    assert (ROUTES[table["nearest"]] == NEW_ROUTES[0]).all()


@pytest.mark.filterwarnings("ignore:.*tie for the greatest")
@pytest.mark.parametrize("rule", ["conformal", "mse"])
@pytest.mark.parametrize(
    "kernel", [None, stck.GAK(), stck.ZoneKernel(), stck.ZoneKernel(zones="dirac")], ids=repr
)
def test_an_unseen_route_is_caught(kernel, rule):
    verdicts = AnomalyDetector(kernel, rule).fit(TRAINING[ROUTES != 2]).predict(NEW)
    assert (verdicts[NEW_ROUTES == 2] == -1).all()
    assert (verdicts[NEW_ROUTES != 2] == 1).mean() > (0.9 if rule == "conformal" else 0.6)


@pytest.mark.parametrize("rule", ["conformal", "mse"])
def test_the_outputs_agree_with_each_other_and_in_any_batch(monkeypatch, rule):
    model = AnomalyDetector(rule=rule)
    own = model.fit_predict(TRAINING)
    mixed = stck.concat([NEW[:40], TRAINING, scenes.reverse(NEW[:5])])
    table = model.explain(mixed)
    assert (model.predict(mixed)[40:280] == own).all()
    assert np.flatnonzero(own < 0).tolist() == model.outliers_.tolist()
    assert ((model.decision_function(mixed) < 0) == table["is_abnormal"]).all()
    assert ((table["reason"] != "") == table["is_abnormal"]).all()
    assert not np.isin(table["nearest"], model.outliers_).any()
    assert table.attrs["n_alarms"] == table["is_abnormal"].sum()
    if rule == "conformal":
        assert ((model.p_values(mixed) <= 0.05) == table["is_abnormal"]).all()
        assert table.attrs["n_expected"] == pytest.approx(0.05 * 285)
    monkeypatch.setattr(computing, "PART_ENTRIES", 240 * 7)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).explain(mixed), table)


def test_a_stray_training_track_is_listed_and_stays_abnormal():
    data = stck.concat([TRAINING[ROUTES == 0], scenes.reverse(TRAINING[ROUTES == 0][:1])])
    model = AnomalyDetector().fit(data)
    assert model.outliers_.tolist() == [20]
    assert model.predict(data[20:]).tolist() == [-1]


def test_other_categories_are_not_mistaken_for_a_training_track():
    def visits(words):
        rows = [(n, t, room) for n, word in enumerate(words) for t, room in enumerate(word)]
        frame = pd.DataFrame(rows, columns=["trajectory", "t", "room"])
        return stck.Trajectories.from_frame(frame, position="room")

    training = visits("a" * n + "b" * n + "b" for n in range(1, 31))
    model = AnomalyDetector(stck.STCK(stck.spatial.Multinomial())).fit(training)
    assert model.predict(training[9:10]).tolist() == [1]
    assert model.predict(visits(["x" * 10 + "y" * 11])).tolist() == [-1]


def test_plays_are_ranked_by_their_two_nearest_neighbours():
    plays, _ = stck.datasets.make_linear(90, random_state=0)
    D = stck.distances(plays, plays[:60], stck.Motion())
    np.fill_diagonal(D, np.inf)
    routes = np.sort(D)[:, :2].mean(axis=1)
    scores = AnomalyDetector().fit(plays[:60]).score_samples(plays[60:])
    assert np.corrcoef(scores, routes[60:])[0, 1] == pytest.approx(-1)
    K = stck.gram(plays, plays[:60], stck.Motion())
    assert_close(AnomalyDetector("precomputed").fit(K[:60]).score_samples(K[60:]), scores, 1e-6)


def test_the_papers_rule_uses_the_true_distance_to_the_mean():
    model = AnomalyDetector(rule="mse", alpha=3).fit(TRAINING)
    K, k = model.kernel_.transform(TRAINING), model.kernel_.transform(NEW)
    labels = model._rule._division.labels
    sizes = np.bincount(labels)
    members = np.eye(len(sizes))[labels] / sizes
    within = (members.T @ K @ members).diagonal()
    squares, errors = 1 + within - 2 * k @ members, sizes * (1 - within)
    mse = (errors + errors.sum() / (240 - len(sizes))) / sizes
    ratios = squares.min(axis=1) / mse[squares.argmin(axis=1)]
    assert_close(model.score_samples(NEW), -ratios, 1e-8)
    assert (model.predict(NEW) == np.where(ratios <= 3, 1, -1)).all()


def test_units_change_no_verdict(detector):
    def convert(tracks):
        arrays = [track.positions * 100 + 5e6 for track in tracks]
        return stck.Trajectories.from_arrays(arrays, [track.times * 1000 + 1e9 for track in tracks])

    scores = AnomalyDetector().fit(convert(TRAINING)).score_samples(convert(NEW))
    assert_close(scores, detector.score_samples(NEW), 1e-6)


def test_a_rate_out_of_reach_is_a_warning():
    with pytest.warns(StckWarning, match="only 18 training tracks .* at least 19"):
        assert AnomalyDetector().fit(TRAINING[:18]).predict(scenes.reverse(NEW)).min() == 1
    with pytest.warns(StckWarning, match="30 of the 30 training tracks tie"):
        model = AnomalyDetector().fit([np.ones((3, 2))] * 30)
    assert model.predict([np.ones((3, 2)) + 1e-13, np.zeros((3, 2))]).tolist() == [1, -1]


def test_tracks_of_one_point_have_finite_scores():
    model = AnomalyDetector().fit(walks([1] * 25 + [4] * 5))
    assert np.isfinite(model.score_samples(walks([1, 9], seed=1))).all()


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"rule": "svm"}, TRAINING, "rule must be one of"),
        ({"false_alarm_rate": 5}, TRAINING, "a share below 1"),
        ({"false_alarm_rate": 0}, TRAINING, "false_alarm_rate must be"),
        ({"n_neighbors": 0}, TRAINING, "n_neighbors must be"),
        ({"rule": "mse", "alpha": -1}, TRAINING, "alpha must be"),
        ({"rule": "mse", "kernel": stck.DTW()}, TRAINING, "positive semi-definite"),
        ({"kernel": "precomputed"}, 2 * np.eye(30), "ones on its diagonal"),
        ({}, TRAINING[:2], "at least 3 trajectories"),
    ],
)
def test_mistakes_are_named(options, data, message):
    model = AnomalyDetector(**options)
    with pytest.raises(StckError, match=message):
        model.fit(data)
    with pytest.raises(NotFittedError):
        model.predict(data)


@pytest.mark.parametrize(
    ("shape", "message"), [((3,), "3-dimensional"), ((2, 2), "single objects")]
)
def test_new_data_of_another_kind_is_refused(detector, shape, message):
    with pytest.raises(StckError, match=message):
        detector.predict(walks([5], *shape))
