import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import stck
from stck import StckError, StckWarning, Trajectories
from stck.trajectories.jumps import find_jumps
from tests.samples import assert_close

ROAD = np.column_stack([np.arange(40.0), np.sin(np.arange(40) / 5)])


def spiked(track, rows, by=(0, 500)):
    track = np.array(track, float)
    track[rows] += by
    return track


def jumps(*tracks, times=None, max_speed=None):
    layout = Trajectories.from_arrays(tracks, times).layout
    return np.flatnonzero(find_jumps(layout, max_speed)).tolist()


@pytest.mark.parametrize(
    "rows", [[0], [1], [20], [38], [39], [7, 8], [7, 8, 9], [5, 9, 30], [5, 7]]
)
def test_wild_fixes_are_found_wherever_they_are(rows):
    assert jumps(ROAD, spiked(ROAD, rows), ROAD + 1e6) == [40 + row for row in rows]


@given(st.integers(0, 999), st.integers(1, 60))
def test_a_random_walk_has_none(seed, length):
    assert jumps(np.random.default_rng(seed).normal(size=(length, 2)).cumsum(axis=0)) == []


def test_real_moves_are_no_jumps():
    there_and_back = np.vstack([ROAD, ROAD[-2::-1]])
    after_a_gap = np.vstack([ROAD, ROAD + 900])
    leaving_at_last = [[0, 0], [0.1, 0], [0, 0.1], [0, 0], [50, 0]]
    jitter_at_rest = np.vstack([ROAD, spiked(np.tile(ROAD[-1], (9, 1)), [4], 0.01)])
    assert jumps(there_and_back, after_a_gap, leaving_at_last, jitter_at_rest) == []
    # One far fix is a real trip if there was time for it.
    times = np.arange(40) + 600 * ((np.arange(40) > 19) * 1 + (np.arange(40) > 20))
    assert jumps(spiked(ROAD, [20]), times=[times]) == []


def test_clean_says_how_many_went_and_takes_a_speed():
    tracks = Trajectories.from_arrays([ROAD, spiked(ROAD, [3, 20])]).with_metadata(n=[1, 2])
    with pytest.warns(StckWarning, match="Removed 2 wild fixes, from trajectory '1'"):
        cleaned = tracks.clean()
    assert_close(cleaned[1].positions, np.delete(ROAD, [3, 20], axis=0), 0)
    assert cleaned.metadata["n"].tolist() == [1, 2]
    assert cleaned.clean() is cleaned
    assert tracks.clean(max_speed=1000) is tracks
    assert jumps(spiked(ROAD, [20], (0, 4)), max_speed=3) == [20]
    with pytest.raises(StckError, match="max_speed"):
        tracks.clean(max_speed=0)


def test_each_object_is_judged_by_its_own_path():
    play = np.stack([ROAD, spiked(ROAD + 9, [20])], axis=1)
    with pytest.warns(StckWarning, match="Removed 1 wild"):
        cleaned = Trajectories.from_arrays([play]).clean()[0].positions
    assert np.argwhere(np.isnan(cleaned[..., 0])).tolist() == [[20, 1]]


def test_a_wild_fix_does_not_take_over_resampling_by_distance():
    tracks = [ROAD, ROAD + np.array([0, 3]), spiked(ROAD, [20])]
    assert stck.gram(tracks, kernel=stck.STCK(sampling="distance"))[0, 2] > 1 - 1e-6


@pytest.mark.parametrize("metric", [None, stck.DTW(), stck.Hausdorff()])
def test_wild_fixes_take_no_cluster(metric):
    traffic, _ = stck.datasets.make_traffic(240, random_state=0)
    tracks = [track.positions for track in traffic]
    expected = stck.KMedoids(metric=metric, n_init=3).fit_predict(tracks)
    for number, row in ((3, 20), (50, 0), (200, -1)):
        tracks[number] = spiked(tracks[number], [row], (5000, -3000))
    model = stck.KMedoids(metric=metric, n_init=3).fit(tracks)
    assert adjusted_rand_score(expected, model.labels_) == 1
    assert (model.predict(tracks) == model.labels_).all()


def test_a_bus_trip_with_one_far_fix_is_nearest_to_itself(real_data):
    trips = stck.read(real_data / "files/bus_route14_outbound.csv", id="trip_id")
    wild = spiked(trips[5].positions, [len(trips[5]) // 2], (0, 0.18))
    wild = Trajectories.from_arrays([wild], [trips[5].times], crs=trips.crs)
    similarities = stck.gram(wild, trips)[0]
    assert similarities.argmax() == 5
    assert similarities[5] > 0.999
