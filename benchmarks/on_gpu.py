"""The GPU beside batched PyTorch and beside our own CPU loops. `make bench-gpu` runs this."""

import time

import numba
import numpy as np
import pytest
import torch

import stck
from benchmarks import peers
from benchmarks.workloads import walks

RBF = stck.STCK(stck.spatial.Centroid(peers.SIGMA))
DISTRIBUTION = stck.STCK(stck.spatial.Distribution(peers.SIGMA_MIN))
RAGGED = np.random.default_rng(0).lognormal(4.4, 0.5, 4000).astype(int)
# name -> measure, lengths, shape of a snapshot, target against 16 cores
WORK = {
    "RBF, 4,000 x 256 frames": (RBF, [256] * 4000, (2,), 20),
    "Distribution, 3,000 x 256 frames": (DISTRIBUTION, [256] * 3000, (5, 2), 20),
    "RBF, 4,000 ragged tracks": (RBF, RAGGED, (2,), None),
    "RBF, 10,000 x 12 frames": (RBF, [12] * 10_000, (2,), None),
    "RBF, 100 x 100 frames": (RBF, [100] * 100, (2,), None),
    "GAK, 4,000 x 100 frames": (stck.GAK(), [100] * 4000, (2,), None),
    "GAK, 4,000 ragged tracks": (stck.GAK(), RAGGED, (2,), None),
    "GAK, 8 x 4,000 frames": (stck.GAK(), [4000] * 8, (2,), None),
    "DTW, 4,000 x 256 frames": (stck.DTW(), [256] * 4000, (2,), None),
    "DTW, 4,000 ragged tracks": (stck.DTW(), RAGGED, (2,), None),
    "ZoneKernel, 4,000 ragged tracks": (stck.ZoneKernel(), RAGGED, (2,), None),
}


def best_time(work, rounds):
    times = []
    for _ in range(rounds):
        start, result = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times), result


def timed(measure, tracks, backend, rounds):
    compute = stck.gram if measure.positive_semidefinite else stck.distances

    def work(tracks):
        return compute(tracks, None, measure, backend=backend, out=np.empty((len(tracks),) * 2))

    work([track[:256] for track in tracks[:100]])  # compiles
    return best_time(lambda: work(tracks), rounds)


@pytest.mark.parametrize("name", WORK)
def test_against_the_cpu(record, name):
    measure, lengths, shape, target = WORK[name]
    tracks, n_threads = walks(lengths, *shape), numba.get_num_threads()
    (ours, actual), (theirs, expected) = (
        timed(measure, tracks, "cuda", 3),
        timed(measure, tracks, "cpu", 2),
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-10)
    figures, target = f"{ours:.3f} s / {theirs:.3f} s", target if n_threads <= 16 else None
    record(name, f"stck, {n_threads} threads", figures, theirs / ours, at_least=target)
    if isinstance(measure, stck.STCK) and lengths[0] == 256:
        single, rough = timed(measure, tracks, "cuda-float32", 3)
        figures = f"{single:.3f} s / {ours:.3f} s, error {abs(rough - expected).max():.1e}"
        record(f"{name}, float32", "float64", figures, ours / single)


def test_single_precision_with_a_narrow_width(record):
    """Positions are rounded, so the error grows with the size of the scene over the width."""
    tracks, sigma = walks([256] * 200, 2), 1.0
    tracks += [track + sigma for track in tracks]
    kernel = stck.STCK(stck.spatial.Centroid(sigma))
    single, double = (timed(kernel, tracks, name, 1)[1] for name in ("cuda-float32", "cuda"))
    widths = np.ptp(np.concatenate(tracks)) / sigma
    record(
        f"RBF, float32, a scene {widths:,.0f} widths across",
        "float64",
        f"error {abs(single - double).max():.1e}",
        None,
    )


def _rbf(a, b):
    """One matrix product gives every -|a - b|²."""
    ones_a, ones_b = torch.ones_like(a[:, :1]), torch.ones_like(b[:, :1])
    left = torch.cat([2 * a, -a.square().sum(1, keepdim=True), ones_a], 1)
    right = torch.cat([b, ones_b, -b.square().sum(1, keepdim=True)], 1)
    return (left @ right.T).exp_()


def _overlap(a, b):
    dt, dx, dy = (a[:, k, None] - b[:, k] for k in range(3))
    xx, xy, yy = (a[:, k, None] + b[:, k] for k in range(3, 6))
    det = xx * yy - xy * xy
    exponent = dt * dt + (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (4 * det)
    return a[:, 6, None] * b[:, 6] * det.rsqrt_() * exponent.neg_().exp_()


def batched(features, similarity, n, batch):
    """The lower triangle, `batch` rows of trajectories at a time."""
    snapshots = torch.as_tensor(features, device="cuda")
    length, K = len(snapshots) // n, torch.zeros((n, n), dtype=torch.float64, device="cuda")
    for start in range(0, n, batch):
        stop = min(start + batch, n)
        values = similarity(snapshots[start * length : stop * length], snapshots[: stop * length])
        K[start:stop, :stop] = values.view(stop - start, length, stop, length).sum(1).sum(2)
    K = K.tril() + K.tril(-1).T
    norms = K.diagonal().sqrt()
    return (K / norms / norms[:, None]).cpu().numpy()


@pytest.mark.parametrize(
    ("name", "kernel", "n", "shape", "features", "similarity"),
    [
        ("RBF", RBF, 2000, (2,), peers.points, _rbf),
        ("Distribution", DISTRIBUTION, 1000, (5, 2), peers.gaussians, _overlap),
    ],
)
def test_against_pytorch(record, name, kernel, n, shape, features, similarity):
    tracks = walks([256] * n, *shape)
    ours, actual = timed(kernel, tracks, "cuda", 3)
    theirs, expected = min(
        (
            best_time(lambda size=size: batched(features(tracks), similarity, n, size), 2)
            for size in (1, 4)
        ),
        key=lambda run: run[0],
    )
    torch.cuda.empty_cache()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-10)
    figures = f"{ours:.3f} s / {theirs:.3f} s"
    record(f"{name}, {n:,} x 256 frames", "batched PyTorch", figures, theirs / ours, at_least=5)
