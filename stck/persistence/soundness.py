"""Compiled loops trust their indices, so those of a file must stay inside their arrays."""

from typing import Any

import numpy as np

from stck.engine.scheduling import LEAF
from stck.learners.training import Tracks
from stck.measures.indexing import Index
from stck.measures.kernels.zones.partition import Partition
from stck.trajectories.layout import Labels, Layout


def _are_offsets(offsets: np.ndarray, n_runs: int, n_values: int) -> bool:
    is_rising = offsets.dtype == np.int64 and (np.diff(offsets) > 0).all()
    return bool(
        is_rising and offsets.shape == (n_runs + 1,) and offsets[[0, -1]].tolist() == [0, n_values]
    )


def is_sound(value: Any) -> bool:
    if isinstance(value, Labels):
        return bool(((value.codes >= 0) & (value.codes < len(value.names))).all())
    if isinstance(value, Layout):
        n_rows, n_snapshots = len(value.positions), len(value.times)
        return (
            _are_offsets(value.offsets, len(value.ids), n_snapshots)
            and _are_offsets(value.row_offsets, n_snapshots, n_rows)
            and value.objects.codes.shape == value.groups.codes.shape == (n_rows,)
            and all(values.shape == (n_rows,) for values in value.features.values())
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
    if isinstance(value, Index):
        order, (n_leaves, width, size) = value.order, value.leaves.shape
        n_members = np.count_nonzero(order >= 0)
        return bool(
            (value.leaves.dtype.name, size, order.dtype.name) == ("float32", LEAF, "int64")
            and order.shape == (n_leaves * LEAF,)
            and np.array_equal(np.sort(order[:n_members]), np.arange(n_members))
            and _are_offsets(value.edges, len(value.edges) - 1, width)
        )
    if isinstance(value, Tracks) and value.index is not None:
        return bool(np.count_nonzero(value.index.order >= 0) == len(value.members))
    return True
