"""The commands on one object per track."""

import io

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import stck
from benchmarks import scenes
from stck.cli import main
from tests.samples import assert_close

TRAFFIC, ROUTES = stck.datasets.make_traffic(120, random_state=0)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TRAFFIC.to_frame().to_parquet("usual.parquet")

    def run(command):
        assert main(command.split()) == 0
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out), index_col=0), err

    return run


@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ("gak --sigma 30", stck.GAK(30, sampling="distance")),
        ("gak --sampling frames --band 25", stck.GAK(band=25)),
        ("zones --n-zones 9 --zones border --speed-shape", stck.ZoneKernel(9, "border", True)),
        ("dtw --band 3", stck.DTW(band=3)),
        ("dtw --spatial centroid --sigma 9", stck.DTW(stck.spatial.Centroid(9))),
        ("motion --no-directed --tempo 2", stck.Motion(directed=False, tempo=2)),
        ("motion --origin start --mirror y", stck.Motion(origin="start", mirror="y")),
        ("hausdorff", stck.Hausdorff()),
    ],
)
def test_each_kernel_takes_its_options(run, options, measure):
    table, _ = run(f"gram usual.parquet --distances --kernel {options}")
    assert_close(table, stck.distances(TRAFFIC, metric=measure))


def test_cluster_finds_the_routes_by_their_graph(run):
    table, err = run("cluster usual.parquet --save routes.stck")
    assert "120 trajectories in 12 clusters" in err
    assert adjusted_rand_score(ROUTES, table["cluster"]) == 1
    assert isinstance(stck.load("routes.stck"), stck.GraphClustering)
    run("cluster usual.parquet --criterion consistency --save routes.stck")
    assert isinstance(stck.load("routes.stck"), stck.KMedoids)


@pytest.mark.parametrize(("text", "features"), [("load", ["load"]), ("load=2", {"load": 2})])
def test_features_reach_the_kernel(run, capsys, text, features):
    TRAFFIC[:9].to_frame().assign(load=lambda table: table.index / 50).to_parquet("in.parquet")
    table, _ = run(f"gram in.parquet --features {text}")
    tracks = stck.read("in.parquet", features="load")
    assert_close(table, stck.gram(tracks, kernel=stck.Motion(features=features)))
    assert main(["gram", "in.parquet", "--features", text, "--kernel", "gak"]) == 2
    assert "--features does not apply to --kernel gak" in capsys.readouterr().err


def test_detect_writes_verdicts_and_counts_the_alarms(run):
    new = stck.concat([TRAFFIC[1:3], scenes.with_stop(TRAFFIC[:1], 3)]).to_frame()
    new["trajectory"] = new["trajectory"].map({1: "a", 2: "b", 0: "=1+1"})
    new.to_csv("new.csv", index=False)
    table, err = run("detect usual.parquet new.csv --false-alarm-rate 0.02")
    expected = (
        stck.AnomalyDetector(false_alarm_rate=0.02).fit(TRAFFIC).explain(stck.read("new.csv"))
    )
    assert table.index.tolist() == ["a", "b", "'=1+1"]
    assert table["reason"].fillna("").tolist() == ["", "", "pace"]
    numbers = ["p_value", "score", "nearest"]
    assert_close(table[numbers], expected[numbers])
    assert "1 of 3 trajectories are abnormal; about 0.1 would be" in err
    assert "own outliers are" in err


def test_detect_screens_one_file_against_itself(run):
    table, _ = run("detect usual.parquet")
    assert table["is_abnormal"].sum() == 6
