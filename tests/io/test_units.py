"""Units in the names of columns, numbers that are no running time, and features."""

import numpy as np
import pandas as pd
import pytest

import stck
from stck import StckError, Trajectories
from tests.samples import assert_close


@pytest.mark.parametrize(
    ("header", "units"),
    [
        ("t,x,y", (None, None)),
        ("t (ms),x (ft),y (ft)", ("ft", "ms")),
        ("Time [s],X [µm],Y [µm]", ("µm", "s")),
        ("seconds,x_px,y_px", ("px", "s")),
        ("timeMillis,x/km,y/km", ("km", "ms")),
        ("frame_id,x_metres,y_metres", ("m", "frames")),
    ],
)
def test_a_name_gives_the_unit(read, header, units):
    tracks = read(header, "5,1,2", "7,3,4")
    assert (tracks.layout.units, tracks[0].positions[1].tolist()) == (units, [3, 4])


def test_durations_are_seconds_and_rows_are_frames(read):
    assert read("t (ms),x,y", "0:00:01,0,0").layout.units.time == "s"
    assert read("x,y", "0,0").layout.units.time == "frames"
    spans = pd.to_timedelta([0, 5], "ms")
    table = pd.DataFrame({"t": spans, "x": 0, "y": 0})
    for tracks in (Trajectories.from_frame(table), Trajectories.from_arrays([[0, 1]], [spans])):
        assert (tracks.layout.units.time, tracks.durations[0]) == ("s", 0.005)


def test_axes_in_different_units_take_the_firsts(read):
    assert_close(read("t,x (m),y (ft)", "0,1,10")[0].positions, [[1, 3.048]])
    with pytest.raises(StckError, match="px cannot be compared"):
        read("t,x (m),y (px)", "0,1,10")
    assert read("t,x (km),y (km)", "0,500,5500", crs=32632)[0].positions.tolist() == [[5e5, 55e5]]
    high = read("t,lon,lat,alt_ft", "0,8,50,1000", position=["lon", "lat", "alt_ft"])
    assert_close(high[0].positions, [[8, 50, 304.8]])


def test_files_in_different_units_are_converted(write):
    write("id,t (s),x (m),y (m)", "a,1,3.048,0", name="1.csv")
    folder = write("id,t (ms),x (ft),y (ft)", "a,2000,20,0", name="2.csv").parent
    for merge in (False, True):
        table = stck.read(folder, merge=merge).to_frame()
        assert_close(table[["t", "x"]], [[1, 3.048], [2, 6.096]])


def test_a_model_converts_later_files():
    table = stck.datasets.make_traffic(30, random_state=0)[0].to_frame()
    usual = table.rename(columns={"t": "t (s)", "x": "x (m)", "y": "y (m)"})
    other = (table[["t", "x", "y"]] / [1e-3, 0.3048, 0.3048]).assign(trajectory=table["trajectory"])
    other = other.rename(columns={"t": "t (ms)", "x": "x (ft)", "y": "y (ft)"})
    kernel = stck.STCK().fit(usual)
    assert_close(kernel.transform(other), kernel.transform(usual), 1e-9)


def test_a_projected_crs_cannot_be_for_degrees(read):
    with pytest.raises(StckError, match=r"are longitude and latitude.*leave out crs="):
        read("t,lon,lat", "0,8,50", crs="EPSG:32632")
    assert read("t,lon,lat", "0,500000,5500000", crs="EPSG:32632").crs == "EPSG:32632"


@pytest.mark.parametrize(
    "times",
    [
        np.arange(0, 6000, 100),
        np.arange(95_900, 96_100),
        np.r_[0:50, 100:150],
        36_000 + np.arange(100) / 25,
        40_000 + np.random.default_rng(0).uniform(0, 10, 100),
    ],
)
def test_plain_numbers_stay_numbers(times):
    table = pd.DataFrame({"t": times, "x": 0, "y": 0})
    assert Trajectories.from_frame(table).durations[0] == np.ptp(times)


@pytest.mark.parametrize("steps", [[1], [5], [30], [60], [1, 2, 9, 4, 17]])
def test_a_clocks_digits_are_not_taken_for_numbers(steps):
    times = pd.Timestamp("2024-05-01 09:50") + pd.to_timedelta(np.cumsum(steps * 1200), "s")
    times = times[times < "2024-05-01 10:10"]
    table = pd.DataFrame({"t": times.strftime("%H%M%S").astype(int), "x": 0, "y": 0})
    with pytest.raises(StckError, match="time_format='%H%M%S'"):
        Trajectories.from_frame(table)
    assert len(Trajectories.from_frame(table, time_format="%H%M%S").split(gap="61s")) == 1


def test_features_follow_their_rows(read, tmp_path):
    lines = "id;t;x;y;Speed;load;noise", "a;1;1;0;2,5;7;1", "a;0;0;0;;7;2", "b;0;5;5;4;8;3"
    tracks = read(*lines, features=["speed", "load"])
    assert (tracks.features, list(tracks.metadata)) == (("Speed", "load"), [])
    stck.save(tracks, tmp_path / "a.stck")
    again = Trajectories.from_frame(tracks.to_frame(), features=tracks.features)
    for same in (tracks, again, stck.read(tmp_path / "a.stck")):
        np.testing.assert_array_equal(same[0].features["Speed"], [np.nan, 2.5])
    with pytest.raises(StckError, match="features='pace' is not among"):
        read(*lines, features="pace")
    with pytest.raises(StckError, match="'mode' holds 'walk'"):
        read("t,x,y,mode", "0,0,0,walk", features="mode")
