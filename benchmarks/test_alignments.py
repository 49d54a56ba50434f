"""GAK, DTW and Hausdorff beside the libraries that people use for them."""

import time

import numpy as np
import pytest
from dtaidistance import dtw_ndim
from scipy.spatial.distance import directed_hausdorff
from tslearn.metrics import cdist_gak

import stck
from benchmarks.workloads import ragged_tracks, walks


def workload(name, n):
    if name == "ragged":
        tracks, source = ragged_tracks(n)
        return [np.array(track) for track in tracks], f"{len(tracks):,} {source} tracks"
    return walks([name] * n, 2), f"{n:,} x {name:,} frames"


@pytest.mark.parametrize(("name", "n", "target"), [(100, 200, 8), ("ragged", 75, 15)])
def test_gak(compare, name, n, target):
    tracks, work = workload(name, n)
    sigma = stck.GAK().fit(tracks).sigma_

    def seconds(n_jobs):
        start = time.perf_counter()
        cdist_gak(tracks[:30], sigma=sigma, n_jobs=n_jobs)
        return time.perf_counter() - start

    n_jobs = min([None, -1] * 2, key=seconds)
    results = compare(
        f"GAK, {work}",
        lambda: stck.gram(tracks, kernel=stck.GAK(sigma)),
        f"tslearn, n_jobs={n_jobs}",
        lambda: cdist_gak(tracks, sigma=sigma, n_jobs=n_jobs),
        at_least=target,
    )
    np.testing.assert_allclose(*results, rtol=1e-9, atol=1e-300)


def test_gak_too_narrow_for_plain_floats(compare):
    tracks, work = workload(100, 500)
    narrow, _ = compare(
        f"GAK, sigma 1, {work}",
        lambda: stck.gram(tracks, kernel=stck.GAK(1.0, log=True)),
        "sigma 'auto'",
        lambda: stck.gram(tracks, kernel=stck.GAK(log=True)),
        at_most=None,
    )
    assert np.median(narrow) < -1000


@pytest.mark.parametrize("length", [100, 500])
def test_a_band_of_a_tenth(compare, length):
    tracks, work = workload(length, 50_000 // length)
    banded, whole = compare(
        f"GAK, band {length // 10}, {work}",
        lambda: stck.gram(tracks, kernel=stck.GAK(band=length // 10)),
        "no band",
        lambda: stck.gram(tracks, kernel=stck.GAK()),
        at_least=4,
    )
    assert np.corrcoef(banded.ravel(), whole.ravel())[0, 1] > 0.9


@pytest.mark.parametrize(
    ("name", "n", "target"),
    [("ragged", 750, 8), (100, 500, 8), (10, 2000, None), (10_000, 2, None)],
)
def test_dtw(compare, name, n, target):
    tracks, work = workload(name, n)
    results = compare(
        f"DTW, {work}",
        lambda: stck.distances(tracks, metric=stck.DTW()),
        "dtaidistance",
        lambda: dtw_ndim.distance_matrix_fast(tracks),
        at_least=target,
    )
    np.testing.assert_allclose(*results, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("name", "n"), [("ragged", 150), (5000, 40)])
def test_hausdorff(compare, name, n):
    tracks, work = workload(name, n)

    def with_scipy():
        D = np.zeros((len(tracks),) * 2)
        for i, j in zip(*np.tril_indices(len(tracks), -1), strict=True):
            a, b = tracks[i], tracks[j]
            D[i, j] = D[j, i] = max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])
        return D

    results = compare(
        f"Hausdorff, {work}",
        lambda: stck.distances(tracks, metric=stck.Hausdorff()),
        "SciPy",
        with_scipy,
        at_least=8,
    )
    np.testing.assert_allclose(*results, rtol=0, atol=1e-9)
