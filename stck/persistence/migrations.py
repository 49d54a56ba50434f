"""From the objects of each stored format to those of the next.

To change what a kind stores, raise `VERSION` and add a step. A step names attributes by their text,
and never asks a class for them, so that it stays right when the classes move on.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from stck.persistence.encoding import Stored
from stck.trajectories.geography import flat_map_for, is_in_degrees, on_map
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.units import unit_of_times

VERSION = 2

_LEARNERS_1 = {
    "KMedoids": "metric", "HDBSCAN": "metric", "NearestNeighbors": "metric",
    "DivisiveClustering": "kernel", "AnomalyDetector": "kernel", "MultinomialMixture": "",
}  # fmt: skip
_ESTIMATORS_1 = (
    *_LEARNERS_1, "Embedding", "STCK", "GAK", "ZoneKernel", "DTW", "Hausdorff",
    "Distribution", "Centroid", "ObjectWise", "Counts", "Multinomial",
    "Gaussian", "Triangular", "Uniform", "Constant",
)  # fmt: skip
_RENAMED_1 = {
    "_clusters": "_division",
    "clusters": "_division",
    "_rate": "rate",
    "_n_neighbors": "n_neighbors",
}
# These are derived again, or were scikit-learn's.
_DROPPED_1 = (
    "_ids", "_known", "_n_peers", "_are_shunned", "_has_motion", "_n_features_out",
    "_sklearn_output_config",
)  # fmt: skip


def _from_format_1(item: Stored) -> None:
    """Format 1 held all the attributes of an estimator, its parameters among them."""
    if item.kind.startswith("own "):
        return
    state = {_RENAMED_1.get(k, k): v for k, v in item.state.items() if k not in _DROPPED_1}
    if item.kind in _ESTIMATORS_1:
        names = [name for name in state if name == name.strip("_")]
        state["parameters"] = {name: state.pop(name) for name in names}
    if item.kind in _LEARNERS_1 and "trajectories_" in state:
        tracks, norms = state.pop("trajectories_"), state.pop("_norms", None)
        measure = state.pop(f"{_LEARNERS_1[item.kind]}_", None)
        size = state.pop("_n_training", None) or len(_layout_of(tracks)["ids"])
        if tracks is not None:
            training = Stored("Tracks", {"size": size, "measure": measure, "members": tracks})
        elif norms is not None:
            training = Stored("GramMatrix", {"size": size, "norms": norms})
        else:
            training = Stored("DistanceMatrix", {"size": size})
        state["_training"] = training
        if "_matrix" in state:
            matrix = state.pop("_matrix")
            state["_data"] = matrix if tracks is None else tracks
    if "schema_" in state and state.get("trajectories_") is not None:
        state["schema_"].state["units"] = _units_of(_layout_of(state["trajectories_"]))
    if "scores_" in state:
        is_known = state["parameters"]["criterion"] == "silhouette"
        state["silhouette_"] = state["scores_"].get(state["n_clusters_"]) if is_known else None
    if "_traffic" in state:
        traffic = state.pop("_traffic")
        state["_is_for_motion"] = False
        state["_schema"] = traffic and _flat_schema(traffic.state["layout"].state)
    item.kind, item.state = {"Clusters": "Division"}.get(item.kind, item.kind), state


def _layout_of(tracks: Stored) -> dict[str, Any]:
    return tracks.state["layout"].state


def _units_of(layout: dict[str, Any]) -> Stored:
    return Stored("Units", {"time": unit_of_times(layout["times"], None)})


def _flat_schema(fields: dict[str, Any]) -> Stored:
    """That of a detector's paths, which format 1 derived on loading: always on a flat map."""
    labels: dict[str, Any] = {name: Labels(**fields[name].state) for name in ("objects", "groups")}
    layout = Layout(**fields | labels)
    layout = on_map(layout, flat_map_for(layout) if is_in_degrees(layout.crs) else layout.crs)
    state = {
        "space": layout.space,
        "groups": layout.groups.names,
        "origin": np.median(layout.positions, axis=0),
        "sampling": "frames",
        "length": None,
        "crs": layout.crs,
        "units": _units_of(fields),
    }
    return Stored("Schema", state)


STEPS: dict[int, Callable[[Stored], None]] = {1: _from_format_1}


def migrate(items: list[Stored], version: int) -> None:
    """In place. Each item comes after those that it holds."""
    for step in range(version, VERSION):
        for item in items:
            STEPS[step](item)
