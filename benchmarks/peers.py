"""The same normalised matrices, computed the obvious ways. Each prepares its own input."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
from numba import njit, prange
from scipy.ndimage import gaussian_filter1d

SIGMA, SIGMA_MIN, SHRINKAGE, TEMPORAL_SIGMA = 15.0, 10.0, 0.1, 0.5


def points(tracks):
    """One row per snapshot, (t, x, y), scaled so that the kernel is exp(-distance²)."""
    times = np.concatenate([np.linspace(0, 1, len(track)) for track in tracks])
    return np.column_stack([times / TEMPORAL_SIGMA, np.concatenate(tracks) / SIGMA]) / math.sqrt(2)


def gaussians(tracks):
    """One row per snapshot: scaled time, mean, covariance and its determinant's fourth root."""
    times = np.concatenate([np.linspace(0, 1, len(track)) for track in tracks])
    members = np.concatenate(tracks)
    means = members.mean(axis=1)
    centred = members - means[:, None]
    S = centred.transpose(0, 2, 1) @ centred / (members.shape[1] - 1)
    S = (1 - SHRINKAGE) * S + SHRINKAGE * np.einsum("nii,jk->njk", S, np.eye(2)) / 2
    values, vectors = np.linalg.eigh(S)
    values = np.maximum(values, SHRINKAGE * SIGMA_MIN**2)
    S = (vectors * values[:, None]) @ vectors.transpose(0, 2, 1)
    time, root = times / TEMPORAL_SIGMA / math.sqrt(2), values.prod(axis=1) ** 0.25
    return np.column_stack([time, means, S[:, 0, 0], S[:, 0, 1], S[:, 1, 1], root])


@njit(fastmath=True, inline="always")
def _rbf(f, i, j):
    return math.exp(
        -((f[i, 0] - f[j, 0]) ** 2 + (f[i, 1] - f[j, 1]) ** 2 + (f[i, 2] - f[j, 2]) ** 2)
    )


@njit(fastmath=True, inline="always")
def _overlap(f, i, j):
    dt, dx, dy = f[i, 0] - f[j, 0], f[i, 1] - f[j, 1], f[i, 2] - f[j, 2]
    xx, xy, yy = (f[i, 3] + f[j, 3]) / 2, (f[i, 4] + f[j, 4]) / 2, (f[i, 5] + f[j, 5]) / 2
    det = xx * yy - xy * xy
    exponent = dt * dt + (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (8 * det)
    return f[i, 6] * f[j, 6] / math.sqrt(det) * math.exp(-exponent)


def _plain_loop(similarity):
    @njit(parallel=True, fastmath=True)
    def sums(f, offsets):
        n = len(offsets) - 1
        K = np.empty((n, n))
        for k in prange(n):
            # Short and long rows of the triangle alternate, so that the threads get equal work.
            p = n - 1 - np.int64(k) // 2 if k % 2 else np.int64(k) // 2
            for q in range(p + 1):
                total = 0.0
                for i in range(offsets[p], offsets[p + 1]):
                    for j in range(offsets[q], offsets[q + 1]):
                        total += similarity(f, i, j)
                K[p, q] = K[q, p] = total
        return K

    return sums


def pieces(track):
    """The middles and the steps of 16 pieces that are even along the path."""
    along = np.append(0, np.hypot(*np.diff(track, axis=0).T).cumsum())
    corners = np.column_stack([np.interp(np.linspace(0, along[-1], 17), along, x) for x in track.T])
    return (corners[1:] + corners[:-1]) / 2, np.diff(corners, axis=0)


@njit(parallel=True, fastmath=True)
def _motion_sums(places, headings, temporal):
    K = np.empty((len(places), len(places)))
    for k in prange(len(places)):
        p = len(places) - 1 - np.int64(k) // 2 if k % 2 else np.int64(k) // 2
        for q in range(p + 1):
            total = 0.0
            for i in range(16):
                for j in range(16):
                    gap = turn = 0.0
                    for axis in range(2):
                        gap += (places[p, i, axis] - places[q, j, axis]) ** 2
                        turn += (headings[p, i, axis] - headings[q, j, axis]) ** 2
                    place = 0.25 + 1 / math.sqrt(math.sqrt(1 + 4096 * gap))
                    total += temporal[i, j] * place * math.exp(-2 * turn)
            K[p, q] = K[q, p] = total
    return K


def motion(tracks):
    """For tracks that turn clearly at every point, so that stck finds no jitter to leave out."""
    places, steps = map(np.array, zip(*map(pieces, tracks), strict=True))
    sigma = np.sqrt(places.reshape(-1, 2).var(axis=0).sum()) / 2
    steps = gaussian_filter1d(steps, 1, axis=1, mode="nearest")
    lengths = np.linalg.norm(steps, axis=-1, keepdims=True)
    headings = steps / np.hypot(lengths, 0.2 * np.median(lengths.mean(axis=1)))
    clock = np.linspace(0, 1, 16)
    K = _motion_sums(places / sigma, headings, np.exp(-(((clock[:, None] - clock) / 0.7) ** 2) / 2))
    return K / np.sqrt(np.outer(K.diagonal(), K.diagonal()))


def _keops_sums(formula, f, offsets):
    """One reduction per trajectory, against those before it: the triangle only, as in stck."""
    from pykeops.numpy import Genred

    reduce = Genred(formula, [f"a = Vi({f.shape[1]})", f"b = Vj({f.shape[1]})"], "Sum", axis=1)
    K = np.empty((len(offsets) - 1,) * 2)
    for p, (start, stop) in enumerate(pairwise(offsets.astype(int))):
        sums = reduce(f[:stop], f[start:stop], backend="CPU")[:, 0]
        K[p, : p + 1] = K[: p + 1, p] = np.add.reduceat(sums, offsets[: p + 1].astype(int))
    return K


def _keops_overlap():
    dt, dx, dy = (f"(Elem(a,{k})-Elem(b,{k}))" for k in range(3))
    xx, xy, yy = (f"(Elem(a,{k})+Elem(b,{k}))" for k in range(3, 6))
    det = f"({xx}*{yy}-Square({xy}))"
    form = f"({yy}*Square({dx})-IntCst(2)*{xy}*{dx}*{dy}+{xx}*Square({dy}))"
    return f"Elem(a,6)*Elem(b,6)*Rsqrt({det})*Exp(-Square({dt})-{form}/(IntCst(4)*{det}))"


def _gram(features, sums):
    def gram(tracks):
        K = sums(features(tracks), np.cumsum([0, *map(len, tracks)]).astype(np.uint64))
        norms = np.sqrt(K.diagonal())
        K /= norms
        K /= norms[:, None]
        return K

    return gram


PEERS = {
    ("RBF", "plain loop"): _gram(points, _plain_loop(_rbf)),
    ("Distribution", "plain loop"): _gram(gaussians, _plain_loop(_overlap)),
    ("RBF", "PyKeOps"): _gram(points, partial(_keops_sums, "Exp(-SqDist(a,b))")),
    ("Distribution", "PyKeOps"): _gram(gaussians, partial(_keops_sums, _keops_overlap())),
}
