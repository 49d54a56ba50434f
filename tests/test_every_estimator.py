"""What must hold for each kernel and each learner alike."""

import re

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import stck
from stck import StckError
from stck.measures.registry import MEASURES
from stck.measures.transformers import Distance
from tests.samples import assert_close

TRACKS = [
    (4 * track.positions).round() for track in stck.datasets.make_traffic(36, random_state=0)[0]
]
ESTIMATORS = [
    *(kind() for kind in MEASURES.values()),
    stck.STCK(passes=2),
    stck.STCK(tol=1e-5),
    stck.Embedding(n_components=5),
    stck.NearestNeighbors(n_neighbors=2),
    stck.KMedoids(3),
    stck.GraphClustering(3),
    stck.HDBSCAN(min_cluster_size=2),
    stck.DivisiveClustering(n_clusters=3),
    stck.MultinomialMixture(2, n_zones=4),
    stck.AnomalyDetector(),
    stck.AnomalyDetector(rule="mse"),
]
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def answer(model, queries):
    if isinstance(model, stck.NearestNeighbors):
        return model.kneighbors(queries)[0]
    return getattr(
        model, next(n for n in ("p_values", "transform", "predict") if hasattr(model, n))
    )(queries)


def result(estimator, tracks):
    return answer(clone(estimator).fit(tracks[:30]), tracks[30:])


@each
@pytest.mark.parametrize(
    ("track", "message"),
    [
        (np.empty((0, 2)), "is empty"),
        (np.full((3, 2), np.nan), "is empty"),
        ([[0, 0], [np.inf, 1]], "infinite"),
        (np.ones((3, 3)), "3-dimensional"),
    ],
)
def test_a_bad_trajectory_is_an_error(estimator, track, message):
    with pytest.raises(StckError, match=message):
        clone(estimator).fit([*TRACKS, track])
    with pytest.raises(StckError, match=message):
        answer(clone(estimator).fit(TRACKS), [track])


@each
def test_no_trajectories_and_an_unseen_group_are_errors(estimator):
    with pytest.raises(StckError, match="no trajectories"):
        clone(estimator).fit([])
    with pytest.raises(StckError, match=r"groups 'ball', but .* 'all'"):
        answer(clone(estimator).fit(TRACKS), stck.Trajectories.from_arrays(TRACKS, groups=["ball"]))


@each
def test_the_arrays_type_origin_and_unit_change_nothing(estimator):
    expected = result(estimator, TRACKS)
    converted = [np.asfortranarray(track.astype(np.int16)) for track in TRACKS]
    for track in converted:
        track.flags.writeable = False
    assert_close(result(estimator, converted), expected, 0)
    assert_close(result(estimator, [track + 5e6 for track in TRACKS]), expected, 1e-6)
    unit = 1e-6 if isinstance(estimator, Distance) else 1
    assert_close(result(estimator, [track * 1e-6 for track in TRACKS]) / unit, expected, 1e-5)


@each
@pytest.mark.filterwarnings("ignore::stck.StckWarning")
def test_wild_fixes_and_single_points_give_finite_values(estimator):
    wild = np.vstack([TRACKS[0], [[1e12, 0]], TRACKS[0]])
    tracks = [wild, TRACKS[1][:1], *TRACKS[2:], wild + 1, TRACKS[2][:1]]
    assert np.isfinite(result(estimator, tracks)).all()


def as_tracks(X):
    """scikit-learn's checks pass tables; each row stands for a track along a line."""
    return X if isinstance(X, stck.Trajectories) else list(np.asarray(X, float))


# These ask for what only a table has: a width, a dtype, a sparse form, or scikit-learn's own words.
FOR_TABLES = re.compile("n_features|sparse|dtype_object|complex|1d|1sample|empty_data|not_an_array")
# Two more end by asking that a narrower table be refused, and must get as far as that.
LAST_STEPS = re.compile("number of features in transform|(?i:did not raise).*ValueError")


@pytest.mark.parametrize("estimator", [*ESTIMATORS, stck.KMedoids()], ids=repr)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator, monkeypatch):
    tags = estimator.__sklearn_tags__()
    tags.input_tags.two_d_array = True
    monkeypatch.setattr(type(estimator), "__sklearn_tags__", lambda self: tags)
    read = stck.Trajectories.from_arrays
    monkeypatch.setattr(stck.Trajectories, "from_arrays", lambda X: read(as_tracks(X)))
    checks = [
        c
        for c in check_estimator(estimator, on_fail=None)
        if not FOR_TABLES.search(c["check_name"])
    ]
    failures = {c["check_name"]: str(c["exception"]) for c in checks if c["status"] == "failed"}
    for name in {"check_transformer_general", "check_outliers_train"} & failures.keys():
        assert LAST_STEPS.search(failures.pop(name))
    assert failures == {}
    assert sum(check["status"] == "passed" for check in checks) >= 20


def test_worker_processes_give_the_same_results():
    plays, moves = stck.datasets.make_circular(40, random_state=0)
    pipeline = make_pipeline(stck.STCK(stck.spatial.Centroid()), SVC(kernel="precomputed"))
    grid = {"stck__spatial__sigma": [1e-5, 0.2]}
    searches = [
        GridSearchCV(pipeline, grid, cv=2, n_jobs=n, error_score="raise").fit(plays, moves)
        for n in (1, 2)
    ]
    assert_close(*(search.cv_results_["mean_test_score"] for search in searches), 0)
    assert searches[1].best_params_ == {"stck__spatial__sigma": 0.2}
    model = stck.KMedoids(3).fit(TRACKS)
    parts = joblib.Parallel(2)(joblib.delayed(model.predict)(TRACKS[i : i + 18]) for i in (0, 18))
    assert (np.concatenate(parts) == model.labels_).all()


@pytest.mark.parametrize("kind", [*MEASURES.values(), stck.Embedding])
def test_tables_as_output(kind):
    table = stck.Trajectories.from_arrays(TRACKS).to_frame()
    expected = kind().fit_transform(table)
    with sklearn.config_context(transform_output="pandas"):
        assert_close(kind().fit_transform(table).to_numpy(), expected, 0)
    pipeline = make_pipeline(kind()).set_output(transform="pandas").fit(table)
    assert pipeline.transform(table[table["trajectory"] < 3]).shape == (3, expected.shape[1])


def test_learners_are_deaf_to_the_setting_for_tables():
    model = stck.DivisiveClustering(n_clusters=3, max_samples=9)
    expected = result(model, TRACKS)
    with sklearn.config_context(transform_output="pandas"):
        assert (result(model, TRACKS) == expected).all()
        assert type(stck.Embedding().fit(TRACKS).residuals(TRACKS)) is np.ndarray


def test_a_parameter_of_a_fitted_kernel_takes_effect():
    model = stck.KMedoids(3, stck.STCK(stck.spatial.Centroid(20)).fit(TRACKS))
    assert model.set_params(metric__spatial__sigma=5).fit(TRACKS).metric_.spatial_.sigma_ == 5


@pytest.mark.parametrize("learner", [stck.NearestNeighbors, stck.Embedding])
def test_a_learner_finds_one_path_alike_at_two_rates_under_gak(learner):
    slow, quick = (stck.concat([TRACKS]).resample(n) for n in (200, 100))
    model = learner(stck.GAK()).fit(slow)
    kernel = getattr(model, "metric_", None) or model.kernel_
    assert stck.gram(quick, slow, kernel).diagonal().min() > 0.99
