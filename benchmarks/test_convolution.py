import numpy as np
import pytest

import stck
from benchmarks import peers
from benchmarks.workloads import ragged_tracks, walks

KERNELS = {
    "RBF": (stck.spatial.Centroid(peers.SIGMA), (2,)),
    "Distribution": (stck.spatial.Distribution(peers.SIGMA_MIN), (5, 2)),
}


def gram(tracks, name, n_jobs=None, **options):
    return stck.gram(tracks, kernel=stck.STCK(KERNELS[name][0], **options), n_jobs=n_jobs)


def race(compare, work, tracks, name, peer, target):
    theirs = peers.PEERS[name, peer]
    results = compare(
        f"{name}, {work}", lambda: gram(tracks, name), peer, lambda: theirs(tracks), at_least=target
    )
    np.testing.assert_allclose(*results, rtol=0, atol=1e-10)


@pytest.mark.parametrize("peer", ["plain loop", "PyKeOps"])
@pytest.mark.parametrize(("name", "target"), [("RBF", 8), ("Distribution", 4)])
def test_256_frames(compare, name, target, peer):
    race(compare, "200 x 256 frames", walks([256] * 200, *KERNELS[name][1]), name, peer, target)


@pytest.mark.parametrize("name", KERNELS)
def test_12_frames(compare, name):
    race(compare, "3,000 x 12 frames", walks([12] * 3000, *KERNELS[name][1]), name, "plain loop", 3)


@pytest.mark.parametrize("name", KERNELS)
def test_ragged_tracks(compare, name):
    tracks, source = ragged_tracks(500)
    if name == "Distribution":  # a generated escort around each track
        escorts = walks(map(len, tracks), 5, 2)
        tracks = [track[:, None] + escort for track, escort in zip(tracks, escorts, strict=True)]
    race(compare, f"500 {source} tracks", tracks, name, "plain loop", 3)


def test_motion(compare):
    random = np.random.default_rng(0)
    turns = random.uniform(0.05, 0.5, (3000, 20)) * random.choice([-1, 1], (3000, 20))
    steps = np.exp(1j * (random.uniform(0, 7, (3000, 1)) + turns.cumsum(axis=1)))
    paths = steps.cumsum(axis=1)
    tracks = list(random.uniform(0, 60, (3000, 1, 2)) + np.stack([paths.real, paths.imag], -1))
    results = compare(
        "Motion, 3,000 x 16 pieces",
        lambda: stck.gram(tracks, kernel=stck.Motion()),
        "plain loop",
        lambda: peers.motion(tracks),
        at_least=8,
    )
    np.testing.assert_allclose(*results, rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", KERNELS)
def test_single_precision(compare, record, name):
    tracks, kernel = walks([256] * 200, *KERNELS[name][1]), stck.STCK(KERNELS[name][0])
    single, double = compare(
        f"{name}, cpu-float32",
        lambda: stck.gram(tracks, kernel=kernel, backend="cpu-float32"),
        "float64",
        lambda: gram(tracks, name),
    )
    record(f"{name}, cpu-float32", "float64", f"error {abs(single - double).max():.1e}", None)


@pytest.mark.parametrize("name", KERNELS)
def test_a_narrow_temporal_kernel(compare, name):
    tracks = walks([256] * 200, *KERNELS[name][1])
    compare(
        f"{name}, Triangular(0.1)",
        lambda: gram(tracks, name, temporal=stck.temporal.Triangular(0.1)),
        "Triangular(1)",
        lambda: gram(tracks, name, temporal=stck.temporal.Triangular(1.0)),
    )


def test_a_wide_scene(compare):
    close = walks([100] * 600, 2)
    shifts = np.random.default_rng(0).uniform(0, 200 * peers.SIGMA, (len(close), 1, 2))
    apart = list(close + shifts)
    compare(
        "RBF, a scene 200 sigmas across",
        lambda: gram(apart, "RBF"),
        "the same tracks together",
        lambda: gram(close, "RBF"),
    )


def approximation_race(compare, work, tracks, name, **target):
    approximate, exact = compare(
        f"ASTCK {name}, {work}",
        lambda: gram(tracks, name, passes=2),
        "exact",
        lambda: gram(tracks, name),
        **target,
    )
    assert np.corrcoef(approximate.ravel(), exact.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("name", KERNELS)
def test_two_passes(compare, name):
    approximation_race(
        compare, "300 x 500 frames", walks([500] * 300, *KERNELS[name][1]), name, at_least=20
    )


def test_two_passes_on_unequal_lengths(compare):
    tracks = walks(np.random.default_rng(0).integers(250, 750, 300), 2)
    approximation_race(compare, "250 to 750 frames", tracks, "RBF", at_least=20)


def test_two_passes_on_irregular_times(compare):
    times = np.random.default_rng(0).uniform(0.5, 1.5, (300, 500)).cumsum(axis=1)
    tracks = stck.Trajectories.from_arrays(walks([500] * 300, 2), times)
    approximation_race(compare, "500 irregular times", tracks, "RBF")


def test_two_passes_are_linear_in_the_length(compare):
    long, short = walks([4000] * 300, 2), walks([500] * 300, 2)
    # Linear would be 8 and quadratic 64; the margin is for the longer tracks leaving the cache.
    compare(
        "ASTCK RBF, 4,000 frames",
        lambda: gram(long, "RBF", passes=2),
        "500 frames",
        lambda: gram(short, "RBF", passes=2),
        at_most=10,
    )


@pytest.mark.parametrize("name", KERNELS)
def test_two_threads(compare, name):
    tracks = walks([256] * 300, *KERNELS[name][1])
    two, one = compare(
        f"{name}, two threads",
        lambda: gram(tracks, name, 2),
        "one thread",
        lambda: gram(tracks, name, 1),
        at_least=1.8,
    )
    assert (two == one).all()
