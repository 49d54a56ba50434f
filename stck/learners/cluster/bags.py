"""Trajectories as counts of words: where each group was, and which way it moved."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stck.arrays import Floats, Ints
from stck.measures.kernels.zones.partition import Partition, partition
from stck.measures.kernels.zones.strings import locate
from stck.memory import require_memory
from stck.trajectories.layout import Layout
from stck.trajectories.resampling import moves
from stck.trajectories.snapshots import Snapshots

# A move is along the first axis within this share of its longest, so that rounding breaks no tie.
TIED = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Each group's words: a zone or category, and then two directions for each axis."""

    scene: Partition | None
    categories: tuple[str, ...]

    @classmethod
    def fit(cls, snapshots: Snapshots, n_zones: int) -> Self:
        if (categories := snapshots.layout.categories) is not None:
            return cls(None, categories)
        return cls(partition(snapshots.inlier_axes, n_zones), ())

    def count(self, snapshots: Snapshots) -> Floats:
        """The (trajectories, words) counts. A category that was not seen at fit is left out."""
        layout = snapshots.layout
        if self.scene is None:
            places = layout.locations().among(self.categories).codes
            return _bag(layout, places, len(self.categories))
        zones = locate(snapshots.centred(), self.scene)
        steps, _ = moves(layout)
        sizes = abs(steps)
        axes = (sizes >= TIED * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
        along = steps[np.arange(len(steps)), axes]
        directions = np.where(along == 0, -1, 2 * axes + (along > 0))
        bags = (
            _bag(layout, zones, len(self.scene.sizes)),
            _bag(layout, directions, 2 * steps.shape[1]),
        )
        return np.hstack(bags)


def _bag(layout: Layout, words: Ints, n_words: int) -> Floats:
    """Count each row's word, unless it is -1, by trajectory and group."""
    width = len(layout.groups.names) * n_words
    what = f"Counting {width:,} words in each of {len(layout.ids):,} trajectories"
    require_memory(32 * width * len(layout.ids), what, "use fewer zones or categories")
    cells = layout.track_of_rows() * width + layout.groups.codes * n_words + words
    counts = np.bincount(cells[words >= 0], minlength=len(layout.ids) * width)
    return counts.reshape(-1, width).astype(np.float64)
