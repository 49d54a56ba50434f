"""An index: a key for each trajectory, whose distances are lower bounds, in leaves of like ones."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from stck.arrays import Floats, Ints, offsets_of
from stck.engine.scheduling import LEAF, Workers, as_leaves
from stck.measures.base import Measure
from stck.measures.computing import Execution
from stck.measures.indexing.members import Conformed, Packed, distances
from stck.trajectories import Trajectories
from stck.trajectories.snapshots import Snapshots

# A kernel's key holds its features along the principal axes of some members, and what they leave.
N_LANDMARKS, N_AXES = 64, 31
# Axes with less than this share of the first one's variance would magnify rounding.
WEAKEST_AXIS = 1e-5
# Added to each residual, so that its root does not magnify rounding either. No bound grows by it.
RESIDUAL_FLOOR = 1e-6
ROWS_AT_ONCE = 2**13


class Ready(NamedTuple):
    """What an index derives from its members, and does not store."""

    members: Conformed | Packed
    landmarks: Snapshots


@dataclass(frozen=True, eq=False)
class Index:
    order: Ints  # the members, leaf after leaf; -1 fills the last leaf
    leaves: np.ndarray  # their keys
    edges: Ints  # where each vector of a key starts
    landmarks: Ints  # none for a distance, which has keys of its own
    axes: Floats  # from the kernel's values with the landmarks to features

    def ready(self, measure: Measure, members: Trajectories, workers: Workers) -> Ready:
        if self not in _READY:
            self._prepare(measure, measure._conform(measure.schema_, members.layout), workers)
        return _READY[self]

    def _prepare(self, measure: Measure, members: Snapshots, workers: Workers) -> None:
        kind = Packed if measure._packs_apart else Conformed
        landmarks = members.take(self.landmarks)
        _READY[self] = Ready(kind(measure, members, self.order, workers), landmarks)

    def keys(
        self, measure: Measure, snapshots: Snapshots, landmarks: Snapshots, workers: Workers
    ) -> list[Floats]:
        if not len(self.landmarks):
            return measure._keys(snapshots)
        n, features = len(snapshots.layout.ids), []
        for start in range(0, n, ROWS_AT_ONCE):
            rows = snapshots.take(np.arange(start, min(start + ROWS_AT_ONCE, n)))
            features.append(_kernel(measure, rows, landmarks, workers) @ self.axes)
        keys = np.vstack(features)
        residuals = (1 - np.einsum("ij,ij->i", keys, keys)).clip(0)
        return [np.column_stack([keys, np.sqrt(residuals + RESIDUAL_FLOOR)])]

    def own_keys(self) -> Floats:
        """Those of the members, leaf after leaf."""
        return self.leaves.transpose(0, 2, 1).reshape(len(self.order), -1)[self.order >= 0]


_READY: WeakKeyDictionary[Index, Ready] = WeakKeyDictionary()


def _kernel(measure: Measure, rows: Snapshots, columns: Snapshots, workers: Workers) -> Floats:
    return 1 - np.square(distances(measure, rows, columns, workers)) / 2


def similar_together(keys: Floats) -> Ints:
    """The order of a k-d tree's leaves."""
    from scipy.spatial import KDTree

    return np.asarray(KDTree(keys, LEAF // 2).indices, np.int64)


def is_on_the_map(
    measure: Measure, rows: Trajectories | None, columns: Trajectories | None
) -> bool:
    """Whether they are measured as at fit. Keys on a flat map say nothing about the globe."""
    sides = ([] if side is None else [side.layout] for side in (rows, columns))
    return measure._schema_for(*sides) is measure.schema_


def build_index(measure: Measure, members: Trajectories, execution: Execution) -> Index | None:
    """None if the measure has no bounds, or if it is not computed here and in float64."""
    if execution.backend != "cpu" or not is_on_the_map(measure, None, members):
        return None
    workers, snapshots = (
        Workers(execution.n_jobs),
        measure._conform(measure.schema_, members.layout),
    )
    nothing = np.empty(0, np.int64)
    index = Index(nothing, nothing, nothing, landmarks=nothing, axes=np.empty(0))
    # A band makes whole pairs score 0, and warns of that each time that they are packed.
    is_plain = getattr(measure, "normalize", True) and getattr(measure, "band", None) is None
    if measure.positive_semidefinite and is_plain:
        chosen = np.random.default_rng(0).permutation(len(members))[:N_LANDMARKS].copy()
        landmarks = snapshots.take(chosen)
        variances, axes = np.linalg.eigh(_kernel(measure, landmarks, landmarks, workers))
        kept = np.flatnonzero(variances > WEAKEST_AXIS * variances[-1])[-N_AXES:]
        index = replace(index, landmarks=chosen, axes=axes[:, kept] / np.sqrt(variances[kept]))
    if not (vectors := index.keys(measure, snapshots, snapshots.take(index.landmarks), workers)):
        return None
    keys, edges = np.hstack(vectors), offsets_of([vector.shape[1] for vector in vectors])
    del vectors
    order = np.append(similar_together(keys), np.full(-len(keys) % LEAF, -1))
    index = replace(index, order=order, leaves=as_leaves(keys[order.clip(0)]), edges=edges)
    del keys
    index._prepare(measure, snapshots, workers)
    return index
