"""Choosing groups, adding metadata, and what happens to features on the way."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stck
from stck import StckError, Trajectories
from tests.samples import assert_close, pack, plays, walks, with_features


def test_select_equals_packing_only_those_groups():
    tracks, times = plays((3, 5, 11), absent=0.3)
    chosen = pack(tracks, times).with_metadata(n=[1, 2, 3]).select("ball", "rivals")
    columns = [track[:, [0, 4, 5]] for track in tracks]
    expected = Trajectories.from_arrays(columns, times, ["ball", "rivals", "rivals"])
    assert (chosen.groups, chosen.metadata["n"].tolist()) == (("ball", "rivals"), [1, 2, 3])
    assert_close(stck.gram(chosen), stck.gram(expected), 0)


def test_select_names_what_is_missing():
    tracks, _ = plays((3, 5))
    tracks[1][:, 0] = np.nan
    with pytest.raises(StckError, match="Trajectory '1' has none of 'ball'"):
        pack(tracks).select("ball")
    with pytest.raises(StckError, match="among the groups 'ball', 'rivals', 'team'"):
        pack(tracks).select("keeper")


def test_the_ball_alone_is_refused_by_a_kernel_of_three_groups():
    tracks = pack(*plays())
    with pytest.raises(StckError, match=r"groups 'ball', but .* select the same"):
        stck.gram(tracks.select("ball"), kernel=stck.STCK().fit(tracks))


def test_with_metadata_copies_and_goes_by_position():
    tracks = Trajectories.from_arrays(walks([2, 3]))
    labelled = tracks.with_metadata(cluster=pd.Series([7, 8], index=[1, 0]), day="Monday")
    assert labelled.metadata.to_dict("list") == {"cluster": [7, 8], "day": ["Monday"] * 2}
    assert tracks.metadata.empty
    with pytest.raises(StckError, match="one for each of the 2 trajectories"):
        tracks.with_metadata(cluster=[1, 2, 3])


def test_features_follow_their_rows(tmp_path):
    times = [[0, 1, 2, 9, 10], [0, 1, 2]]
    tracks = Trajectories.from_arrays(walks([5, 3], 2, 2), times)
    tracks = with_features(tracks, east=tracks.layout.positions[:, 0].copy())
    stck.save(tracks, tmp_path / "a.stck")
    for changed in (
        tracks[::-1],
        tracks.split(gap=3),
        tracks.resample(7),
        tracks.resample(7, "distance"),
        stck.concat([tracks[1:], tracks]),
        stck.load(tmp_path / "a.stck"),
    ):
        assert changed.features == ("east",)
        assert_close(changed[1].features["east"], changed[1].positions[..., 0])
        assert_close(changed.to_frame()["east"], changed.to_frame()["x"])
    bare = Trajectories(replace(tracks.layout, features={}))
    assert np.isnan(stck.concat([bare, tracks])[0].features["east"]).all()
