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


# Two tracks, and the logarithm of their global alignment kernel at sigma 1.
HARD_LOG_GAK = [
    ([0], [40], -800.693147),
    ([0, 0], [30, 30, 0], -900.287682),
    ([40, 40, 30, 30], [10, 0, 40], -1351.386294),
    ([0] * 2000, [0] * 2000, 3519.373916),
]


def alignments(n, m):
    """Every path from the first pair of indices to the last."""
    if n == m == 1:
        return [[(0, 0)]]
    before = [(n - a, m - b) for a, b in ((1, 0), (0, 1), (1, 1)) if n > a and m > b]
    return [[*path, (n - 1, m - 1)] for size in before for path in alignments(*size)]


def gak(P, Q, g, band=None):
    def local(i, j):
        weighted = g(P[i], Q[j]) * (1 if band is None else max(0, 1 - abs(i - j) / band))
        return weighted / (2 - weighted)

    table = np.array([[local(i, j) for j in range(len(Q))] for i in range(len(P))])
    return sum(np.prod([table[cell] for cell in path]) for path in alignments(*table.shape))


def log_gak(P, Q, sigma):
    """The recurrence in logarithms, for tracks too long or too far apart to list."""
    M = np.full((len(P) + 1, len(Q) + 1), -np.inf)
    M[0, 0] = 0
    for i, j in np.ndindex(len(P), len(Q)):
        log_g = -np.sum((P[i] - Q[j]) ** 2) / (2 * sigma**2)
        paths = np.logaddexp.reduce([M[i, j], M[i + 1, j], M[i, j + 1]])
        M[i + 1, j + 1] = log_g - np.log(2 - np.exp(log_g)) + paths
    return M[-1, -1]


def dtw(P, Q, cost, band=None):
    n, m = len(P), len(Q)
    low, high = (-n, m) if band is None else (-band - max(n - m, 0), band + max(m - n, 0))
    table = np.array([[cost(p, q) for q in Q] for p in P])
    allowed = (path for path in alignments(n, m) if all(low <= j - i <= high for i, j in path))
    return np.sqrt(max(min(sum(table[cell] for cell in path) for path in allowed), 0))


def hausdorff(P, Q):
    gaps = np.linalg.norm(present(P)[:, None] - present(Q), axis=2)
    return max(gaps.min(axis=0).max(), gaps.min(axis=1).max())


def table_of(function, items, *arguments):
    return np.array([[function(a, b, *arguments) for b in items] for a in items])


def normalised(K):
    return K / np.sqrt(np.outer(K.diagonal(), K.diagonal()))


def squared_error(points):
    return np.sum((points - points.mean(axis=0)) ** 2)


def zones(points, n_zones):
    """Each zone's points, from trying every cut of every zone."""
    cells = [points]
    while len(cells) < n_zones:
        options = [
            [*cells[:k], cell[axis < place], cell[axis >= place], *cells[k + 1 :]]
            for k, cell in enumerate(cells)
            for axis in cell.T
            for place in np.unique(axis)[1:]
        ]
        cells = min(options, key=lambda option: sum(map(squared_error, option)))
    return cells


def zone_string(track, lower, upper, margin):
    """(zone, indices of its points) for each run."""
    runs = []
    for index, point in enumerate(track):
        zone = runs[-1][0] if runs else None
        if zone is None or (np.maximum(lower[zone] - point, point - upper[zone]) > margin).any():
            (zone,) = np.flatnonzero(((lower <= point) & (point < upper)).all(axis=1))
            runs.append((zone, []))
        runs[-1][1].append(index)
    return runs


def velocities(track, times, run):
    """A least-squares cubic through the path, sampled where quadrature makes the fit exact."""
    before, after = max(run[0] - 1, 0), min(run[-1] + 1, len(track) - 1)
    knots = np.array([times[[before, run[0]]].mean(), *times[run], times[[run[-1], after]].mean()])
    if (duration := knots[-1] - knots[0]) == 0:
        return np.zeros(3 * track.shape[1])
    nodes, weights = np.polynomial.legendre.leggauss(6)
    t = (knots[:-1, None] + np.outer(np.diff(knots), (nodes + 1) / 2)).ravel()
    u, roots = (t - knots[0]) / duration, np.sqrt(np.outer(np.diff(knots), weights)).reshape(-1, 1)
    basis = np.column_stack([(1 - u) ** 3, 3 * u * (1 - u) ** 2, 3 * u**2 * (1 - u), u**3])
    path = np.column_stack([np.interp(t, times, axis) for axis in track.T])
    controls = np.linalg.lstsq(basis * roots, path * roots, rcond=None)[0]
    return (3 * np.diff(controls, axis=0) / duration).ravel()


def shared_borders(lower, upper):
    """For rectangles, the length of the edge that each two have in common."""
    borders = np.zeros((len(lower),) * 2)
    for a, b, axis in np.ndindex(len(lower), len(lower), 2):
        if upper[a, axis] == lower[b, axis]:
            along = min(upper[[a, b], 1 - axis]) - max(lower[[a, b], 1 - axis])
            borders[a, b] = borders[b, a] = max(along, 0)
    return borders


