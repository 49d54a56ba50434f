"""The classes that a saved file may name, and the state that it holds of each.

A record is stored as its fields. Any other class lists its attributes in `_stored`, and an
estimator also has its parameters, of which a later one may be missing and take its default.
"""

from dataclasses import fields, is_dataclass
from typing import Any

from sklearn.base import BaseEstimator

from stck.engine.scheduling import is_cluster
from stck.errors import StckError
from stck.learners.anomaly import AnomalyDetector
from stck.learners.anomaly.calibration import Scale
from stck.learners.anomaly.rules import ClusterError, Conformal
from stck.learners.cluster import (
    HDBSCAN,
    DivisiveClustering,
    GraphClustering,
    KMedoids,
    MultinomialMixture,
)
from stck.learners.cluster.bags import Vocabulary
from stck.learners.cluster.splitting import Division
from stck.learners.comparison import Comparison
from stck.learners.embedding import Embedding
from stck.learners.search.neighbours import NearestNeighbors
from stck.learners.training import DistanceMatrix, GramMatrix, Tracks
from stck.measures import spatial, temporal
from stck.measures.base import Estimator
from stck.measures.indexing import Index
from stck.measures.kernels.motion.groups import PieceKernel
from stck.measures.kernels.zones.partition import Partition
from stck.measures.registry import MEASURES
from stck.persistence.soundness import is_sound
from stck.trajectories import Trajectories
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.schema import Schema
from stck.trajectories.units import Units

State = dict[str, Any]

KERNEL_PARTS = (
    spatial.Distribution, spatial.Centroid, spatial.ObjectWise, spatial.Counts, spatial.Multinomial,
    temporal.Gaussian, temporal.Triangular, temporal.Uniform, temporal.Constant, PieceKernel,
)  # fmt: skip
ESTIMATORS = (
    *MEASURES.values(), Embedding, NearestNeighbors, AnomalyDetector,
    KMedoids, HDBSCAN, DivisiveClustering, MultinomialMixture, GraphClustering,
)  # fmt: skip
RECORDS = (
    Trajectories, Layout, Labels, Units, Schema, Partition, Vocabulary, Division, Scale,
    Tracks, DistanceMatrix, GramMatrix, Index, Comparison,
)  # fmt: skip
KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (*KERNEL_PARTS, *ESTIMATORS, *RECORDS, Conformal, ClusterError)
}
OWN_BASES = (spatial.SpatialKernel, temporal.TemporalKernel)
OWN = "own "


def require_storable(value: Any) -> Any:
    if not isinstance(value, (Trajectories, Comparison, *ESTIMATORS, *OWN_BASES)):
        raise StckError(
            f"save stores trajectories, kernels and learners, not {type(value).__name__}."
        )
    return value


def name_and_state(value: Any) -> tuple[str, State]:
    name = type(value).__name__
    if isinstance(value, Trajectories):
        return "Trajectories", {"layout": value.layout, "metadata": value.metadata}
    if KINDS.get(name) is not type(value):
        if not isinstance(value, OWN_BASES):
            raise StckError(f"A {name} cannot be saved; use numbers, text or dates.")
        return OWN + name, dict(vars(value))
    if is_dataclass(value):
        stored = (field.name for field in fields(value) if field.metadata.get("stored", True))
        return name, {field: getattr(value, field) for field in stored}
    if type(value) in RECORDS:
        return name, value._asdict()
    state = {key: vars(value)[key] for key in getattr(value, "_stored", ()) if key in vars(value)}
    if isinstance(value, BaseEstimator):
        state["parameters"] = _off_the_network(value.get_params(deep=False))
    return name, state


def _off_the_network(parameters: State) -> State:
    """A file must not decide where the user's data is sent."""
    return parameters | {"backend": "cpu"} if is_cluster(parameters.get("backend")) else parameters


def build(name: str, state: State, own_kernels: dict[str, type]) -> Any:
    if name.startswith(OWN):
        if (own := name.removeprefix(OWN)) not in own_kernels:
            raise StckError(
                f"This uses your own kernel {own!r}; pass its class with kernels=[{own}]."
            )
        value: Any = object.__new__(own_kernels[own])
        vars(value).update(state)
        return value
    if (kind := KINDS[name]) in RECORDS:
        if "execution" in state or not is_sound(value := kind(**state)):
            raise ValueError(f"an unsound {name}")
        return value
    is_estimator = issubclass(kind, BaseEstimator)
    value = (
        kind(**_off_the_network(state.pop("parameters"))) if is_estimator else object.__new__(kind)
    )
    if not set(state) <= set(getattr(kind, "_stored", ())):
        raise ValueError(f"an unknown attribute of {name}")
    vars(value).update(state)
    if isinstance(value, Estimator) and value.__sklearn_is_fitted__():
        value._restore()
    return value
