"""Evenly spaced snapshots, in time or along the path."""

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, Mask, offsets_of, owners, ranges
from stck.errors import StckError
from stck.memory import require_memory
from stck.trajectories.jumps import without_jumps
from stck.trajectories.layout import Layout
from stck.trajectories.times import ends, unit_clock

# Half-way between two snapshots the earlier one is the nearer, and rounding must not change that.
HALF_WAY = 0.5 + 1e-9


def resample(layout: Layout, n: int, by: str) -> Layout:
    if by == "distance" and layout.categories is not None:
        raise StckError("Categories have no distance to resample by; resample by 'time'.")
    # The way to one wild fix and back would take most of the snapshots.
    return interpolate(without_jumps(layout) if by == "distance" else layout, n, by, ends(layout))


def interpolate(layout: Layout, n: int, by: str, span: tuple[np.ndarray, np.ndarray]) -> Layout:
    """Through all the positions. The new times run evenly over each trajectory's `span`."""
    n_tracks, per_snapshot = len(layout.ids), layout.positions.size // len(layout.times)
    what = f"Resampling {n_tracks:,} trajectories to {n:,} snapshots"
    require_memory(n_tracks * n * (100 + 24 * per_snapshot), what, "ask for fewer")
    steps = np.linspace(0, 1, n) if n > 1 else np.array([0.5])
    (first, last), progress = span, unit_clock(layout).times
    if by == "distance":
        progress = _share_of_path(layout, progress)
    tracks, targets = np.repeat(np.arange(n_tracks), n), np.tile(steps, n_tracks)

    # Complex numbers sort by their real part first, so one search serves all trajectories.
    after = np.searchsorted(owners(layout.lengths) + 1j * progress, tracks + 1j * targets)
    after = np.minimum(after, layout.offsets[tracks + 1] - 1)
    before = np.maximum(after - 1, layout.offsets[tracks])
    gap = progress[after] - progress[before]
    fraction = np.divide(targets - progress[before], gap, out=np.zeros(len(gap)), where=gap > 0)
    is_late = fraction > HALF_WAY
    nearer, farther = np.where(is_late, after, before), np.where(is_late, before, after)

    sizes = np.diff(layout.row_offsets)[nearer]
    rows = ranges(layout.row_offsets[nearer], sizes)
    resampled = layout.with_rows(
        rows,
        offsets=np.arange(n_tracks + 1) * n,
        times=first[tracks] + (last - first)[tracks] * targets,
        row_offsets=offsets_of(sizes),
    )
    partners, is_there = _same_object(layout, rows, np.repeat(farther, sizes))
    pull = np.repeat(np.where(is_late, 1 - fraction, fraction), sizes) * is_there
    if layout.categories is None:
        positions = resampled.positions
        positions += pull[:, None] * (layout.positions.take(partners, axis=0) - positions)
    for name, values in resampled.features.items():
        values += np.nan_to_num(pull * (layout.features[name][partners] - values))
    return resampled


def _same_object(layout: Layout, rows: Ints, snapshots: Ints) -> tuple[Ints, Mask]:
    """The row that each row's object has in another snapshot, and whether it has one."""
    codes, n_objects = layout.objects.codes, len(layout.objects.names)
    if n_objects == 1:
        return snapshots, np.ones(len(rows), dtype=bool)
    keys = layout.snapshot_of_rows() * n_objects + codes
    order = np.argsort(keys, kind="stable")
    wanted = snapshots * n_objects + codes[rows]
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return found, keys[found] == wanted


def moves(layout: Layout) -> tuple[Floats, Mask]:
    """Each row's step since the snapshot before, and whether its object was in that one."""
    snapshots = layout.snapshot_of_rows()
    partners, is_there = _same_object(layout, np.arange(len(snapshots)), snapshots - 1)
    is_there &= snapshots > layout.offsets[layout.track_of_rows()]
    steps = layout.positions - layout.positions.take(partners, axis=0)
    return steps * is_there[:, None], is_there


def _share_of_path(layout: Layout, clock: Floats) -> Floats:
    """How much of its path a trajectory has covered at each snapshot; time, if it never moves."""
    snapshots, (vectors, is_there) = layout.snapshot_of_rows(), moves(layout)
    totals = np.bincount(snapshots, np.linalg.norm(vectors, axis=1))
    steps = totals / np.maximum(np.bincount(snapshots, is_there), 1)
    covered = pd.Series(steps).groupby(owners(layout.lengths)).cumsum().to_numpy()
    total = np.repeat(covered[layout.offsets[1:] - 1], layout.lengths)
    return np.asarray(np.divide(covered, total, out=clock.copy(), where=total > 0))
