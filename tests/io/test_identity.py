"""Which rows make up a trajectory."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import stck
from stck import StckError, StckWarning, Trajectories


def flights(heading):
    rows = [
        f"{10 * t},{plane}.0{t},9,{heading(plane, t)},00{plane}"
        for plane in (1, 2, 3)
        for t in range(6)
    ]
    return "timestamp,latitude,longitude,track,flight_id", *rows


def test_a_heading_is_no_id(read):
    tracks = read(*flights(lambda plane, t: 10 * plane + 0.3 * (t // 2)))
    assert (tracks.ids.tolist(), tracks.lengths.tolist()) == (["001", "002", "003"], [6] * 3)
    in_whole_degrees = flights(lambda plane, t: 10 * plane + t // 3)
    with pytest.raises(StckError, match=r"like a heading.*choose among 'flight_id' with id="):
        read(*in_whole_degrees)
    assert len(read(*in_whole_degrees, id="flight_id")) == 3
    assert read(*flights(lambda plane, t: plane)).ids.tolist() == ["1", "2", "3"]


def test_ids_that_change_along_a_sound_track_are_no_reason_to_doubt_it(read):
    rows = [f"{car},{t},{t},{car},{t // 4},{20 * car + t}" for car in (1, 2) for t in range(12)]
    assert read("track_id,frame,x,y,lane_id,event_id", *rows).lengths.tolist() == [12, 12]


def test_several_columns_make_one_id_and_one_time(read):
    storms = [("One", 2030), ("One", 2031), ("Two", 2031)]
    rows = [f"{n},{y},12,{30 + s // 4},{6 * s % 24},{s},9" for n, y in storms for s in range(6)]
    lines = "name,year,month,day,hour,lat,long", *rows
    tracks = read(*lines, id=["name", "year"], time=["hour", "day", "month", "year"])
    assert tracks.ids.tolist() == ["One/2030", "One/2031", "Two/2031"]
    assert (tracks[0].times == pd.date_range("2030-12-30", periods=6, freq="6h")).all()
    with pytest.raises(StckError, match="Found no id among the columns 'name'"):
        read(*lines, time=["year", "month", "day", "hour"])


@pytest.mark.parametrize(
    ("header", "row", "time_format"),
    [
        ("when,clock", "2024-02-01,06:05", None),
        ("day,hour", "2024-02-01,06:05", None),
        ("when,hour,minute", "2024-02-01,6,5", None),
        ("year,day,hour,minute", "2024,32,6,5", None),
        ("ymd,hhmm", "20240201,605", "%Y%m%d %H%M"),
        ("year,month,day,hour", "2024,Feb,1,605", "%Y %b %d %H%M"),
    ],
)
def test_the_parts_of_a_time(read, header, row, time_format):
    tracks = read(f"{header},x,y", f"{row},0,0", time=header.split(","), time_format=time_format)
    assert tracks[0].times[0] == np.datetime64("2024-02-01T06:05")


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("year,month,day", "2024,2,30", "2024-2-30, which is no date"),
        ("year,month,day,hour", "2024,2,1,600", "too much.*time_format="),
        ("ymd,hhmm", "20240201,605", "no known unit.*time_format="),
        ("month,day", "2,1", "time_format="),
    ],
)
def test_parts_that_make_no_time(read, header, row, message):
    with pytest.raises(StckError, match=message):
        read(f"{header},x,y", f"{row},0,0", time=header.split(","))


def test_long_ids_keep_their_digits_beside_a_blank_row(tmp_path):
    ids = [2**60 + 1, 2**60 + 2]
    table = pa.table({"trajectory": [*ids, None], "x": [0, 1, None], "y": [0, 1, None]})
    parquet.write_table(table, tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(json.dumps(table.to_pylist()))
    files = [stck.read(tmp_path / name) for name in ("a.parquet", "a.json")]
    for tracks in (*files, *map(Trajectories.from_frame, (table, pl.from_arrow(table)))):
        assert tracks.ids.tolist() == ids
    with pytest.raises(StckError, match="lost their last digits"):
        Trajectories.from_frame(table.to_pandas())


def test_a_ball_without_a_name_or_a_team_is_a_group_of_its_own(read):
    members = ("11,home", "22,away", ",")
    rows = [
        f"{p},{t},{who},{t},{y}" for p in (1, 2) for t in range(3) for y, who in enumerate(members)
    ]
    header = "playId,frame,nflId,team,x,y"
    plays = read(header, *rows, object="nflId")
    assert [play.positions.shape for play in plays] == [(3, 3, 2)] * 2
    assert plays[0].groups == ("home", "away", "unnamed")
    for slip, column in (("1,0,11,,0,0", "team"), ("1,0,,home,0,0", "nflId")):
        with pytest.raises(StckError, match=f"'{column}' is empty in"):
            read(header, slip, *rows[1:], object="nflId")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,x,y,speed,mode", "{t},{t},{rider},{t}.5,{mode}"),
        (",timestamp,x,y", "{t},0.{t},{t},{rider}"),
        ("id,time,x,y", "{t},{t},{t},{rider}"),
        ("x,y,mode", "{t},{rider},ride"),
    ],
)
def test_each_file_is_one_track_whatever_else_it_has(write, header, row):
    for rider in (1, 2, 3):
        rows = [row.format(t=t, rider=rider, mode="ab"[t // 2]) for t in range(4)]
        path = write(header, *rows, name=f"rider{rider}.csv")
    tracks = stck.read(path.parent)
    assert (tracks.ids.tolist(), set(tracks.lengths)) == (["rider1", "rider2", "rider3"], {4})


def test_a_file_of_several_tracks_is_not_taken_for_one(write):
    rows = [f"{'ab'[t % 2]},{t},{t},{100 * (t % 2)}" for t in range(8)]
    paths = [write("boat,t,x,y", *rows, name=f"day{day}.csv") for day in (1, 2)]
    with pytest.raises(StckError, match=r"day1\.csv: Found no id among the columns 'boat'"):
        stck.read(paths)
    assert len(stck.read(paths, id="boat")) == 4


def test_trackers_boxes_without_an_identity_are_skipped(write):
    rows = [f"{t},{who},{t},9,5,5,0.9,-1,-1,-1" for t in (1, 2) for who in (1, -1)]
    with pytest.warns(StckWarning, match="2 rows that have no identity"):
        assert stck.read(write(*rows, name="run.txt")).ids.tolist() == ["1"]
    write("1,-1,10,10,5,5,0.9", name="sequence/det/det.txt")
    truth = write("1,1,10,10,5,5,1,1,1", "2,1,11,10,5,5,1,1,0.5", name="sequence/gt/gt.txt")
    with pytest.warns(StckWarning, match=r"det\.txt: These are MOTChallenge detections"):
        assert stck.read(truth.parents[1]).lengths.tolist() == [2]


def test_the_id_that_a_heading_hides_is_named_whatever_it_is_called(read):
    rows = [
        f"{name},{900 * n + t},{5 + 9 * n}.{t},9,{80 + t // 3}"
        for n, name in enumerate(("a1", "b2"))
        for t in range(9)
    ]
    with pytest.raises(StckError, match="like a heading or a count; choose among 'hex' with id="):
        read("hex,t,lat,lon,track", *rows)


def test_an_id_that_numbers_the_rows_is_offered_only_likely_columns(read):
    rows = [f"{n},{'ab'[n // 4]},{n},{n}.5,0,{n}.25" for n in range(8)]
    with pytest.raises(StckError, match=r"numbers the rows.*choose among 'who' with id="):
        read("id,who,t,x,y,speed", *rows)


def test_the_stops_that_every_trip_passes_are_no_better_id(read):
    rows = [
        f"{trip},{stop},{900 * trip + 60 * stop},{500 * stop + trip},0"
        for trip in range(6)
        for stop in range(5)
    ]
    assert read("trip_id,stop_id,t,x,y", *rows).lengths.tolist() == [5] * 6
