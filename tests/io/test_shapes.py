"""Tables of other shapes than a header above one row for each point."""

import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stck
from stck import StckError, StckWarning, Trajectories

TABLE = pd.DataFrame(
    {"id": ["007", "007", "7", "8"], "t": [0, 1, 0, 0], "x": [0.5, 1, 2, 3], "y": 4}
)
POINTS = [f"{name},{t},{t},9" for name in "ab" for t in range(4)]


def assert_is_the_table(tracks):
    assert tracks.to_frame().iloc[:, :4].to_numpy().tolist() == TABLE.to_numpy().tolist()


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.xlsx"])
def test_a_file_without_a_header_needs_names(tmp_path, name):
    path, table = tmp_path / name, TABLE[["t", "id", "x", "y"]]
    if name == "a.xlsx":
        table.to_excel(path, index=False, header=False)
    else:
        table.to_csv(path, index=False, header=False, sep="\t" if name == "a.txt" else ",")
    with pytest.raises(StckError, match=r"no header.*columns="):
        stck.read(path)
    assert_is_the_table(stck.read(path, columns=list(table)))
    assert stck.read(path, columns=list(table), skip_rows=3).ids.tolist() == ["8"]
    assert stck.read(path, columns=list(table), skip_rows=[2]).ids.tolist() == ["007", "8"]
    with pytest.raises(StckError, match="4 cells, but columns= has 3 names"):
        stck.read(path, columns=["t", "x", "y"])


def test_a_word_among_the_numbers_makes_no_header(read):
    rows = [f'{who} {t} 50 {20 + t} 90 {t} "Pedestrian"' for who in (0, 1) for t in range(3)]
    with pytest.raises(StckError, match=r"no header.*columns="):
        read(*rows)
    assert read(*rows, columns=["id", "x", "y", "", "", "frame", "kind"]).lengths.tolist() == [3, 3]


def test_names_do_not_replace_a_header_in_silence(read):
    with pytest.raises(StckError, match=r"skip_rows=\[0\]"):
        read("who,when,e,n", *POINTS, columns=["id", "t", "x", "y"])


def test_a_header_that_is_a_comment(read):
    lines = "# object_id timestamp longitude latitude", *POINTS
    assert read(*lines, id="object_id").lengths.tolist() == [4, 4]
    with pytest.raises(StckError, match=r"no id, but 2 objects.*id='object_id'"):
        read(*lines)
    assert read(*lines, id=[])[0].objects == ("a", "b")
    spaced = [point.replace(",", " ") for point in POINTS]
    assert len(read("# Bern, Monday", "# id t x y", *spaced)) == 2


def test_a_title_is_not_taken_for_a_column_of_geometry(read):
    assert len(read("Location,Bern", "id,t,x,y", *POINTS)) == 2
    with pytest.raises(StckError, match="Found no x and y"):
        read("id,t,position", "a,0,defender")


def test_a_wide_table(read):
    header = "period_id,timestamp,frame_id,ball_state,ball_x,ball_y,home_1_x,home_1_y,home_1_s"
    rows = [f"1,0.{t},{t},{'ab'[t // 3]},{t},0,-50,1,{t},{'50,2' if t else ','}" for t in range(5)]
    (play,) = read(f"{header},away_1_x,away_1_y", *rows, features="s")
    assert (play.objects, play.groups) == (("away_1", "ball", "home_1"), ("away", "ball", "home"))
    assert play.positions[4].tolist() == [[50, 2], [4, 0], [-50, 1]]
    assert np.isnan(play.positions[0, 0]).all()
    assert play.features["s"][:, 2].tolist() == [0, 1, 2, 3, 4]
    untimed = read("lat1,lon1,lat2,lon2", "1,2,,", "1,3,5,6", position=["lat*", "lon*"])
    assert (untimed.crs, untimed[0].positions[1].tolist()) == ("EPSG:4326", [[3, 1], [6, 5]])


def test_a_wide_table_with_words_for_its_header(read):
    (play,) = read("Time,Ball X,Ball Y,Home 1 X,Home 1 Y,Home 1 S", "0,1,2,3,4,5", "1,2,2,4,4,6")
    assert (play.objects, play.groups) == (("Ball", "Home 1"), ("ball", "home"))
    assert play.positions[1].tolist() == [[2, 2], [4, 4]]


@pytest.mark.parametrize("names", [("center", "vel"), ("p1", "p1_vel")])
def test_pairs_that_may_be_no_objects_are_not_guessed(read, names):
    with pytest.raises(StckError, match="name them with position="):
        read("t,{0}_x,{0}_y,{1}_x,{1}_y".format(*names), "0,1,2,3,4")


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_json(orient="records"),
        TABLE.to_json(orient="records", indent=2),
        TABLE.to_json(orient="records", lines=True),
        TABLE.to_json(),
        json.dumps(TABLE.to_dict("list")),
        json.dumps({"count": 4, "rows": TABLE.to_dict("records")}),
    ],
)
def test_json(write, text):
    assert_is_the_table(stck.read(write(text, name="a.json")))