def divisive(K, n_clusters):
    """Kernel PCA by a full eigendecomposition, and every cut tried in turn."""

    def error(members):
        block = K[np.ix_(members, members)]
        return block.trace() - block.sum() / len(members)

    clusters = [np.arange(len(K))]
    while len(clusters) < n_clusters:
        clusters.sort(key=error)
        members = clusters.pop()
        centring = np.eye(len(members)) - 1 / len(members)
        axis = np.linalg.eigh(centring @ K[np.ix_(members, members)] @ centring)[1][:, -1]
        cuts = (np.split(members[axis.argsort()], [cut]) for cut in range(1, len(members)))
        clusters += min(cuts, key=lambda parts: sum(map(error, parts)))
    return clusters, sum(map(error, clusters)) / len(K)


def to_path(point, path):
    def to_segment(a, b):
        share = np.clip((point - a) @ (b - a) / ((b - a) @ (b - a) or 1), 0, 1)
        return np.linalg.norm(point - a - share * (b - a))

    return min(map(to_segment, path, [*path[1:], path[-1]]))


def motion_pieces(points, n=16):
    """A route's (places, steps). It has no wild fix, no repeat and no straight run."""
    radius, kept = 0.02 * np.linalg.norm(points - points[0], axis=1).max(), [points[0]]
    for point in points[1:-1]:
        if np.linalg.norm(point - kept[-1]) > radius:
            kept.append(point)
    kept = np.array([*kept, points[-1]])
    along = np.append(0, np.linalg.norm(np.diff(kept, axis=0), axis=1).cumsum())
    corners = np.column_stack(
        [np.interp(np.linspace(0, along[-1], n + 1), along, x) for x in kept.T]
    )
    return (corners[1:] + corners[:-1]) / 2, np.diff(corners, axis=0)


def motion_headings(steps):
    """From the (trajectories, pieces, dims) steps of one group."""
    n = steps.shape[1]
    shifts = np.arange(-round(4 * n / 16), round(4 * n / 16) + 1)
    weights = np.exp(-(shifts**2) / (2 * (n / 16) ** 2))
    beside = np.clip(np.arange(n)[:, None] + shifts, 0, n - 1)
    steps = (steps[:, beside] * weights[:, None]).sum(axis=2) / weights.sum()
    lengths = np.linalg.norm(steps, axis=2, keepdims=True)
    return steps / np.hypot(lengths, 0.2 * np.median(lengths.mean(axis=1)))


def _squares(values):
    """Entry (p, i, q, j) is between piece i of trajectory p and piece j of q."""
    return np.square(values[:, :, None, None] - values).sum(axis=-1)


def _motion_gram(terms, time_sigma, durations):
    clock = np.linspace(0, 1, terms.shape[1])
    sums = np.einsum(
        "piqj,ij->pq", terms, np.exp(-((clock[:, None] - clock) ** 2) / 2 / time_sigma**2)
    )
    K = sums / np.sqrt(np.outer(sums.diagonal(), sums.diagonal()))
    if durations is None:
        return K
    logs = np.log(np.array(durations) + 0.01 * np.median(durations))
    return K * np.exp(-((logs[:, None] - logs) ** 2) / 2)


def motion_of_routes(tracks, directed=True, durations=None):
    places, steps = map(np.array, zip(*map(motion_pieces, tracks), strict=True))
    headings, sigma = motion_headings(steps), np.sqrt(places.var(axis=(0, 1)).sum()) / 2
    if not directed:
        turned = headings @ [1, 1j]
        turned = turned**2 / abs(turned)
        headings = np.stack([turned.real, turned.imag], axis=-1)
    in_place = 0.25 + (1 + 64**2 * _squares(places) / sigma**2) ** -0.25
    terms = in_place * np.exp(-_squares(headings) / (2 * 0.5**2))
    return _motion_gram(terms, 0.7 if directed else np.inf, durations)


def motion_of_plays(tracks, times, groups, term, weights):
    """`term(x, y, group)` compares a group's members in two pieces. No object is absent."""
    corners = np.array(
        [
            np.apply_along_axis(
                lambda x, t=t: np.interp(np.linspace(t[0], t[-1], 25), t, x), 0, track
            )
            for track, t in zip(tracks, times, strict=True)
        ]
    )
    places, steps, terms = (corners[:, 1:] + corners[:, :-1]) / 2, np.diff(corners, axis=1), 0
    for group in set(groups):
        own = np.array(groups) == group
        members = places[:, :, own].reshape(-1, own.sum(), places.shape[-1])
        in_place = np.array([[term(x, y, group) for y in members] for x in members])
        turns = _squares(motion_headings(steps[:, :, own].mean(axis=2)))
        terms += (
            weights.get(group, 1) * in_place.reshape(turns.shape) * np.exp(-turns / (2 * 1.5**2))
        )
    return _motion_gram(terms, 0.5, [t[-1] - t[0] for t in times])
