"""Leaving out the pairs that are too far apart must change no value, however small."""

import numpy as np
import pytest

import stck
from stck import STCK
from stck.engine.convolution import sums
from stck.engine.scheduling import tiles
from stck.spatial import Centroid, ObjectWise
from stck.temporal import Triangular, Uniform
from tests import oracle
from tests.samples import assert_close, walks

# Where the exponential stops.
LEAST = 2.0**-900


def scattered(lengths, spacing, *shape, seed=0):
    """In a row, so that each track has some neighbours within reach and most beyond."""
    order = np.random.default_rng(seed).permutation(len(lengths))
    tracks = walks(lengths, *shape, seed=seed)
    return [track + spacing * place for track, place in zip(tracks, order, strict=True)]


@pytest.mark.parametrize(("dims", "spacing"), [(1, 9), (2, 6), (14, 2)])
def test_a_scene_far_wider_than_the_kernel(dims, spacing):
    tracks = scattered([1, 3, 40, 17, 600, 5] * 4, spacing, dims)
    K = stck.gram(tracks, kernel=STCK(Centroid(1.0), normalize=False))
    expected = oracle.rbf_gram(tracks, 1.0)
    assert (K == 0).any()
    assert ((expected > 1e-265) & (expected < 1e-200)).any()
    np.testing.assert_allclose(K, expected, rtol=1e-10, atol=2 * LEAST)


@pytest.mark.parametrize(("elementary", "spacing"), [("laplacian", 70), ("dirac", 0.3)])
def test_each_object_has_its_own_reach(elementary, spacing):
    tracks = [track.round() for track in scattered([2, 9, 5] * 4, spacing, 2, 2)]
    for track in tracks:
        track[:, 1] = track[:, 1] % 2
    tracks[1][3:6, 0] = np.nan
    K = stck.gram(tracks, kernel=STCK(ObjectWise(1.0, elementary)))
    term = oracle.centroid(elementary, 1.0)
    assert_close(K, oracle.gram(tracks, term, oracle.gaussian(), groups=["a", "b"]))


@pytest.mark.parametrize("width", [0.001, 0.05, 0.25, 0.99])
@pytest.mark.parametrize(
    ("kind", "in_time"), [(Triangular, oracle.triangular), (Uniform, oracle.uniform)]
)
def test_narrow_temporal_kernels(kind, in_time, width):
    random = np.random.default_rng(0)
    tracks = walks([1, 31, 32, 33, 81, 7, 101], 1, 2)
    times = [random.integers(1, 9, len(track)).cumsum() for track in tracks[:-1]] + [range(101)]
    expected = oracle.gram(tracks, oracle.centroid("rbf", 5.0), in_time(width), times=times)
    X = stck.Trajectories.from_arrays(tracks, times)
    assert_close(stck.gram(X, kernel=STCK(Centroid(5.0), kind(width))), expected)


def test_a_narrow_temporal_kernel_on_tracks_of_several_pieces():
    a, b = walks([1300, 700])
    gaps = abs(np.subtract.outer(np.linspace(0, 1, len(a)), np.linspace(0, 1, len(b))))
    terms = (1 - gaps / 0.1).clip(0) * np.exp(-np.square(a[:, None] - b).sum(axis=2) / 800)
    K = stck.gram([a, b], kernel=STCK(Centroid(20.0), Triangular(0.1), normalize=False))
    np.testing.assert_allclose(K[0, 1], terms.mean(), rtol=1e-12)


def test_no_bit_depends_on_the_tiles(monkeypatch):
    tracks, kernel = scattered([3, 40, 17, 5] * 10, 6), STCK(Centroid(1.0), Triangular(0.2))
    K = stck.gram(tracks, kernel=kernel)
    monkeypatch.setattr(sums.Convolution, "side", tiles.Side(3, 999))
    assert (stck.gram(tracks, kernel=kernel) == K).all()


def test_the_laplacian_reaches_as_far_as_its_exponential():
    points = [np.array([[x, 0.0]]) for x in (0, 620, -630)]
    K = stck.gram(points[:1], points, STCK(Centroid(1.0, "laplacian")))
    np.testing.assert_allclose(K, [[1, np.exp(-620), 0]], rtol=1e-12)
