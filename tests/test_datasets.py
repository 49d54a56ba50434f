import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import stck
from stck.datasets import make_circular, make_linear
from tests.samples import assert_close


def test_linear_plays_follow_the_papers_appendix():
    plays, labels = make_linear(4, noise=0, random_state=0)
    narrow, wide = [-0.2, -0.1, 0, 0.1, 0.2], [-0.6, -0.5, 0, 0.5, 0.6]
    ends = [(narrow, 1, narrow), (narrow, 0, narrow), (wide, 1, narrow), (narrow, 0, wide)]
    assert (labels.tolist(), sorted(plays.lengths)) == ([0, 1, 2, 3], [6, 6, 11, 11])
    for play, (first, y, last) in zip(plays, ends, strict=True):
        assert_close(np.sort(play.positions[[0, -1], :, 0]), [first, last])
        assert_close(play.positions[[0, -1], :, 1].T, [[y, 1 - y]] * 5)


def test_circular_plays_differ_only_in_who_turns_which_way():
    plays, _ = make_circular(4, noise=0, random_state=0)
    turns = []
    for play in plays:
        by_radius = play.positions[:, np.argsort(play.positions[0, :, 0])]
        assert_close(np.linalg.norm(by_radius, axis=2), [[0.25, 0.5, 0.75, 1]] * len(play))
        turns.append(np.sign(by_radius[1, :, 1]).tolist())
    assert turns == [[1, 1, 1, 1], [-1, -1, -1, -1], [1, 1, -1, -1], [-1, -1, 1, 1]]


@pytest.mark.parametrize(
    ("make", "kernel"),
    [
        (make_linear, stck.STCK()),
        (make_linear, stck.STCK(passes=2)),
        (make_circular, stck.STCK(passes=2)),
        (make_circular, stck.STCK(sampling="time")),
        (make_circular, stck.STCK(stck.spatial.Centroid())),
    ],
)
def test_the_kernels_recover_the_clusters(make, kernel):
    plays, labels = make(noise=0.005, random_state=1)
    assert adjusted_rand_score(labels, stck.KMedoids(4, kernel).fit_predict(plays)) == 1
