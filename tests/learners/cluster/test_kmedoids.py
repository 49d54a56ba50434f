import importlib.util
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score

import stck
from stck import KMedoids, StckError, StckWarning
from tests.samples import walks

PLAYS, TRUTH = stck.datasets.make_linear(60, noise=0.02, random_state=0)
HAS_EXTRA = importlib.util.find_spec("sklearn_extra") is not None
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="`make test-oldest` has scikit-learn-extra")
SOLVERS = ["fasterpam", pytest.param("sklearn-extra", marks=needs_extra)]


def blobs(sizes, dims=2, seed=0):
    centres = np.repeat(np.arange(len(sizes)) * 30.0, sizes)[:, None]
    return pairwise_distances(centres + np.random.default_rng(seed).normal(size=(sum(sizes), dims)))


@pytest.mark.parametrize("solver", SOLVERS)
def test_it_finds_the_clusters_and_predicts_new_plays(solver):
    model = KMedoids(4, solver=solver).fit(PLAYS[:40])
    assert model.labels_[model.medoid_indices_].tolist() == [0, 1, 2, 3]
    assert (model.predict(PLAYS[:40]) == model.labels_).all()
    assert adjusted_rand_score(TRUTH, [*model.labels_, *model.predict(PLAYS[40:])]) == 1


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("k", [1, 2, 3, 12])
def test_the_loss_is_the_least_possible_on_a_small_set(solver, k):
    D = stck.distances(walks([5] * 12))
    least = min(D[list(medoids)].min(axis=0).sum() for medoids in combinations(range(12), k))
    assert KMedoids(k, "precomputed", solver=solver).fit(D).inertia_ == pytest.approx(least)


@pytest.mark.skipif(HAS_EXTRA, reason="scikit-learn-extra is installed")
def test_the_missing_extra_gives_the_install_command():
    with pytest.raises(StckError, match=r"pip install .*sklearn-extra"):
        KMedoids(4, solver="sklearn-extra").fit(PLAYS)


def test_clusters_are_numbered_by_size():
    assert KMedoids(3, "precomputed").fit_predict(blobs([2, 4, 3])).tolist() == [
        2,
        2,
        0,
        0,
        0,
        0,
        1,
        1,
        1,
    ]


@pytest.mark.parametrize("criterion", ["silhouette", "hartigan", "consistency"])
def test_each_criterion_scores_by_its_definition_and_finds_the_blobs(criterion):
    D = blobs([8, 9, 8, 10], dims=8)
    model = KMedoids(metric="precomputed", criterion=criterion).fit(D)
    assert (model.n_clusters_, list(model.scores_)) == (4, list(range(2, 31)))
    fits = {k: KMedoids(k, "precomputed").fit(D) for k in (3, 4, 20, 21)}
    errors = {k: (D[fit.medoid_indices_].min(axis=0) ** 2).sum() for k, fit in fits.items()}
    for k in (3, 20):
        labels = fits[k].labels_
        expected = {
            "silhouette": silhouette_score(D, labels, metric="precomputed"),
            "hartigan": (errors[k] / errors[k + 1] - 1) * (len(D) - k - 1),
            "consistency": np.mean(labels[np.argsort(D)[:, 1:6]] == labels[:, None]),
        }
        assert model.scores_[k] == pytest.approx(expected[criterion])


def test_weak_structure_is_reported_with_the_runners_up():
    with pytest.warns(StckWarning, match=r"weak: k = \d+ .* runners-up were k = \d+, \d+, \d+"):
        KMedoids(metric="precomputed").fit(blobs([40], dims=30))


@pytest.mark.parametrize("criterion", ["silhouette", "hartigan"])
def test_repeated_shapes_never_give_an_empty_cluster(criterion):
    shapes = walks([5, 6, 7], 4, 2)
    tracks = [
        shape[:, order] for order in ([0, 1, 2, 3], [3, 1, 0, 2], [2, 3, 1, 0]) for shape in shapes
    ]
    with pytest.raises(StckError, match="only 3 distinct shapes"):
        KMedoids(5).fit(tracks)
    assert KMedoids(criterion=criterion).fit_predict(tracks).tolist() == [0, 1, 2] * 3


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_precomputed_matrix_is_accepted_and_never_changed(dtype, solver):
    D = stck.distances(PLAYS, dtype=dtype)
    before, D.flags.writeable = D.copy(), False
    model = KMedoids(4, "precomputed", solver=solver).fit(D)
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert (model.predict(D[:7]) == model.labels_[:7]).all()
    assert (before == D).all()


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (KMedoids(5), walks([3] * 4), "5 clusters from only 4"),
        (KMedoids(), walks([3] * 2), "from only 2"),
        (KMedoids(), [[0, 1]] * 5, "only 1 distinct"),
        (KMedoids(0), PLAYS, "n_clusters must"),
        (KMedoids(criterion="elbow"), PLAYS, "criterion must"),
        (KMedoids(solver="pam"), PLAYS, "solver must"),
        (KMedoids(metric="euclidean"), PLAYS, "metric must"),
        (KMedoids(2), blobs([5]), "not a set of trajectories"),
        (KMedoids(2, "precomputed"), PLAYS, "matrix of numbers"),
        (KMedoids(2, "precomputed"), blobs([5])[:3], "square"),
        (KMedoids(2, "precomputed"), np.exp(-blobs([5])), "not stck.gram"),
        (KMedoids(2, "precomputed"), np.triu(blobs([5])), "symmetric"),
        (KMedoids(2, "precomputed"), blobs([5]) * np.nan, "finite"),
        (KMedoids(2, "precomputed"), -blobs([5]), "not below 0"),
    ],
)
def test_what_cannot_be_clustered_is_explained(model, data, message):
    with pytest.raises(StckError, match=message):
        model.fit(data)


def test_screening_chooses_what_all_starts_would(monkeypatch):
    matrix = stck.distances(stck.datasets.make_traffic(300, random_state=0)[0])
    thorough = stck.KMedoids(metric="precomputed").fit(matrix)
    monkeypatch.setattr("stck.learners.cluster.choose_k.MAX_UNSCREENED", 0)
    screened = stck.KMedoids(metric="precomputed").fit(matrix)
    assert (screened.labels_ == thorough.labels_).all()
    assert max(screened.scores_.values()) == max(thorough.scores_.values())


def test_weak_structure_is_reported_for_a_given_k_too():
    points = np.random.default_rng(0).random((60, 12))
    matrix = pairwise_distances(points)
    with pytest.warns(StckWarning, match=r"weak: k = 3 has a silhouette of 0\.\d+\.$"):
        model = KMedoids(3, "precomputed").fit(matrix)
    assert model.silhouette_ == pytest.approx(silhouette_score(points, model.labels_))


def test_a_score_that_still_rises_at_the_last_k_is_reported():
    points = np.eye(40).repeat(3, axis=0) + np.random.default_rng(0).normal(0, 0.001, (120, 40))
    with pytest.warns(StckWarning, match="still rising at k = 30"):
        KMedoids(metric="precomputed").fit(pairwise_distances(points))
