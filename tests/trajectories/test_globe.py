"""Distances on Earth, against pyproj's geodesics."""

import numpy as np
import pytest
from pyproj import Geod, Transformer

import stck
from stck import Trajectories
from tests.samples import assert_close

EARTH = Geod(ellps="WGS84")
MADRID, WELLINGTON = (-3.7, 40.4), (174.8, -41.3)


def places(points, crs="EPSG:4326"):
    return Trajectories.from_arrays(np.reshape(points, (-1, 1, 2)), crs=crs)


def anywhere(n, seed=0):
    rng = np.random.default_rng(seed)
    east, north = rng.uniform(-180, 180, n), np.degrees(np.arcsin(rng.uniform(-1, 1, n)))
    return np.vstack([np.column_stack([east, north]), [[0, 90], [0, -90], [0, 0], [180, 0]]])


def away_from(points, metres, seed=0):
    bearings = np.random.default_rng(seed).uniform(0, 360, len(points))
    return np.column_stack(EARTH.fwd(*points.T, bearings, np.full(len(points), metres))[:2])


def by_rbf(a, b, sigma):
    kernel = stck.STCK(stck.spatial.Centroid(sigma), sampling="frames")
    return sigma * np.sqrt(-2 * np.log(stck.gram(a, b, kernel).diagonal()))


@pytest.mark.parametrize("metres", [10, 10_000, 2_000_000])
def test_near_places_are_measured_truly_anywhere(metres):
    a, b = places(starts := anywhere(50)), places(away_from(starts, metres))
    by_dtw = stck.distances(a, b, stck.DTW(sampling="frames")).diagonal()
    for found in (by_dtw, by_rbf(a, b, metres)):
        assert_close(found / metres, 1, 0.005)


def test_hausdorff_is_true_at_any_distance():
    points = anywhere(40)
    i, j = np.triu_indices(len(points), 1)
    found = stck.distances(places(points), metric=stck.Hausdorff())[i, j]
    assert_close(found / EARTH.inv(*points[i].T, *points[j].T)[2], 1, 0.002)


def test_a_measure_fitted_in_one_region_is_true_in_another():
    madrid = places(away_from(np.tile(MADRID, (9, 1)), 5000))
    starts = np.tile(WELLINGTON, (9, 1))
    a, b = places(starts), places(away_from(starts, 10_000))
    hausdorff = stck.Hausdorff().fit(madrid)
    assert_close(stck.distances(a, b, hausdorff) / 10_000, 1, 0.005)
    assert_close(hausdorff.transform(a) / EARTH.inv(*MADRID, *WELLINGTON)[2], 1, 0.005)
    kernel = stck.STCK(stck.spatial.Centroid(10_000)).fit(madrid)
    assert_close(stck.gram(a, b, kernel), np.exp(-0.5), 0.005)
    near = kernel.transform(madrid[:3])
    assert_close(kernel.transform(stck.concat([madrid[:3], a]))[:3], near, 0)


def test_a_region_keeps_its_flat_map():
    kernel = stck.STCK().fit(places(away_from(np.tile(MADRID, (20, 1)), 600_000)))
    assert kernel.schema_.crs.startswith("+proj=laea")


@pytest.mark.parametrize("crs", ["EPSG:2263", "EPSG:3857", "EPSG:32618"])
def test_any_projected_system_gives_metres_on_the_ground(crs):
    starts = np.tile([-73.98, 40.75], (5, 1))
    to_map = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    a, b = (places(np.column_stack(to_map(*p.T)), crs) for p in (starts, away_from(starts, 60)))
    assert_close(stck.distances(a, b, stck.Hausdorff()), 60, 0.3)
    assert_close(a.resample(2).layout.positions[0], a.layout.positions[0], 1e-2)


def flights(n=40):
    rng, tracks = np.random.default_rng(0), []
    for number in range(n):
        ends = np.array([MADRID, [WELLINGTON, (-74, 41), (140, 36), (18, -34)][number % 4]])
        tracks.append(EARTH.npts(*(ends + rng.normal(0, 0.5, (2, 2))).ravel(), 30))
    return Trajectories.from_arrays(tracks, crs="EPSG:4326")


def test_every_learner_works_on_the_globe(tmp_path):
    tracks, routes = flights(), np.arange(40) % 4
    for model in (
        stck.KMedoids(4),
        stck.KMedoids(4, stck.ZoneKernel()),
        stck.MultinomialMixture(4),
    ):
        stck.save(model.fit(tracks), tmp_path / "a.stck")
        assert (stck.load(tmp_path / "a.stck").predict(tracks) == routes).all()
    stream = stck.Stream(stck.STCK(sampling="frames"), tracks)
    rows = [stream.append(t, place) for t, place in enumerate(tracks[3].positions)]
    assert rows[-1][3] == pytest.approx(1)
    wrong_way = Trajectories.from_arrays([tracks[1].positions[::-1]], crs=tracks.crs)
    detector = stck.AnomalyDetector().fit(tracks)
    assert detector.predict(wrong_way).tolist() == [-1]
    assert stck.report(detector, wrong_way, tmp_path / "a.html").exists()


def test_resampling_follows_the_ground_and_keeps_heights():
    ends = [[[170, 50, 0], [-170, 50, 1000]], [[0, 0, 0], [10, 0, 0]]]
    middle = Trajectories.from_arrays(ends, crs="EPSG:4326").resample(3)[0].positions[1]
    assert_close([abs(middle[0]), middle[1], middle[2]], [180, 50.43, 500], 0.01)


def test_a_width_in_metres_on_bare_degrees_points_to_crs():
    tracks = [np.array([[8.0, 50.0], [8.01, 50.0]]), np.array([[8.0, 50.01], [8.01, 50.0]])]
    for kernel in (
        stck.STCK(stck.spatial.Centroid(200)),
        stck.STCK(stck.spatial.Distribution(200)),
        stck.GAK(200),
    ):
        with pytest.warns(
            stck.StckWarning, match=r"is 200, but the positions span only 0\.01.*crs="
        ):
            stck.gram(tracks, kernel=kernel)
