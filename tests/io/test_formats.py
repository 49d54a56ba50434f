import datetime
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import pytest

import stck
from stck import StckError, StckWarning
from tests.samples import assert_close

HEADER, ROWS = (
    ["trajectory", "t", "x", "y"],
    [["007", 0, 0.5, 1], ["007", 1, 1.5, 2], [7, 0, 2.5, 3], ["NA", 0, 3.5, 4]],
)
TABLE = pd.DataFrame(ROWS, columns=HEADER).astype({"trajectory": str})


def assert_is_the_table(tracks):
    assert tracks.ids.tolist() == ["007", "7", "NA"]
    assert_close(tracks.to_frame()[HEADER[1:]], TABLE[HEADER[1:]])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_notes_a_title_a_margin_and_a_blank_row(tmp_path):
    rows = [["Tracks"], [], [None, *HEADER], *([None, *row] for row in ROWS)]
    rows.insert(5, [])
    assert_is_the_table(stck.read(workbook(tmp_path / "a.xlsx", Notes=[["by", "me"]], Data=rows)))


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        ([["id", "t", "x", "y"], ["b", 0, "1,234", 0]], "may stand for thousands"),
        ([["id", "t", "x", "y", "x"], ["b", 0, 1, 0, 2]], "appears twice"),
        ([["id", "trip", "t", "x", "y"], ["b", 1, 0, 1, 0]], "Several columns could be the id"),
    ],
)
def test_a_faulty_sheet_of_data_is_not_taken_for_notes(tmp_path, faulty, message):
    path = workbook(tmp_path / "a.xlsx", One=[["id", "t", "x", "y"], ["a", 0, 1, 0]], Two=faulty)
    with pytest.raises(StckError, match=f"a.xlsx: Two: .*{message}"):
        stck.read(path)


def test_every_sheet_of_data_is_read_with_its_dates_and_times(tmp_path):
    day, times = datetime.date(2024, 3, 1), (datetime.time(23, 59), datetime.time(0, 1))
    rows = [["Date", "Time", "x", "y"], [day, times[0], 0, 0], [day.replace(day=2), times[1], 1, 1]]
    tracks = stck.read(workbook(tmp_path / "a.xlsx", Ann=rows, Bo=rows))
    assert (tracks.ids.tolist(), tracks.durations.tolist()) == (["a/Ann", "a/Bo"], [120, 120])


@pytest.mark.parametrize("name", ["a.jsonl", "a.ndjson.gz"])
def test_json_lines(tmp_path, name):
    TABLE.to_json(tmp_path / name, orient="records", lines=True)
    assert_is_the_table(stck.read(tmp_path / name))


def test_another_encoding_is_named(tmp_path):
    TABLE.assign(trajectory="Łódź", t=range(4)).to_csv(
        tmp_path / "a.csv", encoding="cp1250", index=False
    )
    assert stck.read(tmp_path / "a.csv", encoding="cp1250").ids.tolist() == ["Łódź"]


def gpx_points(tag, *points):
    return "".join(
        f'<{tag} lat="{lat}" lon="{lon}"><ele>9</ele>{f"<time>{time}</time>" * bool(time)}</{tag}>'
        for lon, lat, time in points
    )


def test_each_gpx_track_is_a_trajectory(tmp_path):
    first = gpx_points("trkpt", (8, 50, "2024-03-31T01:59:00+01:00"))
    second = gpx_points("trkpt", (8.1, 50, "2024-03-31T03:01:00+02:00"))
    track = f"<trk><name>Ride</name><trkseg>{first}</trkseg><trkseg>{second}</trkseg></trk>"
    (tmp_path / "a.gpx").write_text(f'<gpx version="1.1">{track}<trk/>{track}</gpx>')
    tracks = stck.read(tmp_path / "a.gpx")
    assert (tracks.ids.tolist(), tracks.crs) == (["Ride", "Ride#2"], "EPSG:4326")
    assert (tracks[1].positions.tolist(), tracks.durations[1]) == ([[8, 50], [8.1, 50]], 120)
    route = gpx_points("rtept", (3, 4, None), (1, 2, None))
    (tmp_path / "b.gpx").write_text(f'<gpx version="1.1"><rte>{route}</rte></gpx>')
    assert stck.read(tmp_path / "b.gpx")[0].positions.tolist() == [[3, 4], [1, 2]]


def test_a_geolife_folder(tmp_path):
    title = "Geolife trajectory\r\nWGS 84\r\nAltitude is in Feet\r\nReserved 3\r\n"
    title += "0,2,255,My Track,0,0,2,8421376\r\n0\r\n"
    rows = "39.9,116.3,0,492,39744.9999,2008-10-23,23:59:55\r\n"
    rows += "39.8,116.4,0,-777,39745.0,2008-10-24,00:00:05\r\n"
    for user in ("000", "001"):
        (tmp_path / user / "Trajectory").mkdir(parents=True)
        (tmp_path / user / "Trajectory/2008.plt").write_text(
            title * (user == "000") + rows, newline=""
        )
        (tmp_path / user / "labels.txt").write_text("Start Time\tEnd Time\tTransportation Mode\n")
    tracks = stck.read(tmp_path)
    assert tracks.ids.tolist() == ["000/Trajectory/2008.plt", "001/Trajectory/2008.plt"]
    assert (tracks[1].positions.tolist(), tracks.durations[0]) == (
        [[116.3, 39.9], [116.4, 39.8]],
        10,
    )


