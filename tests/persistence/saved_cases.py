"""One object of each kind that can be saved, and what it answers.

Run this to write the files of a new format's version. Those of earlier versions never change.
"""

from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import clone

import stck
from stck import STCK, spatial, temporal
from stck.persistence.migrations import VERSION
from tests.samples import ROOT

FOLDER = ROOT / "tests/io/saved"


@cache
def sets():
    cars = stck.datasets.make_traffic(24, random_state=0)[0].resample(5).to_frame()
    ships = stck.Trajectories.from_frame(
        pd.DataFrame(
            {
                "trajectory": "00" + cars["trajectory"].astype(str),
                "t": pd.to_datetime(cars["t"].round(), unit="s"),
                "lon": 32 + cars["x"] / 1000,
                "lat": 30 + cars["y"] / 1000,
                "flag": pd.Categorical(np.where(cars["trajectory"] < 9, "=é", None)),
            }
        )
    )
    plays = stck.datasets.make_linear(12, random_state=0)[0]
    # The stored files' plays are timed by their own frames.
    plays = stck.Trajectories.from_arrays([play.positions for play in plays]).resample(3)
    rooms = cars.assign(room=np.where(cars["x"] > 0, "east", "west"))[["trajectory", "t", "room"]]
    rooms = stck.Trajectories.from_frame(rooms, position="room")
    return {"ships": ships, "plays": plays, "rooms": rooms}


# Each estimator, and the set that it is fitted on.
CASES = {
    "stck": (STCK(spatial.Distribution({"all": "auto"}), tol=0.01), "plays"),
    "stck-centroid": (STCK(spatial.Centroid(), temporal.Triangular(0.5), passes=2), "ships"),
    "stck-objectwise": (STCK(spatial.ObjectWise(), temporal.Uniform(0.3)), "plays"),
    "stck-counts": (STCK(spatial.Counts(), temporal.Constant()), "rooms"),
    "motion": (stck.Motion(tempo=True, origin="start", mirror="y"), "ships"),
    "motion-plays": (stck.Motion(directed=False, weights={"all": 2}), "plays"),
    "graph": (stck.GraphClustering(max_samples=15), "ships"),
    "gak": (stck.GAK(), "ships"),
    "zones": (stck.ZoneKernel(5, speed_shape=True), "ships"),
    "dtw": (stck.DTW(spatial.Multinomial()), "rooms"),
    "kmedoids": (stck.KMedoids(max_samples=20), "ships"),
    "hdbscan": (stck.HDBSCAN(stck.Hausdorff(), 2), "plays"),
    "divisive": (stck.DivisiveClustering(n_clusters=3), "plays"),
    "divisive-embedded": (stck.DivisiveClustering(n_clusters=3, max_samples=5), "plays"),
    "mixture": (stck.MultinomialMixture(2, n_zones=4), "plays"),
    "detector": (stck.AnomalyDetector(), "ships"),
    "detector-mse": (stck.AnomalyDetector(rule="mse"), "plays"),
    "detector-sampled": (stck.AnomalyDetector(max_samples=20), "ships"),
    "embedding": (stck.Embedding(n_components=4), "plays"),
    "neighbours": (stck.NearestNeighbors(n_neighbors=2), "ships"),
    "neighbours-indexed": (stck.NearestNeighbors(n_neighbors=2), "ships"),
}


def make():
    ships, plays = sets()["ships"], sets()["plays"]
    models = {name: clone(model).fit(sets()[data]) for name, (model, data) in CASES.items()}
    with patch("stck.learners.search.neighbours.MIN_INDEXED", 1):
        models["neighbours-indexed"].fit(ships)
    return {
        "trajectories": ships,
        **models,
        "comparison": stck.compare(plays[:6], plays[6:], n_clusters=2),
    }


def answers(name, obj):
    """Numbers that rest on all that was stored."""
    if isinstance(obj, stck.Trajectories):
        return np.append(stck.gram(obj), obj.metadata["flag"] == "=é")
    if isinstance(obj, stck.Comparison):
        found = answers("divisive", obj.model)
        return np.append(obj.shares.drop(columns="medoid"), [obj.p_value, *found])
    known = sets()[CASES[name][1]]
    queries = stck.concat([known[:2], known[2:9].resample(4)])
    if isinstance(obj, stck.AnomalyDetector):
        return np.append(obj.p_values(queries), obj.decision_function(queries))
    if isinstance(obj, stck.NearestNeighbors):
        return np.ravel(obj.kneighbors(queries))
    if hasattr(obj, "labels_"):
        return np.concatenate([obj.predict(queries), obj.labels_, obj.medoid_indices_])
    return obj.transform(queries).ravel()


if __name__ == "__main__":
    (folder := FOLDER / str(VERSION)).mkdir(exist_ok=True)
    for name, obj in (objects := make()).items():
        stck.save(obj, folder / f"{name}.stck")
    np.savez_compressed(
        folder / "answers.npz", **{name: answers(name, obj) for name, obj in objects.items()}
    )
