"""Cutting a scene into boxes, with small ones where it is busy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, first_of_the_largest

# Coordinates closer than this share of the scene differ by rounding alone.
SAME_PLACE = 1e-9
AUTO_ZONES = 32


@dataclass(frozen=True, eq=False)
class Partition:
    """Zones are the leaves of a tree of cuts. A child below 0 is the zone ~child."""

    cut_axes: Ints
    cut_places: Floats
    children: Ints  # (cuts, 2): below the place, and from it upwards
    lower: Floats  # (zones, dims); infinite on the outside
    upper: Floats
    centroids: Floats
    sizes: Ints  # training points
    bounds: Floats  # (2, dims): the box around the training points

    def boxes(self) -> tuple[Floats, Floats]:
        """The zones within the bounds, on the axes along which the points spread."""
        extent = self.bounds[1] - self.bounds[0]
        axes = extent >= SAME_PLACE * extent.max()
        return self.lower.clip(*self.bounds)[:, axes], self.upper.clip(*self.bounds)[:, axes]

    def spacing(self) -> float:
        """The median distance between the centroids of zones that share a border."""
        lower, upper = self.boxes()
        gaps: list[float] = []
        for zone in range(len(lower)):
            overlap = np.minimum(upper[:zone], upper[zone]) - np.maximum(lower[:zone], lower[zone])
            touches = (overlap >= 0).all(axis=1) & ((overlap == 0).sum(axis=1) == 1)
            gaps.extend(
                np.linalg.norm(self.centroids[:zone][touches] - self.centroids[zone], axis=1)
            )
        return float(np.median(gaps)) if gaps else 1.0


class _Cell(NamedTuple):
    by_axis: list[Floats]  # the (dims, points) array, sorted along each axis in turn
    lower: Floats
    upper: Floats
    link: int  # where in the flattened `children` it hangs
    gain: float = 0.0  # of its best cut
    axis: int = 0
    place: float = 0.0


def _with_best_cut(cell: _Cell, resolution: float) -> _Cell:
    n = cell.by_axis[0].shape[1]
    if n < 2:
        return cell
    below, mean = np.arange(1.0, n), cell.by_axis[0].mean(axis=1, keepdims=True)
    weights, gains = n / (below * (n - below)), np.empty((len(mean), n - 1))
    for axis, points in enumerate(cell.by_axis):
        sums = np.cumsum(points[:, :-1] - mean, axis=1)
        gains[axis] = np.square(sums).sum(axis=0) * weights * (np.diff(points[axis]) > resolution)
    axis, last = divmod(first_of_the_largest(gains.reshape(-1)), n - 1)
    place = float(cell.by_axis[axis][axis, last : last + 2].mean())
    return cell._replace(gain=gains[axis, last], axis=axis, place=place)


def _halves(cell: _Cell, cut: int) -> tuple[_Cell, _Cell]:
    is_below = [points[cell.axis] < cell.place for points in cell.by_axis]
    pairs = list(zip(cell.by_axis, is_below, strict=True))
    on_axis = np.arange(len(cell.lower)) == cell.axis
    top, bottom = (np.where(on_axis, cell.place, edge) for edge in (cell.upper, cell.lower))
    return (
        _Cell([points.compress(mask, axis=1) for points, mask in pairs], cell.lower, top, 2 * cut),
        _Cell(
            [points.compress(~mask, axis=1) for points, mask in pairs],
            bottom,
            cell.upper,
            2 * cut + 1,
        ),
    )


def partition(axes: Floats, n_zones: int) -> Partition:
    """Keep making the cut that most reduces the squared error of the (dims, points).

    There are fewer zones than asked for only if there are fewer distinct points.
    """
    bounds = np.array([axes.min(axis=1), axes.max(axis=1)])
    resolution, outside = SAME_PLACE * np.ptp(bounds, axis=0).max(), np.full(len(axes), np.inf)
    scene = _Cell([axes.take(axis.argsort(), axis=1) for axis in axes], -outside, outside, -1)
    cells = [_with_best_cut(scene, resolution)]
    children = np.zeros(2 * n_zones, np.int64)  # the spare last one takes the root's link
    cuts: list[tuple[int, float]] = []
    while len(cells) < n_zones:
        index = first_of_the_largest(np.array([cell.gain for cell in cells]))
        if (cell := cells[index]).gain == 0:
            break
        children[cell.link] = len(cuts)
        cells[index : index + 1] = [_with_best_cut(h, resolution) for h in _halves(cell, len(cuts))]
        cuts.append((cell.axis, cell.place))
    children[[cell.link for cell in cells]] = ~np.arange(len(cells))
    return Partition(
        cut_axes=np.array([axis for axis, _ in cuts], np.int64),
        cut_places=np.array([place for _, place in cuts], np.float64),
        children=children[: 2 * len(cuts)].reshape(-1, 2),
        lower=np.array([cell.lower for cell in cells]),
        upper=np.array([cell.upper for cell in cells]),
        centroids=np.array([cell.by_axis[0].mean(axis=1) for cell in cells]),
        sizes=np.array([cell.by_axis[0].shape[1] for cell in cells]),
        bounds=bounds,
    )