def test_motchallenge(tmp_path):
    (tmp_path / "gt.txt").write_text(
        "1,1,10,20,4,8,1,3,1\n2,1,12,20,4,8,1,3,0.5\n1,2,0,0,1,1,0,7,1\n"
    )
    with pytest.warns(StckWarning, match="1 rows that are marked to be ignored"):
        tracks = stck.read(tmp_path / "gt.txt")
    assert (tracks[0].positions.tolist(), tracks.metadata["class"].tolist()) == (
        [[12, 28], [14, 28]],
        [3],
    )
    (tmp_path / "run.txt").write_text(
        "1, 3, 1.5, 2, 1, 2, 0.4, -1, -1, -1\n1, 6, 0, 0, 2, 2, 0, -1, -1, -1\n"
    )
    assert stck.read(tmp_path / "run.txt").ids.tolist() == ["3", "6"]
    (tmp_path / "world.txt").write_text("1, 3, -1, -1, -1, -1, -1, 10.5, 4, 0\n")
    assert stck.read(tmp_path / "world.txt")[0].positions.tolist() == [[10.5, 4]]


def test_movebank(tmp_path):
    (tmp_path / "a.csv").write_text(
        "event-id,visible,timestamp,location-long,location-lat,eobs:start-timestamp,"
        "tag-local-identifier,individual-local-identifier\n"
        '1,true,2011-03-01 06:00:00.000,36.9,-1.4,,"1","007"\n'
        '2,false,2011-03-01 07:00:00.000,99,9,,"1","007"\n'
        '3,true,2011-03-01 08:00:00.000,37,-1.5,,"2","007"\n'
        '4,true,2011-03-09 08:00:00.000,9,47,,"2",\n'
    )
    with pytest.warns(StckWarning) as caught:
        tracks = stck.read(tmp_path / "a.csv")
    assert [str(w.message)[15:] for w in caught] == [
        "that Movebank marks as outliers.",
        "that belong to no animal.",
    ]
    assert (tracks.ids.tolist(), tracks[0].positions.tolist()) == (
        ["007"],
        [[36.9, -1.4], [37, -1.5]],
    )


def test_several_files_keep_their_ids_apart_unless_merged(tmp_path):
    for day in (10, 2):
        TABLE.assign(t=TABLE["t"] + 10 * day).to_csv(tmp_path / f"day{day}.csv", index=False)
    (tmp_path / "~$day2.xlsx").write_text("a lock")
    for path in (
        tmp_path,
        tmp_path / "day*.csv",
        [tmp_path / "day2.csv", str(tmp_path / "day10.csv")],
    ):
        tracks = stck.read(path)
        assert tracks.ids[[0, 3]].tolist() == ["day2/007", "day10/007"]
        assert tracks.metadata["file"].tolist() == ["day2"] * 3 + ["day10"] * 3
    assert stck.read(tmp_path, merge=True)[0].times.tolist() == [20, 21, 100, 101]
    TABLE.assign(trajectory="new", t=range(4)).to_parquet(tmp_path / "other.parquet")
    assert stck.read([tmp_path / "day2.csv", tmp_path / "other.parquet"]).ids[-2:].tolist() == [
        "NA",
        "new",
    ]
    (tmp_path / "day3.csv").write_text("trajectory,t,x,y\na,0,oops,1\n")
    with pytest.raises(StckError, match=r"day3\.csv: Column 'x'"):
        stck.read(tmp_path)


def test_reading_from_threads_leaves_the_warning_filters_alone(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as threads:
        for tracks in threads.map(stck.read, [tmp_path / "a.csv"] * 60):
            assert_is_the_table(tracks)
    assert warnings.filters == before


@pytest.mark.parametrize("times", [["23:59:50", "00:00:10"], ["11:59:50 PM", "12:00:10 AM"]])
def test_a_time_of_day_needs_its_date_to_pass_midnight(times):
    table = pd.DataFrame({"Date": ["31/01/2024", "01/02/2024"], "Time": times, "x": [0, 1], "y": 0})
    assert stck.Trajectories.from_frame(table).durations.tolist() == [20]
    with pytest.raises(StckError, match=r"passes midnight|time_format="):
        stck.Trajectories.from_frame(table.drop(columns="Date"))
    assert np.isfinite(
        stck.Trajectories.from_frame(table.assign(Time=[1.5, 2], Date="today")).durations
    )
