import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import stck
from stck import STCK
from stck.spatial import Centroid, Distribution
from stck.temporal import Gaussian, Triangular
from tests.samples import ROOT, assert_close, run_python

PLAYS = stck.read(ROOT / "data/plays.csv")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-k 4",
        "-k auto --criterion consistency",
        "--method hdbscan",
        "--method divisive",
        "--method mixture -k 4",
    ],
)
def test_cluster_writes_labels_and_medoids(run, options):
    status, out, err = run(f"cluster plays.csv {options} -o labels.csv")
    assert (status, out) == (0, "")
    assert "40 trajectories in 4 clusters" in err
    table = pd.read_csv("labels.csv")
    assert list(table) == ["trajectory", "cluster", "is_medoid", "start", "end"]
    assert adjusted_rand_score(PLAYS.metadata["label"], table["cluster"]) == 1
    assert sorted(table["cluster"][table["is_medoid"]]) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("options", "kernel"),
    [
        ("", STCK()),
        ("--kernel stck --passes 2 --temporal-sigma 0.2", STCK(None, Gaussian(0.2), passes=2)),
        ("--sigma-min all=0.5 --shrinkage 0.3 --jobs 1", STCK(Distribution(0.5, 0.3))),
        (
            "--spatial centroid --sigma 2 --elementary laplacian --temporal triangular --width 0.5",
            STCK(Centroid(2, "laplacian"), Triangular(0.5)),
        ),
        ("--no-normalize --sampling time --position y,x", STCK(normalize=False, sampling="time")),
    ],
)
def test_gram_equals_the_library(run, options, kernel):
    assert run(f"gram plays.csv {options} -o gram.npy")[0] == 0
    assert_close(np.load("gram.npy"), stck.gram(PLAYS, kernel=kernel))


def test_gram_of_two_files_goes_to_standard_output(run):
    PLAYS[5:8].to_frame().to_csv("new.csv", index=False)
    table = pd.read_csv(io.StringIO(run("gram new.csv plays.csv")[1]), index_col=0)
    assert (table.index.tolist(), table.columns.tolist()) == ([5, 6, 7], PLAYS.ids.tolist())
    assert_close(table, stck.gram(PLAYS)[5:8])


def test_ids_stay_text_in_a_spreadsheet(run):
    ids = ["=1+1", "@a", "-5", "007", 'say "a,b"']
    pd.DataFrame({"trajectory": ids, "t": 0, "x": range(5), "y": 0}).to_csv("odd.csv", index=False)
    for command in ("cluster odd.csv -k 2", "gram odd.csv"):
        table = pd.read_csv(io.StringIO(run(command)[1]), dtype=str)
        assert table["trajectory"].tolist() == ["'=1+1", "'@a", *ids[2:]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cluster missing.csv -o old.csv", "missing.csv: No such file"),
        ("cluster plays.csv -k 99 -o old.csv", "only 40 trajectories"),
        ("cluster plays.csv -k many", "-k must be"),
        ("cluster plays.csv --id ship", "--id 'ship' is not among"),
        ("cluster plays.csv --object label", "with --object,"),
        ("cluster plays.csv --method hdbscan -k 3", "does not apply"),
        ("cluster plays.csv -o plays.csv", "overwrite the input"),
        ("cluster plays.csv -o nowhere/a.csv", "does not exist"),
        ("cluster plays.csv -o .", "not an ordinary file"),
        ("cluster", "Name a file"),
        ("gram plays.csv --sigma 2", "--sigma does not apply to --spatial distribution"),
        ("gram plays.csv --temporal uniform", "needs --width"),
        ("gram plays.csv --passes 0 -o gram.npy", "passes must be"),
        ("gram plays.csv --spatial cosine", "cosine"),
        ("gram plays.csv -o gram.xlsx", ".npy, .csv or .parquet"),
        ("gram plays.csv --kernel gak", "one object per track"),
        ("gram plays.csv --kernel hausdorff", "add --distances"),
        (
            "gram plays.csv --kernel zones --temporal uniform",
            "--temporal does not apply to --kernel zones",
        ),
        ("gram plays.csv --kernel dtw --sigma 2", "--sigma does not apply to --kernel dtw"),
        ("gram plays.csv --band 2", "--band does not apply to --kernel stck"),
        ("cluster plays.csv --method mixture", "needs --n-clusters"),
        ("cluster plays.csv --method mixture -k 2 --kernel dtw", "do not apply"),
        ("cluster plays.csv --method divisive --kernel hausdorff", "positive semi-definite"),
        ("detect plays.csv plays.csv -o plays.csv", "overwrite the input"),
        ("detect plays.csv missing.csv -o old.csv", "missing.csv: No such file"),
        ("detect plays.csv --alpha 3", "--alpha does not apply to --rule conformal"),
        ("detect plays.csv -o scores.xlsx", ".csv, .parquet, .geojson or .gpkg"),
        ("juggle", "juggle"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2_and_touches_no_file(run, tmp_path, command, message):
    (tmp_path / "old.csv").write_text("old")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("command", ["cluster odd.csv -k 2", "gram odd.csv"])
@pytest.mark.parametrize("name", ["a\r=1+1", "a\n=1+1", "a\r\n=1+1"])
def test_a_line_break_in_an_id_starts_no_new_row(run, tmp_path, command, name):
    (tmp_path / "odd.csv").write_bytes(f'trajectory,t,x,y\n"{name}",0,0,0\nb,0,1,1\n'.encode())
    assert run(f"{command} -o out.csv")[0] == 0
    assert pd.read_csv("out.csv")["trajectory"].tolist() == [name, "b"]


def test_a_warning_is_one_line(run, tmp_path):
    with (tmp_path / "plays.csv").open("a") as file:
        file.write("0,99,0,,,0\n")
    assert (
        run("gram plays.csv -o gram.npy")[2]
        == "stck: warning: Skipped 1 rows without a position.\n"
    )


def test_standard_output_is_utf8_in_any_locale(tmp_path):
    (tmp_path / "a.csv").write_text("trajectory,t,x,y\nZoë,0,0,0\n", encoding="utf-8")
    code = f"from stck.cli import main; main(['gram', {str(tmp_path / 'a.csv')!r}])"
    assert run_python(code, PYTHONIOENCODING="ascii").stdout == "trajectory,Zoë\nZoë,1.0\n"


def test_the_demo_runs_as_a_program():
    out = subprocess.check_output(
        [sys.executable, "-m", "stck", "demo", "--generated"], text=True, cwd=ROOT
    )
    assert "chose 4 clusters" in out
    assert "(adjusted Rand index): 1.00" in out


@pytest.mark.parametrize("command", ["cluster", "detect", "search", "gram"])
def test_a_tilde_that_the_shell_left_still_protects_the_input(run, tmp_path, monkeypatch, command):
    monkeypatch.setenv("HOME", str(tmp_path))
    before = (tmp_path / "plays.csv").read_bytes()
    assert "would overwrite the input" in run(f"{command} plays.csv --output=~/plays.csv")[2]
    assert (tmp_path / "plays.csv").read_bytes() == before
