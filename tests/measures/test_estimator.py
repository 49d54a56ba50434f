import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import stck
from stck import STCK
from stck.spatial import Centroid, Distribution
from tests.samples import assert_close, pack, plays, walks


def test_an_unfitted_kernel_is_fitted_on_the_columns_and_left_untouched():
    train, test, kernel = walks([5, 9, 7]), [10 * track for track in walks([4, 6], seed=1)], STCK()
    assert (stck.gram(test, train, kernel) == clone(kernel).fit(train).transform(test)).all()
    assert_close(stck.gram(train[:1], train, kernel), stck.gram(train)[:1], 1e-14)
    with pytest.raises(NotFittedError):
        kernel.transform(test)


def test_a_fitted_kernel_keeps_its_widths():
    kernel, wide = STCK(Centroid()).fit(walks([5, 9])), [10 * track for track in walks([4, 6])]
    assert kernel.spatial.sigma == "auto"
    fixed = STCK(Centroid(kernel.spatial_.sigma_))
    assert_close(stck.gram(wide, kernel=kernel), stck.gram(wide, kernel=fixed))


def test_a_failed_fit_leaves_the_kernel_unfitted():
    kernel = STCK().fit(walks([5, 9]))
    with pytest.raises(stck.StckError):
        kernel.set_params(passes=0).fit(walks([3]))
    with pytest.raises(NotFittedError):
        kernel.transform(walks([3]))


def test_a_fitted_kernel_pickles():
    X = pack(*plays())
    kernel = STCK().fit(X)
    assert (pickle.loads(pickle.dumps(kernel)).transform(X[:3]) == kernel.transform(X[:3])).all()


def test_cross_validation_equals_slices_of_one_matrix():
    X, y = pack(*plays([5, 8, 6] * 10, absent=0.2)), np.arange(30) % 2
    kernel, machine = STCK(Distribution(2.0)), SVC(kernel="precomputed")
    scores = [
        cross_val_score(model, data, y, scoring="roc_auc", error_score="raise")
        for model, data in [
            (make_pipeline(kernel, machine), X),
            (machine, stck.gram(X, kernel=kernel)),
        ]
    ]
    assert_close(*scores)


def test_grid_search_reaches_the_spatial_width():
    X, y = stck.datasets.make_circular(40, random_state=0)
    pipeline = make_pipeline(STCK(Centroid()), SVC(kernel="precomputed"))
    search = GridSearchCV(
        pipeline, {"stck__spatial__sigma": [1e-5, 0.2]}, cv=2, error_score="raise"
    )
    assert search.fit(X, y).best_params_ == {"stck__spatial__sigma": 0.2}


def test_nested_parameters_reach_default_parts():
    assert stck.KMedoids().set_params(metric__directed=False).metric.directed is False
    model = stck.KMedoids(metric=STCK()).set_params(metric__temporal__sigma=0.1)
    assert model.metric.temporal.sigma == 0.1
    assert STCK().temporal is None


@pytest.mark.parametrize("by", ["time", "distance"])
def test_sampling_resamples_to_the_median_length_of_the_fit(by):
    train, test = pack(*plays((5, 9, 30), absent=0.2)), pack(*plays((1, 50), seed=1))
    expected = stck.gram(test.resample(9, by), train.resample(9, by))
    assert_close(stck.gram(test, train, STCK(sampling=by)), expected)


def test_sampling_by_distance_ignores_waits():
    direct = np.column_stack([np.arange(10.0), np.zeros(10)])
    waiting = np.vstack([np.zeros((30, 2)), direct])
    assert stck.gram([direct, waiting])[0, 1] < 0.8
    assert_close(stck.gram([direct, waiting], kernel=STCK(sampling="distance")), 1)


def test_dates_can_be_compared_with_frame_numbers():
    tracks, times = plays()
    dates = [np.datetime64("2024-03-31") + t * np.timedelta64(40, "ms") for t in times]
    assert_close(
        stck.gram(pack(tracks, dates), pack(tracks, times)), stck.gram(pack(tracks, times))
    )


@pytest.mark.parametrize("kernel", [STCK(sampling="time"), STCK(tol=0.01), stck.GAK()])
def test_what_is_kept_between_queries_follows_the_fit_and_the_parameters(kernel):
    changed = {"band": 99} if isinstance(kernel, stck.GAK) else {"tol": 0.3}
    for train in walks([20, 30, 40]), walks([25, 9, 33], seed=1):
        kernel.fit(train)
        for seed, parameters in enumerate([{}, {}, changed]):
            queries = walks([12] * (seed + 1), seed=seed + 2)
            values = kernel.set_params(**parameters).transform(queries)
            assert (values == stck.gram(queries, train, clone(kernel))).all()
