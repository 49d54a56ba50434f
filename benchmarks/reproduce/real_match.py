"""Figures 5 to 8: the methods on both teams' game initiations and scoring opportunities."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, silhouette_score

import stck
from benchmarks.reproduce.methods import MIXTURE, cluster
from stck import soccer
from stck.learners.cluster.choose_k import consistency
from stck.learners.matrix import nearest_in

METHODS = ["STCK dist", "STCK mean", "STCK 1-1", "DTW dist", MIXTURE]
# The paper's twelve frames at 25 Hz, and its width of 0.2 on a pitch that runs from -1 to 1.
SHORTEST, SIGMA = 0.48, 0.2 * 105 / 2
# The paper's numbers of clusters for its team A.
KINDS = {
    "initiations": (soccer.game_initiations, 4),
    "opportunities": (soccer.scoring_opportunities, 6),
}


def _in_slots(plays):
    """STCK 1-1 needs the same objects in every play, so number the four from right to left."""
    table = plays.to_frame()
    ranks = table.groupby(["trajectory", "t", "group"], observed=True)["y"].rank("first")
    table["object"] = table["group"].astype(str) + ranks.astype(int).astype(str)
    # A slot that is never filled is listed without a position.
    firsts = table.drop_duplicates("trajectory").assign(group="team", x=np.nan, y=np.nan)
    absent = [firsts.assign(object=f"team{slot}") for slot in range(1, 5)]
    return stck.Trajectories.from_frame(pd.concat([table, *absent]))


def fit_all():
    """For each of the four sets, each method's model."""
    match, models = soccer.load(*soccer.sample_files()), {}
    for kind, (rule, k) in KINDS.items():
        for side in ("home", "away"):
            plays = _in_slots(rule(match, side, min_duration=SHORTEST))
            name = f"{side} {kind} ({len(plays)})"
            models[name] = {method: cluster(plays, method, k, SIGMA) for method in METHODS}
    return models


def agreement(models):
    """The adjusted Rand index between every two methods, as the mean over the sets."""
    scores = [
        [[adjusted_rand_score(a.labels_, b.labels_) for b in own.values()] for a in own.values()]
        for own in models.values()
    ]
    return pd.DataFrame(np.mean(scores, axis=0), pd.Index(METHODS, name="method"), METHODS)


def quality(models):
    """Silhouette and five-nearest-neighbour consistency, each in the method's own distance."""
    rows = []
    for name, own in models.items():
        for method in METHODS[:-1]:
            model = own[method]
            distances = stck.distances(model.trajectories_, metric=model.metric_, progress=False)
            scores = {
                "silhouette": silhouette_score(distances, model.labels_, metric="precomputed"),
                "consistency": consistency(nearest_in(distances, 5, True).indices, model.labels_),
            }
            rows += [(score, method, name, value) for score, value in scores.items()]
    table = pd.DataFrame(rows, columns=["score", "method", "set", "value"])
    table = table.pivot_table("value", ["score", "method"], "set", sort=False).sort_index(
        level=0, sort_remaining=False
    )
    return table.assign(mean=table.mean(axis=1))
