"""Exact search in large sets, beside the scan. Each case runs in a process of its own."""

import sys
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

import stck
from benchmarks.measuring import apart, measured, timed
from benchmarks.scenes import scene

GIB = 2**30
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def copies(n, name="vmt", seed=0):
    """Tracks at 20 points, each shifted and jittered by a 300th of the scene; and their routes."""
    tracks, random = scene(name)[0].resample(20, by="distance"), np.random.default_rng(seed)
    chosen, step = random.integers(0, len(tracks), n), np.ptp(tracks.layout.positions) / 300
    points = tracks.layout.positions.reshape(-1, 20, 2)[chosen]
    points += random.normal(0, step, (n, 1, 2)) + random.normal(0, step, points.shape)
    labels = tracks.metadata.get("label")
    return stck.Trajectories.from_arrays(points), None if labels is None else labels.values[chosen]


def warm_up(metric):
    stck.NearestNeighbors(metric).fit(tracks := copies(10_000)[0]).kneighbors(tracks[:300])


def query_a_million(metric):
    warm_up(metric)
    (tracks, _), (queries, _) = copies(10**6), copies(20, seed=1)
    model, fit, _, peak = measured(lambda: stck.NearestNeighbors(metric, 10).fit(tracks))
    runs = [timed(partial(model.kneighbors, query)) for query in queries]
    scans = [timed(partial(model.metric_.transform, query)) for query in queries[:3]]
    for ((distances, _), _), (row, _) in zip(runs, scans, strict=False):
        row = np.sqrt(2 - 2 * row) if metric.positive_semidefinite else row
        np.testing.assert_allclose(distances, np.sort(row)[:, :10], rtol=1e-9)
    return np.mean([seconds for _, seconds in runs]), min(s for _, s in scans), fit, peak


@pytest.mark.parametrize(("metric", "target"), [(stck.Motion(), 100), (stck.DTW(), 20)], ids=repr)
def test_one_query(record, metric, target):
    query, scan, fit, peak = apart(query_a_million, metric)
    work, figures = f"One query in 1,000,000, {metric!r}", f"{1000 * query:.1f} ms / {scan:.2f} s"
    record(work, "the scan", figures, scan / query, at_least=target, needs_avx512=True)
    record(f"{work}: the fit", "the scan", f"{fit:.1f} s", fit / scan, at_most=100)
    record(f"{work}: the fit", "6 GiB", f"{peak / GIB:.2f} GiB", peak / GIB / 6, at_most=1)


def ten_nearest(metric, name):
    warm_up(metric)
    model, tracks = stck.NearestNeighbors(metric, 10), copies(100_000, name)[0]
    (distances, _), seconds = timed(lambda: model.fit(tracks).kneighbors())
    # The whole scan takes minutes. It computes as many pairs as 50,000 rows would.
    rows, scan = timed(lambda: stck.distances(tracks[:1000], tracks, model.metric_))
    _, packing = timed(lambda: stck.distances(tracks[:1], tracks, model.metric_))
    np.testing.assert_allclose(distances[:100], np.sort(rows[:100])[:, 1:11], rtol=1e-7)
    return seconds, 50 * (scan - packing)


@pytest.mark.parametrize("metric", [stck.Motion(), stck.STCK(), stck.DTW()], ids=repr)
def test_the_ten_nearest_of_each(record, metric):
    seconds, scan = apart(ten_nearest, metric, "vmt")
    work, figures = f"The ten nearest of 100,000, {metric!r}", f"{seconds:.1f} s / {scan:.0f} s"
    record(work, "the scan, estimated", figures, scan / seconds, at_least=20, needs_avx512=True)


def fit(model, n):
    warm_up(stck.Motion())
    tracks, routes = copies(n)
    model.fit(tracks[:300])
    _, seconds, _, peak = measured(lambda: model.fit(tracks))
    return seconds, peak, normalized_mutual_info_score(routes, getattr(model, "labels_", routes))


def test_graph_clustering(record):
    small, large = (apart(fit, stck.GraphClustering(), n) for n in (10**5, 10**6))
    work, figures = "GraphClustering, 1,000,000", f"{large[0]:.0f} s / {small[0]:.1f} s"
    record(work, "100,000", figures, large[0] / small[0], at_most=15)
    record(work, "8 GiB", f"{large[1] / GIB:.2f} GiB", large[1] / GIB / 8, at_most=1)
    record(work, "NMI", f"{large[2]:.3f} / {small[2]:.3f}", None)


def test_the_detectors_fit(record):
    small, large = (apart(fit, stck.AnomalyDetector(), n)[0] for n in (2000, 20_000))
    figures = f"{large:.1f} s / {small:.2f} s"
    record("AnomalyDetector.fit, 20,000", "2,000", figures, large / small, at_most=15)
