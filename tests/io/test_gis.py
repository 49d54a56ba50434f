"""Points and lines, in and out."""

import sys
import zipfile

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

import stck
from stck import StckError, StckWarning, Trajectories

PATHS = [[[30 + n, 20 + step / 8] for step in range(3 + n)] for n in range(3)]
IDS = ["007", "7", "2024-05-01"]
LINES = geopandas.GeoDataFrame(
    {"id": IDS, "user_id": 1}, geometry=list(map(shapely.LineString, PATHS)), crs=4326
)
TRACKS = Trajectories.from_frame(LINES)
TABLE = TRACKS.to_frame()
POINTS = geopandas.GeoDataFrame(
    TABLE[["trajectory", "t"]],
    geometry=geopandas.points_from_xy(TABLE["longitude"], TABLE["latitude"]),
    crs=4326,
)


def assert_are_the_paths(tracks, crs="EPSG:4326"):
    assert (tracks.ids.tolist(), tracks.crs) == (IDS, crs)
    assert [track.positions.tolist() for track in tracks] == PATHS


@pytest.mark.parametrize("table", [LINES, POINTS], ids=["lines", "points"])
@pytest.mark.parametrize("suffix", ["geojson", "json", "gpkg", "shp", "parquet"])
def test_formats(tmp_path, table, suffix):
    path = tmp_path / f"a.{suffix}"
    (table.to_parquet if suffix == "parquet" else table.to_file)(path)
    assert_are_the_paths(stck.read(path))
    if suffix == "shp":
        parts = list(tmp_path.iterdir())
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for part in parts:
                archive.write(part, part.name)
        assert_are_the_paths(stck.read(tmp_path / "a.zip"))


@pytest.mark.parametrize(
    ("name", "cells", "crs"),
    [
        ("geom", LINES.geometry.to_wkt(), None),
        ("WKT", "SRID=4326;" + LINES.geometry.to_wkt(), "EPSG:4326"),
        ("the_geom", LINES.geometry.to_wkb(hex=True), None),
        ("POLYLINE", list(map(str, PATHS)), None),
        ("lat_lon", [str([point[::-1] for point in path]) for path in PATHS], "EPSG:4326"),
    ],
)
def test_lines_as_text(tmp_path, name, cells, crs):
    table = pd.DataFrame({"trip_id": IDS, "timestamp": [5, 6, 7], name: cells})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert_are_the_paths(tracks := stck.read(tmp_path / "a.csv"), crs)
    assert tracks.metadata["timestamp"].tolist() == [5, 6, 7]
    assert_are_the_paths(stck.read(tmp_path / "a.csv", position=name, crs=4326))


@pytest.mark.parametrize("cells", [PATHS, list(LINES.geometry), LINES.geometry.to_wkb()])
def test_lines_as_objects(cells):
    table = pd.DataFrame({"id": IDS, "way": cells})
    assert_are_the_paths(Trajectories.from_frame(table, position="way"), None)


def test_empty_and_damaged_lines(read):
    for line, empty in (('"[[0,0],[1,1]]"', "[]"), ('"LINESTRING (0 0, 1 1)"', "")):
        with pytest.warns(StckWarning, match="1 rows whose line is empty"):
            assert read("id,polyline", f"a,{empty}", f"b,{line}").ids.tolist() == ["b"]
        with pytest.raises(StckError, match="'polyline' holds a damaged"):
            read("id,polyline", f"a,{line}", "b,oops")
    with pytest.raises(StckError, match="points or lines, not Polygons"):
        read("id,geom", 'a,"POLYGON ((0 0, 1 1, 1 0, 0 0))"')


def test_a_geometry_in_degrees_is_not_taken_for_metres():
    with pytest.raises(StckError, match=r"are longitude and latitude.*leave out crs="):
        Trajectories.from_frame(LINES, crs=32636)
    mislabelled = LINES.to_crs(32636).set_crs(4326, allow_override=True)
    assert Trajectories.from_frame(mislabelled, crs=32636).crs == "EPSG:32636"


def test_a_geopackages_undefined_system_is_none():
    undefined = (
        'GEOGCS["Undefined geographic SRS",DATUM["unknown",SPHEROID["unknown",6378137,298.257]],'
        'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]'
    )
    lines = LINES.set_crs(undefined, allow_override=True)
    assert_are_the_paths(Trajectories.from_frame(lines), None)


def test_lines_that_share_an_id():
    table = LINES.drop(columns="id").assign(t=[2, 0, 1])
    with pytest.warns(StckWarning, match="join them with id='user_id'"):
        assert Trajectories.from_frame(table).lengths.tolist() == [3, 4, 5]
    (whole,) = Trajectories.from_frame(table, id="user_id")
    assert whole.positions.tolist() == PATHS[1] + PATHS[2] + PATHS[0]
    assert Trajectories.from_frame(LINES[["geometry"]]).ids.tolist() == [0, 1, 2]


def test_a_pair_in_one_column(read):
    lines = "t,Position", '0,"20.0,30.0"', '1,"20.5, 30.5"'
    tracks = read(*lines, position=["lat", "lon"])
    assert (tracks.crs, tracks[0].positions.tolist()) == ("EPSG:4326", [[30, 20], [30.5, 20.5]])
    with pytest.raises(StckError, match="give their order"):
        read(*lines, position="Position")


def test_layers_are_read_like_sheets(tmp_path):
    LINES.to_file(tmp_path / "a.gpkg", layer="routes")
    LINES.set_geometry(LINES.to_crs(3857).buffer(1)).to_file(tmp_path / "a.gpkg", layer="zones")
    assert_are_the_paths(stck.read(tmp_path / "a.gpkg"))
    POINTS.to_file(tmp_path / "a.gpkg", layer="fixes")
    assert stck.read(tmp_path / "a.gpkg").ids[::3].tolist() == ["a/routes/007", "a/fixes/007"]


def test_to_geodataframe():
    lines = TRACKS.with_metadata(start="home").to_geodataframe()
    assert list(lines) == ["trajectory", "start", "end", "user_id", "start_", "geometry"]
    assert lines["end"].tolist() == [2, 3, 4]
    assert_are_the_paths(Trajectories.from_frame(lines))
    assert len(TRACKS[:0].to_geodataframe()) == 0
    play = Trajectories.from_arrays([[[[0, 0], [5, 5]], [[1, 0], [np.nan] * 2]]])
    assert play.to_geodataframe().geometry[0].wkt == "MULTILINESTRING ((0 0, 1 0), (5 5, 5 5))"
    with pytest.raises(StckError, match="two or three coordinates"):
        Trajectories.from_arrays([[0, 1]]).to_geodataframe()


@pytest.mark.filterwarnings("ignore::UserWarning:movingpandas")
def test_movingpandas_keeps_its_zone():
    movingpandas = pytest.importorskip("movingpandas")
    start = pd.Timestamp("2024-05-01 09:00", tz="Asia/Tokyo")
    points = POINTS.assign(t=start + pd.to_timedelta(POINTS["t"], "min"))
    for collection in (
        movingpandas.TrajectoryCollection(points, "trajectory", t="t"),
        movingpandas.TrajectoryCollection(points.set_index("t"), "trajectory"),
    ):
        for source in (points, collection):
            assert Trajectories.from_frame(source)[0].times[0] == np.datetime64("2024-05-01T00:00")


def test_a_missing_extra_gives_the_command(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "geopandas", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[geo\]"'):
        stck.read(write("{}", name="a.geojson"))
