import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

import stck
from stck import STCK, StckError, temporal
from stck.measures.computing import Execution, open_source
from tests import samples
from tests.samples import assert_close


def smooth_plays(lengths, jitter=0.0, seed=0, on_grid=False):
    """A ball and two teams, of which one leaves for a while, at irregular times."""
    random, tracks = np.random.default_rng(seed), []
    for track in samples.walks(lengths, 6, 2, seed=seed):
        track = gaussian_filter1d(track, 12, axis=0) / 3 + random.normal(0, 3, (6, 2))
        track += random.normal(0, jitter, track.shape)
        track[len(track) // 2 + 1 : random.integers(len(track) + 1), 4:] = np.nan
        tracks.append((track / 5).round().clip(-1, 1) if on_grid else track)
    return samples.pack(tracks, [random.uniform(1, 2, n).cumsum() for n in lengths])


def share_kept(kernel, data):
    with open_source(kernel, [data], False, Execution()) as source:
        source.prepare()
        return np.mean([part.lengths.sum() for part in source.values.loop.parts]) / sum(
            data.lengths
        )


def assert_within(tol, data, *parts):
    exact, close = (stck.gram(data, kernel=STCK(*parts, tol=t)) for t in (None, tol))
    assert_close(close, exact, tol)
    assert np.linalg.eigvalsh(close).min() > -1e-9
    exact, close = (
        stck.gram(data, kernel=STCK(*parts, tol=t, normalize=False)) for t in (None, tol)
    )
    assert (abs(close - exact) <= tol * np.sqrt(np.outer(*[exact.diagonal()] * 2))).all()


@pytest.mark.parametrize("jitter", [0, 0.02, 0.3, 20])
@given(
    st.lists(st.integers(1, 300), min_size=2, max_size=8),
    st.floats(-5.5, -0.1),
    st.sampled_from([0.02, 0.5, 30]),
    st.integers(0, 999),
)
def test_no_entry_is_outside_tol(jitter, lengths, exponent, sigma, seed):
    assert_within(10**exponent, smooth_plays(lengths, jitter, seed), None, temporal.Gaussian(sigma))


@pytest.mark.parametrize(
    ("spatial", "timing"),
    [
        ("centroid-laplacian", "triangular"),
        pytest.param("centroid-linear", "constant", marks=pytest.mark.thorough),
        ("objectwise-dirac", "constant"),
        pytest.param("counts", "gaussian", marks=pytest.mark.thorough),
        pytest.param("multinomial", "gaussian", marks=pytest.mark.thorough),
    ],
)
def test_every_kind_of_kernel_compresses_within_tol(spatial, timing):
    case = samples.SPATIAL[spatial]
    data, parts = (
        smooth_plays([1, 90, 200, 150], on_grid=case.on_grid),
        (case.kernel, samples.TEMPORAL[timing][0]),
    )
    assert_within(0.05, data, *parts)
    assert share_kept(STCK(*parts, tol=0.05), data) < 0.5


def test_smooth_tracks_shrink_and_jittery_ones_keep_their_snapshots():
    assert share_kept(STCK(tol=1e-3), smooth_plays([250] * 5)) < 0.1
    assert share_kept(STCK(tol=1e-5), smooth_plays([250] * 5)) < 0.2
    noise = stck.Trajectories.from_arrays(np.random.default_rng(0).random((5, 250, 2)))
    narrow = stck.spatial.Centroid(0.01)
    assert share_kept(STCK(narrow, tol=1e-3), noise) == 1
    assert_close(*(stck.gram(noise, kernel=STCK(narrow, tol=tol)) for tol in (None, 1e-3)), 1e-13)


def test_a_value_does_not_depend_on_what_is_computed_with_it():
    data = smooth_plays([120, 80, 200, 150])
    kernel = STCK(tol=0.01).fit(data)
    assert_close(kernel.transform(data[1:3]), stck.gram(data, kernel=kernel)[1:3], 1e-12)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (STCK(tol=0), "tol must be"),
        (STCK(tol=1), "below 1"),
        (STCK(tol=0.1, passes=2), "choose one"),
        (STCK(temporal=temporal.Uniform(0.2), tol=0.1), r"which Uniform\(width=0.2\) is not"),
    ],
)
def test_refusals(kernel, message):
    with pytest.raises(StckError, match=message):
        kernel.fit(samples.walks([3, 4]))
