import gzip

import pandas as pd
import pytest

import stck
from tests.samples import ROOT

CLEAN = "trajectory,t,x,y,label\n007,0,0.5,1,a\n007,1,1.5,2,a\n7,0,2.5,3,b\nNA,0,3.5,4,c\n"


def read_text(tmp_path, text, name="tracks.csv", **columns):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return stck.read(tmp_path / name, **columns)


def test_names_that_all_look_like_numbers_stay_as_typed(tmp_path):
    text = "trajectory,t,object,group,x,y\n007,0,01,1.0,0,0\n007,0,1,1.00,0,0\n7,0,1,1.0,0,0\n"
    tracks = read_text(tmp_path, text)
    assert tracks.ids.tolist() == ["007", "7"]
    assert (tracks[0].objects, tracks.groups) == (("01", "1"), ("1.0", "1.00"))


def test_ids_stay_as_typed(tmp_path):
    tracks = read_text(tmp_path, CLEAN)
    assert tracks.ids.tolist() == ["007", "7", "NA"]
    assert tracks.metadata["label"].tolist() == ["a", "b", "c"]
    assert tracks[0].positions.tolist() == [[0.5, 1], [1.5, 2]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Tracks, first day\n\n" + CLEAN,
        'The 5" screen export\n' + CLEAN,
        CLEAN.replace("\n7", "\n\n,,,,\n7"),
        CLEAN.replace("x,y", " X ,Y"),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "  "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    expected = read_text(tmp_path, CLEAN).to_frame()
    pd.testing.assert_frame_equal(read_text(tmp_path, text).to_frame(), expected, check_dtype=False)


def test_a_column_that_turns_to_text_late_in_a_long_file_has_one_type(tmp_path):
    text = "trajectory,t,x,y,label\n" + "a,0,0,0,01\n" * 600_000 + "b,0,0,0,van\n"
    assert read_text(tmp_path, text).metadata["label"].tolist() == ["01", "van"]


def test_gzip_and_parquet(tmp_path):
    expected = read_text(tmp_path, CLEAN).to_frame()
    expected.to_parquet(tmp_path / "tracks.parquet")
    zipped = read_text(tmp_path, gzip.compress(CLEAN.encode()), "tracks.csv.gz")
    for tracks in (zipped, stck.read(tmp_path / "tracks.parquet")):
        pd.testing.assert_frame_equal(tracks.to_frame(), expected)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "trajectory,t,x,y\n", "no trajectories"),
        ("a.csv", "trajectory,t,east,north\n1,0,0,0\n", "no x and y, .* 'east'"),
        ("a.csv", "trajectory,t,x,y,x\n1,0,0,0,0\n", "'x' appears twice"),
        ("a.csv", "trajectory,t,x,y\n1,0,0,5,2\n", "more cells"),
        ("a.csv", CLEAN + "8,0,0,5,2,5\n", "line 6"),
        ("a.csv", CLEAN + "8,0,oops,5,d\n", "'x' holds 'oops'"),
        ("a.csv", CLEAN.replace("NA", "é").encode("cp1252"), "not in UTF-8.*encoding="),
        (
            "a.tsv",
            "trajectory\tt\tx\ty\na\t0\t1,234\t5\n",
            "'1,234', whose mark may stand for thousands",
        ),
        ("a.csv", "1,0,0.5,0.5\n", "No row names the columns"),
        ("a.jsonl", '{"x": 1}\r{"x": 2,}', "in line 2"),
        ("a.xlsx", CLEAN, "cannot be read as a spreadsheet"),
        ("a.jsonl", CLEAN, "cannot be read as JSON Lines"),
        ("a.gpx", CLEAN, "cannot be read as GPX"),
        ("a.gpx", '<!DOCTYPE g [<!ENTITY e "e">]><gpx/>', "defines XML entities"),
        ("a.gpx", "<gpx/>", "no track and no route"),
        ("det.txt", "1,-1,5,5,2,2,0.9,-1,-1,-1\n", "detections, without ids"),
        ("a.stck", CLEAN, "not a file from stck.save"),
        ("a.csv.gz", CLEAN, "cannot be read as CSV"),
        ("a.parquet", CLEAN, "cannot be read as Parquet"),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, name, text, message):
    with pytest.raises(stck.StckError, match=f"{name}: .*{message}"):
        read_text(tmp_path, text, name)


def test_the_sample_is_what_its_generator_makes():
    plays, labels = stck.datasets.make_linear(n=40, noise=0.025, random_state=0)
    sample = stck.read(ROOT / "data/plays.csv")
    assert sample.metadata["label"].tolist() == labels.tolist()
    assert abs(sample.to_frame()["x"] - plays.to_frame()["x"]).max() <= 5e-4


def test_a_team_that_never_changes_is_metadata_to_select_by(tmp_path):
    tracks = read_text(tmp_path, CLEAN.replace("label", "team"))
    assert tracks[tracks.metadata["team"] == "b"].ids.tolist() == ["7"]
