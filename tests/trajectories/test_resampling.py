import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stck import StckError, Trajectories
from tests.samples import assert_close, plays

NAN = np.nan


@given(st.lists(st.integers(1, 20), min_size=1, max_size=4), st.integers(2, 30), st.integers(0, 99))
def test_resampling_is_linear_interpolation(lengths, n, seed):
    tracks, times = plays(lengths, seed=seed)
    X = Trajectories.from_arrays(tracks, times)
    for index, (track, t) in enumerate(zip(tracks, times, strict=True)):
        path = np.append(0, np.linalg.norm(np.diff(track, axis=0), axis=2).mean(axis=1).cumsum())
        for by, along in (("time", t), ("distance", path)):
            targets = np.linspace(along[0], along[-1], n)
            expected = [np.interp(targets, along, column) for column in track.reshape(len(t), -1).T]
            result = X.resample(n, by)[index]
            assert_close(result.positions.reshape(n, -1).T, expected)
            assert_close(result.times, np.linspace(t[0], t[-1], n))


def test_an_object_is_present_where_the_nearer_snapshot_has_it():
    X = Trajectories.from_arrays([[[[0], [7]], [[3], [NAN]]]])
    np.testing.assert_allclose(
        X.resample(4)[0].positions[..., 0], [[0, 7], [1, 7], [2, NAN], [3, NAN]]
    )


def test_categories_take_the_nearer_value_and_dates_stay_dates():
    frame = pd.DataFrame({"t": pd.to_datetime(["2024-01-01", "2024-01-04"]), "zone": ["a", "c"]})
    X = Trajectories.from_frame(frame, position="zone")
    result = X.resample(4).to_frame()
    assert result["location"].tolist() == ["a", "a", "c", "c"]
    assert result["t"].dt.round("s").dt.day.tolist() == [1, 2, 3, 4]
    with pytest.raises(StckError, match="no distance"):
        X.resample(4, by="distance")


@pytest.mark.parametrize(("arguments", "message"), [((0,), "n must"), ((3, "speed"), "by must")])
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(StckError, match=message):
        Trajectories.from_arrays([[0, 1]]).resample(*arguments)
