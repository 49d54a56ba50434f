import numpy as np
import pandas as pd
import pytest
from scipy.stats import multinomial
from sklearn.metrics import adjusted_rand_score

import stck
from stck import MultinomialMixture, StckError
from tests.samples import assert_close, walks


def bags(model, data):
    return model.vocabulary_.count(model.schema_.conform(data.layout))


@pytest.mark.parametrize("noise", [0.005, 0.05, 0.25])
def test_linear_moves_are_found(noise):
    plays, truth = stck.datasets.make_linear(noise=noise, random_state=0)
    model = MultinomialMixture(4).fit(plays)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert (model.predict(plays) == model.labels_).all()
    assert model.labels_[model.medoid_indices_].tolist() == [0, 1, 2, 3]


def test_words_are_counted_by_group():
    # The ball goes east and waits. The player goes south, leaves, and returns: that is no move.
    play = [[[0, 0], [10, 1]], [[1, 0], [10, 0]], [[1, 0], [np.nan] * 2], [[1, 0], [11, 0]]]
    data = stck.Trajectories.from_arrays([play, play], groups=["ball", "team"])
    zones, directions = [4, 0, 0, 3], [0, 1, 0, 0, 0, 0, 1, 0]
    counts = bags(MultinomialMixture(1, n_zones=2).fit(data), data)
    assert counts.tolist() == [zones + directions] * 2


def test_the_fit_is_a_fixed_point_of_em():
    data = stck.Trajectories.from_arrays(walks([3] * 60))
    model = MultinomialMixture(3, n_zones=4).fit(data)
    counts, shares = bags(model, data), model.predict_proba(data)
    joint = model.weights_ * [
        [multinomial.pmf(bag, bag.sum(), words) for words in model.word_probabilities_]
        for bag in counts
    ]
    assert_close(shares, joint / joint.sum(axis=1, keepdims=True))
    words = shares.T @ counts + 0.1
    assert_close(model.word_probabilities_, words / words.sum(axis=1, keepdims=True), 1e-3)


def test_categories_are_words_and_new_ones_are_left_out():
    def visits(*rooms):
        rows = [(n, t, room) for n, word in enumerate(rooms) for t, room in enumerate(word)]
        frame = pd.DataFrame(rows, columns=["trajectory", "t", "room"])
        return stck.Trajectories.from_frame(frame, position="room")

    model = MultinomialMixture(2).fit(visits("bbc", "cbb", "bcb", "dde", "ede"))
    assert model.labels_.tolist() == [0, 0, 0, 1, 1]
    assert model.predict(visits("aae", "bz")).tolist() == [1, 0]


def test_too_many_clusters_are_refused():
    with pytest.raises(StckError, match="only 3 distinct"):
        MultinomialMixture(5).fit(walks([4, 5, 6]) * 3)


def test_clusters_that_stay_empty_are_dropped_with_a_warning():
    plays, _ = stck.datasets.make_circular(noise=0.05, random_state=0)
    with pytest.warns(stck.StckWarning, match=r"Only \d of the 4 clusters have members"):
        model = MultinomialMixture(4).fit(plays)
    assert np.unique(model.labels_).tolist() == list(range(model.n_clusters_))
    assert (model.predict(plays) == model.labels_).all()
