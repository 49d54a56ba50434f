"""One bad fix does not refuse a file, nor does it spoil the result."""

import pandas as pd
import pytest

import stck
from stck import StckError, StckWarning, Trajectories


def test_181_is_a_longitude_between_180_and_182(read):
    assert read("t,lon,lat", *(f"{t},{179 + t},-11" for t in range(5))).lengths.tolist() == [5]
    with pytest.warns(StckWarning, match="Skipped 1 rows"):
        assert read("t,lon,lat", "0,8,50", "1,181,50", "2,8.1,50").lengths.tolist() == [2]


def test_a_ship_that_never_sent_a_position(write):
    rows = [
        f"{t},{ship},{place}"
        for ship, place in enumerate(["20,30", "91,0", "21,30"])
        for t in (0, 1)
    ]
    path = write("# Timestamp,MMSI,Latitude,Longitude", *rows)
    for read in (stck.read, lambda path: Trajectories.from_frame(pd.read_csv(path))):
        with pytest.warns(StckWarning, match="all of trajectory '1'"):
            assert list(map(str, read(path).ids)) == ["0", "2"]


def test_a_fix_off_the_globe(write):
    row = "{},116.3,0,-777,40797.0,2011-09-11,00:05:0{}".format
    write(row(40.1, 0), row(40.2, 1), name="000/1.plt")
    path = write(row(40.1, 0), row(400.1, 1), row(40.2, 2), name="020/2.plt")
    with pytest.warns(StckWarning, match=r"2\.plt: Skipped 1 rows .* latitude 400"):
        assert stck.read(path.parents[1]).lengths.tolist() == [2, 2]


def test_swapped_columns_are_no_glitch(read):
    with pytest.raises(StckError, match="no place"):
        read("t,lon,lat", *(f"{t},20,{85.5 + t}" for t in range(8)))


@pytest.mark.parametrize(
    ("name", "marks"), [("visible", "TFT"), ("manually-marked-outlier", " T ")]
)
def test_movebanks_outliers(write, name, marks):
    words = {"T": "true", "F": "false", " ": ""}
    rows = [f"{t},{8 + t},47,{words[mark]},A" for t, mark in enumerate(marks)]
    path = write(f"timestamp,location-long,location-lat,{name},individual-local-identifier", *rows)
    for read in (stck.read, lambda path: Trajectories.from_frame(pd.read_csv(path))):
        with pytest.warns(StckWarning, match="1 rows that Movebank marks"):
            assert read(path)[0].times.tolist() == [0, 2]


def gpx(tmp_path, times, encoding="UTF-8"):
    points = "".join(f'<trkpt lat="47" lon="8.{n}">{time}</trkpt>' for n, time in enumerate(times))
    (tmp_path / "a.gpx").write_text(
        f'<?xml version="1.0" encoding="{encoding}"?><gpx xmlns="http://www.topografix.com/GPX/1/1">'
        f"<trk><name>Zürich</name><trkseg>{points}</trkseg></trk></gpx>",
        encoding,
    )
    tracks = stck.read(tmp_path / "a.gpx")
    return tracks.ids[0], tracks.lengths[0], tracks.durations[0]


def test_gpx_as_devices_write_it(tmp_path):
    times = [f"<time>\n  2024-05-01T{clock}:00Z\n</time>" for clock in ("10:00", "10:01", "11:00")]
    for encoding in ("UTF-8", "ISO-8859-1", "UTF-16"):
        assert gpx(tmp_path, times, encoding) == ("Zürich", 3, 3600)
    with pytest.warns(StckWarning, match="1 rows without a time"):
        assert gpx(tmp_path, [*times, ""]) == ("Zürich", 3, 3600)
    with pytest.raises(StckError, match="holds 'noon'"):
        gpx(tmp_path, [*times, "<time>noon</time>"])


def test_spikes_do_not_take_a_cluster(read):
    rows = [
        f"{way}{n},{10 * t},{30 + dx * t + n / 1e4 + 0.2 * ((n, t) == (0, 20))},{20 + dy * t}"
        for way, dx, dy in (("east", 1e-3, 0), ("north", 0, 1e-3))
        for n in range(4)
        for t in range(40)
    ]
    labels = stck.KMedoids(2).fit_predict(read("id,t,lon,lat", *rows))
    assert (labels == labels[0]).tolist() == [True] * 4 + [False] * 4


def test_tracks_round_the_globe(read):
    places = {"a": (0, 0), "b": (2, 1), "c": (-2, -1), "north": (175, 5), "south": (175, -5)}
    rows = [f"{name},{t},{x + t / 10},{y}" for name, (x, y) in places.items() for t in range(3)]
    distances = stck.distances(read("id,t,lon,lat", *rows), metric=stck.Hausdorff())
    assert distances[3, 4] == pytest.approx(1_106_000, rel=0.005)
