"""The formats that -o writes, and the options for reading."""

import errno
import io
import json
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest

import stck

IDS = ["=1+1", "007", "7", "Zoë"]
START = pd.Timestamp("2024-05-01 10:00")


@pytest.fixture
def trips(run):
    rows = [
        (name, START + pd.Timedelta(minutes=n + t), 8 + t / 100, 50 + n // 2 + n / 100, "x", 1)
        for n, name in enumerate(IDS)
        for t in range(5)
    ]
    table = pd.DataFrame(rows, columns=["id", "time", "lon", "lat", "Cluster", "fid"])
    table.to_csv("trips.csv", index=False)
    return table


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(stck, "read", lambda *_, **__: pytest.fail("The work began."))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "geojson", "GPKG"])
def test_labels_are_written_in_the_suffixs_format(run, trips, suffix):
    assert run(f"cluster trips.csv -k 2 -o out.{suffix}")[0] == 0
    table = getattr(pd, f"read_{suffix}", geopandas.read_file)(f"out.{suffix}")
    assert list(table)[:5] == ["trajectory", "cluster", "is_medoid", "start", "end"]
    assert table["trajectory"].tolist() == ["'" * (suffix == "csv") + IDS[0], *IDS[1:]]
    assert (table["cluster"] == table["cluster"][0]).tolist() == [True, True, False, False]
    times = table[["start", "end"]].iloc[1].map(pd.Timestamp) - START
    assert times.tolist() == [pd.Timedelta("1min"), pd.Timedelta("5min")]
    if "geometry" in table:
        assert table[["Cluster_", "fid_"]].iloc[0].tolist() == ["x", 1]
        lines = stck.read(f"out.{suffix}")
        np.testing.assert_allclose(lines.layout.positions, trips[["lon", "lat"]])
    assert sorted(path.stem for path in Path().iterdir()) == ["out", "plays", "trips"]


def test_geojson_is_in_longitude_and_latitude(run, trips):
    lines = stck.read("trips.csv").to_geodataframe()
    lines.to_crs(32632).to_parquet("utm.parquet")
    assert run("cluster utm.parquet -k 2 -o out.geojson")[0] == 0
    first = json.loads(Path("out.geojson").read_text("utf-8"))["features"][0]
    assert first["geometry"]["coordinates"][0] == pytest.approx([8, 50])
    assert "plain coordinates" in run("cluster plays.csv -k 2 -o out.geojson")[2]
    assert "warning" not in run("cluster plays.csv -k 2 -o out.gpkg")[2]
    assert stck.read("out.gpkg").crs is None


def test_the_other_commands_write_them_too(run, trips):
    run("search trips.csv --like 007 -n 1 -o hit.gpkg")
    hit = geopandas.read_file("hit.gpkg")
    assert (hit["trajectory"][0], hit.geometry[0].coords[0]) == ("=1+1", (8, 50))
    run("detect trips.csv -o findings.geojson")
    assert {"is_abnormal", "start", "end"} < set(geopandas.read_file("findings.geojson"))
    run("gram trips.csv -o gram.parquet")
    assert list(pd.read_parquet("gram.parquet")) == ["trajectory", *IDS]
    run("compare plays.csv plays.csv -k 2 --n-permutations 9 -o shares.parquet")
    assert len(pd.read_parquet("shares.parquet")) == 2


@pytest.mark.parametrize(
    "command",
    [
        "cluster plays.csv -o a.shp",
        "search plays.csv -o a",
        "compare plays.csv plays.csv -o a.gpkg",
    ],
)
def test_an_unknown_suffix_is_refused_before_the_work(run, no_work, command):
    status, _, err = run(command)
    assert (status, "must be a .csv" in err) == (2, True)


@pytest.mark.parametrize("option", ["-o out/a.gpkg", "--save out/a.stck", "--report out/a.html"])
def test_a_read_only_folder_is_refused_before_the_work(run, no_work, monkeypatch, option):
    def refuse(path, _):  # permissions do not bind an administrator
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    Path("out").mkdir()
    monkeypatch.setattr(Path, "write_bytes", refuse)
    status, _, err = run(f"cluster plays.csv {option}")
    assert (status, err) == (2, f"stck: {Path(option.split()[1]).resolve()}: Permission denied.\n")


def test_the_options_for_reading(run):
    rows = [
        f"{game} 1 2024 5 1 {t} {t + 900 * ((game, t) == (1, 5))} {game} {t}"
        for game in (1, 2)
        for t in range(12)
    ]
    Path("a.txt").write_text("\n".join(["Exported", *rows]))
    command = (
        "cluster a.txt -k 2 --skip-rows 0 --columns game,play,year,month,day,hour,x,y,speed "
        "--id game --id play --time year,month,day,hour --features speed"
    )
    for option in ("--clean", "--max-speed 0.1"):
        status, out, err = run(f"{command} {option}")
        table = pd.read_csv(io.StringIO(out))
        assert (status, table["trajectory"].tolist()) == (0, ["1/1", "2/1"])
        assert table["end"][0] == "2024-05-01 11:00:00"
        assert "Removed 1 wild fixes" in err
    assert "--features 'pace' is not among" in run(f"{command},pace")[2]
    assert "must list the rows' numbers" in run("cluster a.txt --skip-rows first")[2]


def test_a_providers_file_points_to_the_command_for_it(run):
    Path("match.dat").write_text("100:1,1,7,100,200,0.5;:0,0,0,0,H,Alive;:\n")
    assert (
        "TRACAB's tracking data; first cut its plays, with stck soccer"
        in run("cluster match.dat")[2]
    )
