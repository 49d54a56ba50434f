"""The classes that a saved file may name.

Their attributes are part of the format. Renaming one needs a new version, and a migration.
"""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from stck.engine.scheduling import is_cluster
from stck.errors import StckError
from stck.learners.anomaly import AnomalyDetector
from stck.learners.anomaly.calibration import Scale
from stck.learners.anomaly.rules import ClusterError, Conformal
from stck.learners.anomaly.traffic import Traffic
from stck.learners.cluster import HDBSCAN, DivisiveClustering, KMedoids, MultinomialMixture
from stck.learners.cluster.bags import Vocabulary
from stck.learners.cluster.splitting import Division
from stck.learners.comparison import Comparison
from stck.learners.embedding import Embedding
from stck.learners.search.neighbours import NearestNeighbors
from stck.measures import spatial, temporal
from stck.measures.distances.dtw import DTW
from stck.measures.distances.hausdorff import Hausdorff
from stck.measures.kernels.gak import GAK
from stck.measures.kernels.stck import STCK
from stck.measures.kernels.zones import ZoneKernel
from stck.measures.kernels.zones.partition import Partition
from stck.trajectories import Trajectories
from stck.trajectories.layout import Labels, Layout
from stck.trajectories.schema import Schema

KERNEL_PARTS = (
    spatial.Distribution, spatial.Centroid, spatial.ObjectWise, spatial.Counts, spatial.Multinomial,
    temporal.Gaussian, temporal.Triangular, temporal.Uniform, temporal.Constant,
)  # fmt: skip
ESTIMATORS = (
    STCK, GAK, ZoneKernel, DTW, Hausdorff, Embedding, NearestNeighbors, AnomalyDetector,
    KMedoids, HDBSCAN, DivisiveClustering, MultinomialMixture,
)  # fmt: skip
# These are built from their fields, and the rest are given their attributes.
RECORDS = (
    Trajectories, Layout, Labels, Schema, Partition, Vocabulary, Division, Scale, Traffic,
    Comparison,
)  # fmt: skip
KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (*KERNEL_PARTS, *ESTIMATORS, *RECORDS, Conformal, ClusterError)
} | {"Clusters": Division}
OWN_BASES = (spatial.SpatialKernel, temporal.TemporalKernel)
OWN = "own "


def require_storable(value: Any) -> Any:
    if not isinstance(value, (Trajectories, Comparison, *ESTIMATORS, *OWN_BASES)):
        raise StckError(
            f"save stores trajectories, kernels and learners, not {type(value).__name__}."
        )
    return value


def name_and_state(value: Any) -> tuple[str, dict[str, Any]]:
    name = type(value).__name__
    if isinstance(value, Trajectories):
        return "Trajectories", {"layout": value.layout, "metadata": value.metadata}
    if KINDS.get(name) is not type(value):
        if not isinstance(value, OWN_BASES):
            raise StckError(f"A {name} cannot be saved; use numbers, text or dates.")
        return OWN + name, dict(vars(value))
    if isinstance(value, Traffic):
        return name, {"layout": value.layout}
    if is_dataclass(value):
        return name, {field.name: getattr(value, field.name) for field in fields(value)}
    return name, value._asdict() if type(value) in RECORDS else _off_the_network(vars(value))


def _off_the_network(state: dict[str, Any]) -> dict[str, Any]:
    """A file must not decide where the user's data is sent."""
    return state | {"backend": "cpu"} if is_cluster(state.get("backend")) else state


def build(name: str, state: dict[str, Any], own_kernels: dict[str, type]) -> Any:
    if name.startswith(OWN) and name.removeprefix(OWN) not in own_kernels:
        own = name.removeprefix(OWN)
        raise StckError(f"This uses your own kernel {own!r}; pass its class with kernels=[{own}].")
    kind = own_kernels[name.removeprefix(OWN)] if name.startswith(OWN) else KINDS[name]
    if kind in RECORDS:
        value = kind(**state)
    else:
        value = object.__new__(kind)
        vars(value).update(_off_the_network(state))
    if not _is_sound(value):
        raise ValueError(f"an unsound {name}")
    return value


def _are_offsets(offsets: np.ndarray, n_runs: int, n_values: int) -> bool:
    is_rising = offsets.dtype == np.int64 and (np.diff(offsets) > 0).all()
    return bool(
        is_rising and offsets.shape == (n_runs + 1,) and offsets[[0, -1]].tolist() == [0, n_values]
    )


def _is_sound(value: Any) -> bool:
    """Compiled loops trust these indices, so a file's must stay inside their arrays."""
    if isinstance(value, Labels):
        return bool(((value.codes >= 0) & (value.codes < len(value.names))).all())
    if isinstance(value, Layout):
        n_rows, n_snapshots = len(value.positions), len(value.times)
        return (
            _are_offsets(value.offsets, len(value.ids), n_snapshots)
            and _are_offsets(value.row_offsets, n_snapshots, n_rows)
            and value.objects.codes.shape == value.groups.codes.shape == (n_rows,)
            and value.positions.ndim == 2
            and bool(np.isfinite(value.positions).all())
        )
    if isinstance(value, Partition):
        (n_zones, dims), cuts = value.centroids.shape, np.arange(len(value.cut_axes))[:, None]
        leads_on = np.where(value.children < 0, ~value.children < n_zones, cuts < value.children)
        return bool(
            value.children.shape == (n_zones - 1, 2) == (len(value.cut_places), 2)
            and value.lower.shape == value.upper.shape == (n_zones, dims)
            and (leads_on & (value.children < len(cuts))).all()
            and np.isin(value.cut_axes, range(dims)).all()
        )
    return True
