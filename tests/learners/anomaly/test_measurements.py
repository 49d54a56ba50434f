import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stck.arrays import offsets_of
from stck.learners.anomaly import calibration, paths
from stck.learners.anomaly.stops import longest_stops, time_near
from tests import oracle
from tests.samples import assert_close, walks

seeds = st.integers(0, 999)


def packed(tracks):
    return np.concatenate(tracks), offsets_of(list(map(len, tracks)))


@given(seeds, st.integers(1, 3))
def test_offsets_are_distances_to_the_segments(seed, dims):
    rng = np.random.default_rng(seed)
    known, new = walks([1, 2, 17, 30], dims, seed=seed), walks([1, 12, 9], dims, seed=seed + 1)
    peers = rng.integers(4, size=(3, 2))
    found = paths.offsets_from(paths.index_paths(*packed(known)), *packed(new), peers)
    for (track, rank), peer in np.ndenumerate(peers):
        gaps = np.array([oracle.to_path(point, known[peer]) for point in new[track]])
        steps = np.linalg.norm(np.diff(new[track], axis=0), axis=1)
        mean = steps @ (gaps[1:] + gaps[:-1]) / 2 / steps.sum() if len(steps) else gaps[0]
        row = found.farthest_row[track, rank] - packed(new)[1][track]
        actual = [field[track, rank] for field in (found.mean, found.farthest, found.at_ends)]
        assert_close([*actual, gaps[row]], [mean, gaps.max(), gaps[[0, -1]].max(), gaps.max()])


@given(seeds, st.floats(0.5, 4))
def test_the_longest_stop_is_nearly_the_longest_stay(seed, radius):
    (track,) = walks([80], seed=seed)
    times = np.arange(80.0)

    def longest(radius):
        is_near = np.linalg.norm(track[:, None] - track, axis=2) <= radius
        return max(np.append(is_near[i, i:], False).argmin() - 1 for i in range(80))

    (found,), _ = longest_stops(track, times, np.array([0, 80]), radius)
    assert longest(radius / 4) <= found <= longest(radius)


def test_the_time_near_a_place_reaches_half_way_to_the_next_points():
    points, offsets = packed([np.array([[0.0], [5], [5], [9]]), np.array([[5.0], [0]])])
    times, peers = np.array([0.0, 2, 12, 16, 0, 6]), np.array([[0, 1], [1, 0]])
    spent = time_near(np.array([[5.5], [9]]), peers, points, times, offsets, 1.0)
    assert spent.tolist() == [[1 + 10 + 2, 3], [0, 2]]


@given(seeds, st.integers(2, 40))
def test_training_tracks_are_scaled_by_the_others(seed, n):
    values = np.random.default_rng(seed).integers(0, 9, (2, n)).astype(float)
    shares, floors = np.array([0.7, 0.3]), np.array([0.1, 0.2])
    _, scaled = calibration.fit_scale(values, shares, floors)
    for (row, track), value in np.ndenumerate(values):
        zero, one = np.quantile(np.delete(values[row], track), [0.75, 1 - 0.05 * shares[row]])
        assert_close(scaled[row, track], (value - zero) / max(one - zero, floors[row]))
