"""Speed against error for tol, passes and embeddings; streams; and Dask."""

from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster

import stck
from benchmarks.measuring import timed
from benchmarks.workloads import plays, ragged_tracks, walks


def embedded(data, n_components):
    features = stck.Embedding(n_components=n_components).fit_transform(data)
    return features @ features.T


MODES = {
    **{f"tol={tol:g}": partial(stck.gram, kernel=stck.STCK(tol=tol)) for tol in (1e-2, 1e-3, 1e-5)},
    **{f"passes={n}": partial(stck.gram, kernel=stck.STCK(passes=n)) for n in (2, 25)},
    **{f"Embedding of {n}": partial(embedded, n_components=n) for n in (64, 256)},
}


@pytest.mark.parametrize("kind", ["2,000 plays of 250 frames", "1,500 tracks"])
def test_speed_against_error(record, kind):
    data, source = plays(2000) if "plays" in kind else ragged_tracks(1500)
    stck.gram(data[:200])
    exact, exact_seconds = timed(lambda: stck.gram(data))
    for name, compute in MODES.items():
        compute(data[:200])
        runs = [timed(partial(compute, data)) for _ in range(1 if "Embedding" in name else 3)]
        error, seconds = abs(runs[0][0] - exact).max(), min(seconds for _, seconds in runs)
        assert "tol" not in name or error <= float(name.removeprefix("tol="))
        record(
            f"{name}, {kind} ({source}), error {error:.1g}",
            "exact",
            f"{seconds:.2f} s / {exact_seconds:.1f} s",
            exact_seconds / seconds,
            at_least=50 if name == "tol=0.001" and "plays" in kind else None,
            needs_avx512=True,
        )


def test_what_does_not_compress_costs_little_more(compare):
    noise, spatial = np.random.default_rng(0).random((200, 250, 2)), stck.spatial.Centroid(0.01)
    close, exact = (
        partial(stck.gram, noise, kernel=stck.STCK(spatial, tol=t)) for t in (1e-3, None)
    )
    results = compare("tol=0.001, 200 tracks of noise", close, "exact", exact, at_most=None)
    np.testing.assert_allclose(*results, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("n_references", "target"), [(20, None), (100, 30), (2000, 30)])
def test_a_stream(record, n_references, target):
    data, source = plays(n_references + 1)
    kernel, live = stck.STCK().fit(data[1:]), data[0]
    stream, appends = stck.Stream(kernel, data[1:]), []
    for _ in range(5):
        stream.reset()
        frames = zip(live.times, live.positions, strict=True)
        runs = [timed(partial(stream.append, *frame)) for frame in frames]
        values = runs[-1][0]
        appends.append(np.mean([seconds for _, seconds in runs[-50:]]))
    runs = [timed(lambda: kernel.transform(live)) for _ in range(5)]
    np.testing.assert_allclose(values, runs[0][0][0], rtol=0, atol=1e-9)
    ours, theirs = min(appends), min(seconds for _, seconds in runs)
    work = f"Stream.append at frames 201 to 250, {n_references:,} {source} plays"
    figures = f"{1000 * ours:.2f} ms / {1000 * theirs:.0f} ms"
    record(work, "recomputing the row", figures, theirs / ours, at_least=target, needs_avx512=True)


def test_two_dask_workers_keep_up_with_two_threads(compare):
    tracks = stck.Trajectories.from_arrays(walks([100] * 3000, 2))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        remote, local = (
            partial(stck.gram, tracks, backend=client),
            partial(stck.gram, tracks, n_jobs=2),
        )
        results = compare(
            "Two Dask workers, 3,000 x 100 frames", remote, "two threads", local, at_least=0.85
        )
    assert np.array_equal(*results)
