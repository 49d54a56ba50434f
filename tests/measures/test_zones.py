import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stck
from stck import ZoneKernel
from tests import oracle
from tests.samples import assert_close, walks

TRACKS = walks([1, 2, 7, 6, 9, 8, 7], seed=3)
TIMES = [np.random.default_rng(0).uniform(0.5, 2, len(track)).cumsum() for track in TRACKS]
POINTS = np.concatenate(TRACKS)


def corners(kernel):
    return (kernel.zones_[[f"x_{end}", f"y_{end}"]].to_numpy() for end in ("min", "max"))


@given(st.integers(0, 999), st.integers(1, 3))
def test_each_cut_is_the_best_one(seed, dims):
    (points,) = walks([25], dims, seed=seed)
    expected, zones = oracle.zones(points, 6), ZoneKernel(6).fit([points]).zones_
    assert zones["n_points"].tolist() == list(map(len, expected))
    assert_close(zones.iloc[:, :dims], [cell.mean(axis=0) for cell in expected])


@pytest.mark.filterwarnings("ignore:.*differ in length")
@pytest.mark.parametrize("band", [None, 2])
@pytest.mark.parametrize("speed_shape", [False, True])
@pytest.mark.parametrize("zones", ["centroid", "dirac", "border"])
def test_the_kernel_sums_every_alignment_of_the_strings(zones, speed_shape, band):
    data = stck.Trajectories.from_arrays(TRACKS, TIMES)
    kernel = ZoneKernel(6, zones, speed_shape, band).fit(data)
    (lower, upper), centroids = corners(kernel), kernel.zones_[["x", "y"]].to_numpy()
    inner = [corner.clip(POINTS.min(axis=0), POINTS.max(axis=0)) for corner in (lower, upper)]
    borders = oracle.shared_borders(*inner)
    gaps = np.linalg.norm(centroids[:, None] - centroids, axis=2)
    spacing, perimeter = np.median(gaps[borders > 0]), 2 * (inner[1] - inner[0]).sum(axis=1).max()
    alike = {
        "centroid": np.exp(-(gaps**2) / (2 * (2 * spacing) ** 2)),
        "dirac": np.eye(6),
        "border": np.eye(6) + borders / (2 * perimeter),
    }[zones]
    strings = [
        [
            (zone, oracle.velocities(track, times, run))
            for zone, run in oracle.zone_string(track, lower, upper, 0.1 * spacing)
        ]
        for track, times in zip(TRACKS, TIMES, strict=True)
    ]
    speeds = [np.linalg.norm(motion) for string in strings for _, motion in string if motion.any()]

    def g(a, b):
        gap = speed_shape * np.sum((a[1] - b[1]) ** 2)
        return alike[a[0], b[0]] * np.exp(-gap / (2 * np.median(speeds) ** 2))

    assert [list(found) for found in kernel.strings(data)] == [[z for z, _ in s] for s in strings]
    assert max(map(len, strings)) > 2
    expected = oracle.normalised(oracle.table_of(oracle.gak, strings, g, band))
    np.testing.assert_allclose(kernel.transform(data), expected, rtol=1e-9, atol=1e-200)


def test_busy_areas_get_small_zones():
    rng = np.random.default_rng(0)
    zones = ZoneKernel(16).fit([rng.uniform(0, 1, 3000), rng.uniform(1, 2, 100)]).zones_
    assert (zones["x"] < 1).sum() > 2 * (zones["x"] > 1).sum()
    assert (zones["x_min"].min(), zones["x_max"].max()) == (-np.inf, np.inf)


def test_a_track_along_a_border_does_not_flicker():
    kernel = ZoneKernel(2).fit([[[-5, 0], [5, 0]]])
    along = [[0.3 * (-1) ** step, step] for step in range(20)]
    assert [string.tolist() for string in kernel.strings([along, [*along, [-2, 0]]])] == [
        [1],
        [1, 0],
    ]


def test_only_speed_and_shape_tell_a_track_from_itself_driven_three_times_as_fast():
    traffic, routes = stck.datasets.make_traffic(120, random_state=0)
    fast = stck.Trajectories.from_arrays([traffic[0].positions], [traffic[0].times / 3])
    assert ZoneKernel().fit(traffic).transform(fast)[0, 0] == 1
    kernel = ZoneKernel(speed_shape=True).fit(traffic)
    same_route = kernel.transform(traffic[:1])[0, routes == routes[0]]
    assert kernel.transform(fast)[0, 0] < 1e-3 * np.median(same_route)


def test_the_unit_of_time_changes_nothing():
    kernel = ZoneKernel(6, speed_shape=True)
    K, slower = (
        stck.gram(stck.Trajectories.from_arrays(TRACKS, [t * unit for t in TIMES]), kernel=kernel)
        for unit in (1, 1000)
    )
    assert_close(slower, K)


@pytest.mark.parametrize(("dims", "score"), [(1, 1 / 4), (2, 1 / 4), (3, 1 / 12)])
def test_borders_in_other_dimensions(dims, score):
    # Two halves of a line, of a line that lies in the plane, and two unit cubes.
    a, b = ([0, 0, 0], [2, 1, 1]) if dims == 3 else ([0] * dims, [2, 0][:dims])
    K = stck.gram([[a], [b]], kernel=ZoneKernel(2, "border"))
    assert K[0, 1] == pytest.approx(score / (2 - score))
