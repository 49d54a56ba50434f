"""One table of the clusters of every labelled set, with one setting for all."""

import os

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import stck
from benchmarks.scenes import scene

pytestmark = [
    pytest.mark.skipif("STCK_DATA" not in os.environ, reason="the labels are in STCK_DATA"),
    pytest.mark.filterwarnings("ignore::stck.errors.StckWarning"),
]

# The sets that the means are over. With no options, none may be 0.02 below these values of NMI,
# which are those of `KMedoids(metric=STCK())`.
FLOORS = {
    "traffic": 0.95,
    "vmt": 0.82,
    "pedes3": 0.55,
    "i5": 0.50,
    "us_flights": 0.85,
    "libras": 0.58,
    "pendigits": 0.67,
}
SETS = [*FLOORS, "i5sim3", "nfl_snaps"]
# Each takes the true number of clusters, and has the targets for its mean NMI and mean ARI.
METHODS = {
    "GraphClustering()": (lambda k: stck.GraphClustering(), 0.86, 0.76),
    "GraphClustering(k)": (stck.GraphClustering, 0.87, None),
    "KMedoids()": (lambda k: stck.KMedoids(), None, None),
    "KMedoids(k)": (stck.KMedoids, None, None),
    "KMedoids(k, STCK())": (lambda k: stck.KMedoids(k, stck.STCK()), None, None),
    "KMedoids(k, DTW())": (lambda k: stck.KMedoids(k, stck.DTW()), None, None),
}
TARGETS = {("GraphClustering()", name): floor - 0.02 for name, floor in FLOORS.items()}
TARGETS["GraphClustering(k)", "vmt"] = 0.93
# Wang, Zhu and Ting, "Distribution-Based Trajectory Clustering", Table III: NMI with the true k,
# and the best of a search over parameters.
PUBLISHED = {
    "k-medoids on DTW": {"traffic": 0.96, "vmt": 0.92, "pedes3": 0.52},
    "TIDKC": {"traffic": 1.00, "vmt": 0.91, "pedes3": 0.94},
}


def score(record, work, name, model_for, target):
    tracks, _ = scene(name)
    truth = tracks.metadata["label"]
    labels = model_for(truth.nunique()).fit_predict(tracks)
    nmi, ari = normalized_mutual_info_score(truth, labels), adjusted_rand_score(truth, labels)
    figures = f"ARI {ari:.3f}, {labels.max() + 1} clusters for {truth.nunique()}"
    record(f"{work}, {name}", "NMI", figures, nmi, at_least=target)
    return nmi, ari


@pytest.mark.parametrize("method", METHODS)
def test_clustering_quality(record, method):
    model_for, *targets = METHODS[method]
    names = SETS[:-1] if "DTW" in method else SETS  # the last has teams
    scores = {n: score(record, method, n, model_for, TARGETS.get((method, n))) for n in names}
    means = np.mean([scores[name] for name in FLOORS], axis=0)
    for index, mean, target in zip(("NMI", "ARI"), means, targets, strict=True):
        record(f"{method}, mean of {len(FLOORS)} sets", index, "", mean, at_least=target)


def test_the_options_that_a_set_calls_for(record):
    both_ways, timed = stck.Motion(directed=False), stck.Motion(tempo=True)
    for name, metric, takes_k, target in [
        ("pedes3", both_ways, True, 0.97),
        ("pedes3", both_ways, False, None),
        ("i5sim3", timed, False, 0.98),
    ]:

        def model_for(k, metric=metric, takes_k=takes_k):
            return stck.GraphClustering(k if takes_k else "auto", metric)

        score(record, f"GraphClustering({'k, ' * takes_k}{metric!r})", name, model_for, target)
    for method, figures in PUBLISHED.items():
        for name, nmi in figures.items():
            record(f"Published: {method}, {name}", "NMI", "", nmi)
