"""One object of each kind that can be saved, and what it answers.

Run this to write the files of a new format's version. Those of earlier versions never change.
"""

import numpy as np
import pandas as pd

import stck
from stck import STCK, spatial, temporal
from stck.persistence.saving import VERSION
from tests.samples import ROOT

FOLDER = ROOT / "tests/io/saved"


def make():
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
    plays = stck.datasets.make_linear(12, random_state=0)[0].resample(3)
    rooms = cars.assign(room=np.where(cars["x"] > 0, "east", "west"))[["trajectory", "t", "room"]]
    rooms = stck.Trajectories.from_frame(rooms, position="room")
    return {
        "trajectories": ships,
        "stck": STCK(spatial.Distribution({"all": "auto"}), tol=0.01).fit(plays),
        "stck-centroid": STCK(spatial.Centroid(), temporal.Triangular(0.5), passes=2).fit(ships),
        "stck-objectwise": STCK(spatial.ObjectWise(), temporal.Uniform(0.3)).fit(plays),
        "stck-counts": STCK(spatial.Counts(), temporal.Constant()).fit(rooms),
        "gak": stck.GAK().fit(ships),
        "zones": stck.ZoneKernel(5, speed_shape=True).fit(ships),
        "dtw": stck.DTW(spatial.Multinomial()).fit(rooms),
        "kmedoids": stck.KMedoids(max_samples=20).fit(ships),
        "hdbscan": stck.HDBSCAN(stck.Hausdorff(), 2).fit(plays),
        "divisive": stck.DivisiveClustering(n_clusters=3).fit(plays),
        "divisive-embedded": stck.DivisiveClustering(n_clusters=3, max_samples=5).fit(plays),
        "mixture": stck.MultinomialMixture(2, n_zones=4).fit(plays),
        "detector": stck.AnomalyDetector().fit(ships),
        "detector-mse": stck.AnomalyDetector(rule="mse").fit(plays),
        "embedding": stck.Embedding(n_components=4).fit(plays),
        "neighbours": stck.NearestNeighbors(n_neighbors=2).fit(ships),
        "comparison": stck.compare(plays[:6], plays[6:], n_clusters=2),
    }


def answers(obj):
    """Numbers that rest on all that was stored."""
    if isinstance(obj, stck.Trajectories):
        return np.append(stck.gram(obj), obj.metadata["flag"] == "=é")
    if isinstance(obj, stck.Comparison):
        return np.append(obj.shares.drop(columns="medoid"), [obj.p_value, *answers(obj.model)])
    known = (obj.kernel_ if isinstance(obj, stck.Embedding) else obj).trajectories_
    queries = stck.concat([known[:2], known[2:9].resample(4)])
    if isinstance(obj, stck.AnomalyDetector):
        return np.append(obj.p_values(queries), obj.decision_function(queries))
    if isinstance(obj, stck.NearestNeighbors):
        return np.ravel(obj.kneighbors(queries))
    if hasattr(obj, "labels_"):
        return np.concatenate([obj.predict(queries), obj.labels_, obj.medoid_indices_])
    return obj.transform(queries).ravel()


if __name__ == "__main__":
    (folder := FOLDER / str(VERSION)).mkdir()
    for name, obj in (objects := make()).items():
        stck.save(obj, folder / f"{name}.stck")
    np.savez_compressed(
        folder / "answers.npz", **{name: answers(obj) for name, obj in objects.items()}
    )