def test_json_with_nested_objects(write):
    rows = [{"id": 2**60 + 1, "t": t, "gps": {"lat": 47, "lon": t}} for t in (8, 9)]
    (track,) = stck.read(write(json.dumps(rows), name="a.json"))
    assert (track.id, track.positions.tolist()) == (2**60 + 1, [[8, 47], [9, 47]])
    path = write(json.dumps([{"id": "a", "points": rows}]), name="a.json")
    with pytest.raises(StckError, match="lists of records; give each point a row"):
        stck.read(path, position="points")


def test_zstd(tmp_path):
    with pa.output_stream(str(tmp_path / "a.csv.zst")) as stream:
        stream.write(TABLE.to_csv(index=False).encode())
    assert_is_the_table(stck.read(tmp_path / "a.csv.zst"))


def test_a_zip_is_a_folder(tmp_path):
    def zipped(**members):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name, text in {"README.txt": "Notes", "__MACOSX/._a.csv": "\0", **members}.items():
                archive.writestr(name if "." in name else f"logs/{name}.csv", text)
        return stck.read(tmp_path / "a.zip")

    assert_is_the_table(zipped(all=TABLE.to_csv(index=False)))
    assert zipped(ann="x,y\n0,0", bo="x,y\n1,1").ids.tolist() == ["ann", "bo"]
    with pytest.raises(StckError, match=r"a\.zip/logs/bo\.csv: Column 'x'"):
        zipped(ann="x,y\n0,0", bo="x,y\n1,1\noops,1")
    with pytest.raises(StckError, match="No file of trajectories"):
        zipped()


def test_tracks_that_a_folder_leaves_out_are_named(write):
    write("", name="ride.fit")
    with pytest.warns(StckWarning, match="Left out 'ride.fit'"):
        assert len(stck.read(write("id,t,x,y", *POINTS).parent)) == 2


def test_an_index_of_times_needs_no_name(tmp_path):
    times = pd.Timestamp("2024-05-01") + pd.to_timedelta([600, 0, 3600, 10], "s")
    table = pd.DataFrame({"id": "a", "x": [2, 0, 3, 1], "y": 0}, times)
    table.to_parquet(tmp_path / "a.parquet")
    for tracks in (stck.read(tmp_path / "a.parquet"), Trajectories.from_frame(table)):
        assert (tracks[0].positions[:, 0].tolist(), tracks.durations[0]) == ([0, 1, 2, 3], 3600)
    table.to_csv(tmp_path / "a.csv")
    with pytest.raises(StckError, match="no time among the columns 'Unnamed: 0'"):
        stck.read(tmp_path / "a.csv")
    assert stck.read(tmp_path / "a.csv", time="Unnamed: 0").durations[0] == 3600


BLOCK = ["AL012031, ONE, 2,", *["20310801, 0600, , TS, 13.1N, 41.0W, 40, 1000,"] * 2]
POSE = ["scorer,net,net,net,net", "parts,nose,nose,tail,tail", "coords,x,y,x,y", "0,1,2,3,4"]


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("run.tcx", ["<TrainingCenterDatabase/>"], "does not read TCX files; convert it to GPX"),
        ("run.dat", ['<?xml version="1.0"?>', "<a/>"], "no XML but GPX"),
        ("storms.txt", BLOCK * 2, "in blocks"),
        ("pose.csv", POSE, r"header has 3 rows.*skip_rows=\[0, 1, 2\].*columns="),
        ("a.json", ["[1, 2]"], "not one list of records"),
        ("a.jsonl", ["[1, 2]"], "not one object in each line"),
        ("a.dbf", ["x,y"], "read the .shp file beside it"),
        ("a.zip", ["x,y"], "cannot be read as a zip archive"),
        ("a.gpkg", ["x,y"], "cannot be read as a GeoPackage"),
    ],
)
def test_a_refusal_names_the_format_or_the_cause(write, name, lines, message):
    with pytest.raises(StckError, match=message) as caught:
        stck.read(write(*lines, name=name))
    assert "among the columns" not in str(caught.value)


def test_several_rows_of_header_can_be_replaced(read):
    names = ["frame", "nose_x", "nose_y", "tail_x", "tail_y"]
    (pose,) = read(*POSE, skip_rows=[0, 1, 2], columns=names, position=["*_x", "*_y"])
    assert (pose.objects, pose.positions.tolist()) == (("nose", "tail"), [[[1, 2], [3, 4]]])


def test_arrays_in_aeons_order_get_a_warning():
    with pytest.warns(StckWarning, match="2 frames in 30 dimensions.*aeon"):
        Trajectories.from_arrays(np.zeros((3, 2, 30)))
    assert Trajectories.from_arrays(np.zeros((3, 2, 30)), times=[0, 1]).dims == 30
