"""A track as the string of zones that it crosses, with its speed and shape in each."""

from math import comb
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, owners, run_offsets
from stck.engine.simd import compiled
from stck.measures.kernels.zones.partition import Partition

# Three Gauss nodes integrate a cubic times a straight segment exactly.
_nodes, _weights = np.polynomial.legendre.leggauss(3)
NODES, WEIGHTS = (_nodes + 1) / 2, _weights / 2
# The integrals of the products of two cubic Bernstein polynomials.
PRODUCTS = [[comb(3, a) * comb(3, b) / comb(6, a + b) / 7 for b in range(4)] for a in range(4)]
MOMENTS_TO_VELOCITIES = 3 * np.diff(np.linalg.inv(PRODUCTS), axis=0)


class Strings(NamedTuple):
    symbols: Ints  # the zones, track after track
    offsets: Ints  # where each track's symbols start
    run_offsets: Ints  # where each symbol's points start


@compiled
def _zones_of(
    points: Floats, offsets: Ints, tree: tuple[Ints, Floats, Ints], lower: Floats, upper: Floats
) -> Ints:
    """Each point's zone. A track stays in its zone until it leaves the box `lower` to `upper`."""
    cut_axes, cut_places, children = tree
    zones = np.zeros(len(points), np.int64)
    if len(children) == 0:
        return zones
    for track in range(len(offsets) - 1):
        zone = 0
        for row in range(offsets[track], offsets[track + 1]):
            stays = row > offsets[track]
            for axis in range(points.shape[1]):
                stays &= lower[zone, axis] <= points[row, axis] <= upper[zone, axis]
            if not stays:
                node = 0
                while node >= 0:
                    node = children[node, int(points[row, cut_axes[node]] >= cut_places[node])]
                zone = ~node
            zones[row] = zone
    return zones


def _follow(points: Floats, offsets: Ints, scene: Partition, margin: float) -> Ints:
    tree = scene.cut_axes, scene.cut_places, scene.children
    return _zones_of(points, offsets, tree, scene.lower - margin, scene.upper + margin)


def locate(points: Floats, scene: Partition) -> Ints:
    """The zone that holds each point."""
    return _follow(points, np.arange(len(points) + 1), scene, 0.0)


def spell(points: Floats, offsets: Ints, scene: Partition, margin: float) -> Strings:
    """One symbol per run in a zone. The margin keeps a track along a border from flickering."""
    zones = _follow(points, offsets, scene, margin)
    runs = run_offsets(zones, owners(np.diff(offsets)))
    return Strings(zones[runs[:-1]], np.searchsorted(runs, offsets), runs)


@compiled
def _moments(points: Floats, times: Floats, offsets: Ints, runs: Ints) -> Floats:
    """For each run, the mean of each Bernstein polynomial times the path, over the duration."""
    moments = np.zeros((len(runs) - 1, 4, points.shape[1]))
    for track in range(len(offsets) - 1):
        first, last = runs[offsets[track]], runs[offsets[track + 1]] - 1
        for run in range(offsets[track], offsets[track + 1]):
            start, stop = runs[run], runs[run + 1]
            before, after = max(start - 1, first), min(stop, last)
            began, ended = (times[before] + times[start]) / 2, (times[stop - 1] + times[after]) / 2
            duration = ended - began
            for row in range(before, after if duration > 0 else 0):
                low, high = 0.5 * (row < start), 1 - 0.5 * (row + 1 == stop)
                step = times[row + 1] - times[row]
                for node in range(3):
                    along = low + (high - low) * NODES[node]
                    u = (times[row] - began + along * step) / duration
                    v, weight = 1 - u, WEIGHTS[node] * (high - low) * step / duration**2
                    basis = (v * v * v, 3 * u * v * v, 3 * u * u * v, u * u * u)
                    for axis in range(points.shape[1]):
                        move = along * (points[row + 1, axis] - points[row, axis])
                        position = points[row, axis] - points[start, axis] + move
                        for k in range(4):
                            moments[run, k, axis] += weight * basis[k] * position
    return moments


def velocities(points: Floats, times: Floats, strings: Strings) -> Floats:
    """The (3 * dims, symbols) control points of the velocity of the cubic that fits each run best.

    A run reaches half-way to its neighbours. The cubic is fitted to the whole path and not only to
    its points, so a run of one point has an answer too.
    """
    moments = _moments(points, times, strings.offsets, strings.run_offsets)
    return (MOMENTS_TO_VELOCITIES @ moments).reshape(len(moments), -1).T
