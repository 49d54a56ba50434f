"""Tables as people type them and loggers write them."""

import pandas as pd
import pytest

import stck
from stck.errors import StckError, StckWarning


def test_spaces_around_names_split_nothing(read, tmp_path):
    rows = [["007", 0, "home", 1, 2], ["007 ", 1, " home ", 2, 3], ["7", 0, "home ", 4, 5]]
    table = pd.DataFrame(rows, columns=["id", "t", "group", "x", "y"])
    table.to_excel(tmp_path / "log.xlsx", index=False)
    for tracks in (read(table.to_csv(index=False)), stck.read(tmp_path / "log.xlsx")):
        assert (tracks.ids.tolist(), tracks.lengths.tolist()) == (["007", "7"], [2, 1])
        assert tracks.groups == ("home",)


@pytest.mark.parametrize(
    ("separator", "first", "second"),
    [
        (",", '"1,234.5"', "-999"),
        (",", '"1234,5"', "-999"),
        (";", "1.234,5", "-999"),
        (";", "1 234,5", "-999,0"),
        (";", "1\N{NARROW NO-BREAK SPACE}234,5", "\N{MINUS SIGN}999"),
        (";", "1'234.5", "-999"),
        ("\t", "1,234.50", "-999"),
    ],
)
def test_grouped_digits(read, separator, first, second):
    rows = [["t", "x", "y"], [first, first, "0"], [second, second, "0"]]
    track = read(*map(separator.join, rows))[0]
    assert track.times.tolist() == [-999, 1234.5]
    assert track.positions.ravel().tolist() == [-999, 0, 1234.5, 0]


@pytest.mark.parametrize(
    "lines",
    [
        ["t;x;y", "0;999;2,5", "1;1.234;3,5"],
        ["t;x;y", "999;1;2,5", "1.234;1;3,5"],
        ["t,x,y", "0,999,2", '1,"1,234",3'],
    ],
)
def test_a_mark_that_could_be_either_is_refused(read, lines):
    with pytest.raises(StckError, match=r"'1.234', whose mark may stand for thousands or for dec"):
        read(*lines)


@pytest.mark.parametrize(
    "lines", [["t,x,y", "0,1.234,2", "1,NA,NA"], ["t;x;y", "0;1,234;2", "1;n/a;2"]]
)
def test_three_decimals_beside_a_missing_value_are_decimals(read, lines):
    with pytest.warns(StckWarning, match="Skipped 1 rows"):
        assert read(*lines)[0].positions.ravel().tolist() == [1.234, 2]


def test_categories_keep_their_marks(read):
    assert read("t,cell", '0,"3,4"', '1,"3,5"', position="cell").categories == ("3,4", "3,5")


@pytest.mark.parametrize(
    "header", ["# id,t,x,y", "ID,Time [s],X [m],Y [m]", "id,time_ms,x_px,y_px", "id,t,x (m),y (m)"]
)
def test_units_in_the_header(read, header):
    track = read(header, "a,5,1,2", "a,7,3,4")[0]
    assert (track.id, track.times.tolist()) == ("a", [5, 7])
    assert track.positions.ravel().tolist() == [1, 2, 3, 4]


def test_a_plain_name_comes_before_one_with_a_unit(read):
    assert read("t,x_px,y_px,x,y", "0,9,9,1,2")[0].positions.ravel().tolist() == [1, 2]
    with pytest.raises(StckError, match="Several columns could be the position"):
        read("t,x_px,y_px,x_m,y_m", "0,9,9,1,2")


def test_a_number_sign_after_a_name_makes_it_another(read):
    tracks = read("id,t,Player,Player #,x,y", "a,0,Ann,7,1,2", "a,0,Bo,9,3,4")
    assert tracks[0].objects == ("Ann", "Bo")


def test_hemispheres_in_their_own_columns(read):
    track = read("t,LATITUDE,N/S,LONGITUDE,E/W", "0,8,N,9,E", "1,8,S,9,W", "2,-8,S,-9,W")[0]
    assert track.positions.ravel().tolist() == [9, 8, -9, -8, -9, -8]


def test_zero_zero_is_a_place_only_beside_others(read):
    with pytest.warns(StckWarning, match="Skipped 1 rows"):
        assert read("t,lat,lon", "0,51.5,0", "1,0,0", "2,51.6,0")[0].times.tolist() == [0, 2]
    assert read("t,lat,lon", "0,0,0", "1,0.5,1").lengths.tolist() == [2]
    assert read("t,x,y", "0,0,0", "1,50,50").lengths.tolist() == [2]


@pytest.mark.parametrize("part", ["Period", "minutes"])
def test_a_clock_that_restarts_is_refused(read, part):
    header = f"id,{part},seconds,x,y"
    with pytest.raises(StckError, match=f"'seconds' starts again with each '{part}'"):
        read(header, "a,1,58,1,2", "a,1,59,2,2", "a,2,0,3,2")
    running = read(header, "a,2,60,3,2", "a,1,59,2,2", "b,2,1,3,2", "b,2,2,3,2")
    assert running.lengths.tolist() == [2, 2]


def test_dates_that_leave_out_their_zeros(read):
    dates = ["20/03/2021 23:59:58", "20/03/2021 23:59:58.5", "21/03/2021", "21/03/2021 00:01"]
    times = read("t,x,y", *(f"{date},0,0" for date in dates))[0].times
    assert ((times - times[0]) / pd.Timedelta("1s")).tolist() == [0, 0.5, 2, 62]


@pytest.mark.parametrize("footer", ["Total,1,4,6", "MEAN:,,2,3", "Sum,,,"])
def test_a_row_of_totals_is_no_trajectory(read, footer):
    with pytest.warns(StckWarning, match="Skipped the last row"):
        assert read("id,t,x,y", "a,0,1,2", "a,1,3,4", footer).ids.tolist() == ["a"]
    named_so = read("id,t,x,y", "mean,0,1,2", "a,1,3,4", "mean,1,4,6")
    assert named_so.lengths.tolist() == [2, 1]


def test_a_row_of_totals_is_skipped_without_an_id_too(read):
    with pytest.warns(StckWarning, match="Skipped the last row"):
        (track,) = read("lap,t,x,y", "1,0,1,2", "1,1,3,4", "Total,1,4,6")
    assert track.positions.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("word", ["NA", "n/a", "NaN", "NULL"])
@pytest.mark.parametrize("times", [("0", "60"), ("2024-05-01 10:00", "2024-05-01 10:01")])
def test_a_word_for_a_missing_time_skips_its_row(read, word, times):
    with pytest.warns(StckWarning, match="Skipped 1 rows without a time"):
        tracks = read("t,x,y", f"{word},9,9", f"{times[0]},1,2", f"{times[1]},3,4")
    assert (tracks.lengths.tolist(), tracks.durations.tolist()) == ([2], [60])


def test_rows_of_bare_separators_say_nothing(read):
    tracks = read("t,name,x,y", "0,Ann,1,2", ",,,", "1,Ann,3,4", ",,,")
    assert (tracks.lengths.tolist(), tracks.metadata["name"].tolist()) == ([2], ["Ann"])
    assert read("id,geom", 'a,"LINESTRING (0 0, 1 1)"', ",").ids.tolist() == ["a"]
