"""The kernels, slowly and straight from their definitions. Shares no code with the package.

A track is a (frames, objects, dims) array in which NaN marks an absent object.
"""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np


def gaussian(sigma=0.5):
    return lambda t, s: np.exp(-(float(t - s) ** 2) / (2 * sigma**2))


def triangular(width):
    return lambda t, s: max(0.0, 1 - float(abs(t - s)) / width)


def uniform(width):
    return lambda t, s: float(abs(t - s) < Fraction(str(width)))


def constant():
    return lambda t, s: 1.0


def centroid(elementary, sigma=None):
    def term(a, b, group):
        x, y = a.mean(axis=0), b.mean(axis=0)
        if elementary == "linear":
            return x @ y
        if elementary == "dirac":
            return float((x == y).all())
        d = np.linalg.norm(x - y)
        return np.exp(-d / sigma if elementary == "laplacian" else -(d**2) / (2 * sigma**2))

    return term


def distribution(sigma_min, shrinkage=0.1):
    known = {}

    def covariance(points, group):
        key = (points.tobytes(), group)
        if key not in known:
            n, dims = points.shape
            S = np.atleast_2d(np.cov(points.T)) if n > 1 else np.zeros((dims, dims))
            S = (1 - shrinkage) * S + shrinkage * np.trace(S) / dims * np.eye(dims)
            values, vectors = np.linalg.eigh(S)
            width = sigma_min[group] if isinstance(sigma_min, dict) else sigma_min
            known[key] = vectors @ np.diag(np.maximum(values, shrinkage * width**2)) @ vectors.T
        return known[key]

    def term(a, b, group):
        S1, S2 = covariance(a, group), covariance(b, group)
        S, d, det = (S1 + S2) / 2, a.mean(axis=0) - b.mean(axis=0), np.linalg.det
        return (det(S1) * det(S2)) ** 0.25 / det(S) ** 0.5 * np.exp(-d @ np.linalg.solve(S, d) / 8)

    return term


def counts(locations):
    def term(a, b, group):
        p, q = Counter(map(tuple, a)), Counter(map(tuple, b))
        return sum(p[place] == q[place] for place in locations) / len(locations)

    return term


def multinomial():
    def term(a, b, group):
        p, q = Counter(map(tuple, a)), Counter(map(tuple, b))
        return sum(np.sqrt(p[place] / len(a) * q[place] / len(b)) for place in p)

    return term


def present(points):
    points = points.reshape(-1, points.shape[-1])
    return points[~np.isnan(points).any(axis=1)]


def all_positions(tracks):
    return np.concatenate([present(track) for track in tracks])


def auto_sigma(tracks):
    points = all_positions(tracks)
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    if np.median(distances) > 0:
        points = points[distances <= 20 * np.median(distances)]
    return np.sqrt(np.mean(np.sum((points - points.mean(axis=0)) ** 2, axis=1))) / 2


def mean_spacing(tracks, columns):
    snapshots = [present(frame[columns]) for track in tracks for frame in track]
    return np.mean([np.linalg.norm(a - b) for s in snapshots for a, b in combinations(s, 2)])


def snapshots(track, times, groups):
    """(time in [0, 1] as an exact fraction, {group: positions}) for each frame with an object."""
    kept = [(Fraction(float(t)), f) for t, f in zip(times, track, strict=True) if len(present(f))]
    first, last = kept[0][0], kept[-1][0]
    return [
        (
            (t - first) / (last - first) if last > first else Fraction(1, 2),
            {name: present(frame[np.array(groups) == name]) for name in groups},
        )
        for t, frame in kept
    ]


def mean_over_groups(term, x, y):
    return np.mean(
        [term(x[g], y[g], g) if len(x[g]) and len(y[g]) else len(x[g]) == len(y[g]) for g in x]
    )


def pair_weights(P, Q, passes, longest):
    """The weight of each snapshot pair; they add up to 1."""
    gaps = np.array([[abs(t - s) for s, _ in Q] for t, _ in P])
    if passes is None:
        return np.full(gaps.shape, 1 / gaps.size)
    budget = min(max(Fraction(passes * gaps.size, longest), len(P), len(Q)), gaps.size)
    left, shares = budget, {}
    for gap, tied in sorted(Counter(gaps.flat).items()):
        shares[gap] = min(left, tied) / Fraction(tied)
        left -= min(left, tied)
    return np.array([[float(shares[gap] / budget) for gap in row] for row in gaps])


def gram(
    tracks, term, temporal, groups=None, times=None, normalize=True, passes=None, longest=None
):
    groups = groups or ["all"] * tracks[0].shape[1]
    times = times or [range(len(track)) for track in tracks]
    sets = [snapshots(track, t, groups) for track, t in zip(tracks, times, strict=True)]
    longest = longest or max(map(len, sets))
    K = np.zeros((len(sets), len(sets)))
    for p, q in zip(*np.tril_indices(len(sets)), strict=True):
        weights = pair_weights(sets[p], sets[q], passes, longest)
        for i, j in zip(*np.nonzero(weights), strict=True):
            (t, x), (s, y) = sets[p][i], sets[q][j]
            K[p, q] += weights[i, j] * temporal(t, s) * mean_over_groups(term, x, y)
        K[q, p] = K[p, q]
    return K / np.sqrt(np.outer(K.diagonal(), K.diagonal())) if normalize else K


def rbf_gram(tracks, sigma):
    """The unnormalised kernel of (frames, dims) tracks, quick enough for long ones."""

    def value(a, b):
        t, s = (np.linspace(0, 1, len(c)) if len(c) > 1 else np.array([0.5]) for c in (a, b))
        squares = ((a[:, None] - b) ** 2).sum(axis=2)
        return np.exp(-squares / (2 * sigma**2) - 2 * (t[:, None] - s) ** 2).mean()

    return np.array([[value(a, b) for b in tracks] for a in tracks])
