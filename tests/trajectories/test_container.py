import numpy as np
import pandas as pd
import pytest

import stck
from stck import StckError, StckWarning, Trajectories
from tests.samples import GROUPS, assert_close, pack, plays, walks

NAN = np.nan


def labelled():
    frame = pack(*plays(absent=0.2)).to_frame()
    return Trajectories.from_frame(frame.assign(label=frame["trajectory"] * 10))


def test_a_trajectory_keeps_its_id_times_objects_and_groups():
    tracks, times = plays(absent=0.2)
    X = pack(tracks, times)
    assert (X.shape, X.groups, X.dims) == ((5,), ("ball", "rivals", "team"), 2)
    assert X.durations.tolist() == [t[-1] - t[0] for t in times]
    last = X[-1]
    assert (last.id, len(last), last.objects, list(last.groups)) == (4, 19, tuple("012345"), GROUPS)
    np.testing.assert_array_equal(last.positions, tracks[4])
    np.testing.assert_array_equal(last.times, times[4])
    assert "5 trajectories; 1 to 19 snapshots" in repr(X)


@pytest.mark.parametrize(
    "key",
    [
        slice(1, 4, 2),
        [1, 3],
        [-4, -2],
        (np.array([1, 3]), ...),
        np.arange(5) % 2 == 1,
        pd.Series(np.arange(5) % 2 == 1),
    ],
)
def test_subsets_keep_their_rows_and_metadata(key):
    X = labelled()
    kernel = stck.STCK().fit(X)
    assert (X[key].ids.tolist(), X[key].metadata["label"].tolist()) == ([1, 3], [10, 30])
    assert_close(kernel.transform(X[key]), kernel.transform(X)[[1, 3]], 1e-14)


def test_bad_and_empty_subsets():
    X = labelled()
    for key in (5, [5], np.ones(4, bool), "a", None):
        with pytest.raises(IndexError):
            X[key]
    assert len(X[[]]) == len(X[:0].to_frame()) == 0
    with pytest.raises(StckError, match="no trajectories"):
        stck.gram(X[:0])


def test_nothing_that_the_caller_holds_can_change_it():
    frame = labelled().to_frame()
    X = Trajectories.from_frame(frame)
    before = X.to_frame()
    frame.loc[:, ["t", "x", "label"]] = 0
    metadata = X.metadata
    metadata.loc[0, "label"] = -1
    X.lengths[0] = X[1].positions[0] = -1
    for array in (X.ids, X[1].times):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = -1
    pd.testing.assert_frame_equal(X.to_frame(), before)


def test_every_kind_of_input_gives_the_same_matrix():
    tracks = walks([3, 6, 4])
    X, padded = Trajectories.from_arrays(tracks), np.full((3, 6, 2), NAN)
    for row, track in zip(padded, tracks, strict=True):
        row[: len(track)] = track
    mixed = [X[0], Trajectories.from_arrays(tracks[1:2])[0], X[2]]
    masked = np.ma.masked_array(np.nan_to_num(padded), np.isnan(padded))
    for data in (X, list(X), mixed, X.to_frame(), padded, masked, iter(tracks), pd.Series(tracks)):
        assert (stck.gram(data) == stck.gram(tracks)).all()


def test_concat_matches_groups_by_name_and_keeps_ids_unique():
    a = Trajectories.from_arrays(walks([3, 4], 2, 2), groups=["team", "ball"])
    b = Trajectories.from_arrays(walks([5], 2, 2), groups=["rivals", "team"])
    joined = stck.concat([a, b, a])
    assert joined.ids.tolist() == ["0", "1", "0#2", "0#3", "1#2"]
    assert [track.groups for track in joined[1:3]] == [("team", "ball"), ("rivals", "team")]
    assert joined[[0, 0, 2]].ids.tolist() == ["0", "0#3", "0#2"]
    with pytest.raises(StckError, match=r"2-dimensional .* 3-dimensional"):
        stck.concat([a, walks([3], 3)])


def test_frames_out_of_order_are_sorted_and_empty_ones_dropped():
    (track,) = Trajectories.from_arrays(
        [[[2, 2], [0, 0], [NAN, 5], [1, 1]]], times=[30, 10, 15, 20]
    )
    assert (track.times.tolist(), track.positions[:, 0].tolist()) == ([10, 20, 30], [0, 1, 2])


def test_repeated_times_in_arrays_are_averaged():
    with pytest.warns(StckWarning, match="2 of 5 rows"):
        (track,) = Trajectories.from_arrays([[0, 1, 3, 4, 5]], times=[[0, 1, 1, 2, 3]])
    assert track.positions.ravel().tolist() == [0, 2, 4, 5]


GOOD = np.ones((2, 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "no trajectories"),
        ((np.empty((0, 5, 2)),), "no trajectories"),
        (([GOOD, np.empty((0, 2))],), "1 is empty"),
        (([GOOD, GOOD * NAN],), "'1' is empty"),
        (([GOOD, [[0, np.inf]]],), "'1' has a coordinate that is infinite"),
        (([GOOD, [[NAN, -np.inf], [0, 0]]],), "'1' has a coordinate that is infinite"),
        (([GOOD, np.ones((2, 3))],), "1 has 3-dimensional"),
        (([GOOD * 1j],), "not an array of real numbers"),
        (([[[0, 1], [2]]],), "not an array of real numbers"),
        (([np.ones((2, 2, 2, 2))],), "has shape"),
        (([pd.DataFrame({"t": [0], "x": [0]})],), "is a frame"),
        ((GOOD,), "not a set of trajectories"),
        (("plays.csv",), "stck.read"),
        (([GOOD], [[0, 1, 2]]), "2 frames, but times"),
        (([GOOD], [[0, 1], [0, 1]]), "2 arrays for 1"),
        (([GOOD], [[0, NAN]]), "time is missing"),
        (([GOOD], None, ["a", "b"]), "names 2 objects"),
        (([GOOD], None, "a"), "one name per object"),
    ],
)
def test_bad_arrays_are_explained(arguments, message):
    with pytest.raises(StckError, match=message):
        Trajectories.from_arrays(*arguments)
