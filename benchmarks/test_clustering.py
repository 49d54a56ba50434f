"""What clustering and the command line cost, on top of the distance matrix."""

import subprocess
import sys
import timeit
from functools import partial

import pandas as pd
import pytest
from sklearn.base import clone

import stck
from benchmarks.workloads import ragged_tracks

pytestmark = pytest.mark.filterwarnings("ignore::stck.errors.StckWarning")


@pytest.mark.parametrize(
    "model", [stck.GraphClustering(), stck.KMedoids(15), stck.KMedoids(), stck.HDBSCAN()], ids=repr
)
def test_fitting(compare, model):
    tracks, source = ragged_tracks(1500)
    labels, matrix = compare(
        f"{model!r}, 1,500 {source} tracks",
        lambda: model.fit_predict(tracks),
        "distances alone",
        lambda: stck.distances(tracks, metric=stck.Motion()),
        at_most=None,
    )
    assert (clone(model).set_params(metric="precomputed").fit_predict(matrix) == labels).all()


def test_the_command(compare, tmp_path):
    tracks, source = ragged_tracks(1500)
    file, output = tmp_path / "tracks.parquet", tmp_path / "labels.csv"
    stck.Trajectories.from_arrays(tracks).to_frame().to_parquet(file)
    command = [sys.executable, "-m", "stck", "cluster", file, "-k", "15", "-o", output]
    _, labels = compare(
        f"stck cluster -k 15, 1,500 {source} tracks",
        lambda: subprocess.run(command, check=True),
        "the same in Python",
        lambda: stck.GraphClustering(15).fit_predict(stck.read(file)),
        at_most=None,
    )
    assert (pd.read_csv(output)["cluster"] == labels).all()


@pytest.mark.parametrize(
    ("words", "work"),
    [
        ("gram -o out.npy", stck.gram),
        ("gram -o out.csv", stck.gram),
        ("detect -o out.csv", lambda X: stck.AnomalyDetector().fit(X).explain(X)),
        ("search --like 7 -o out.csv", lambda X: stck.NearestNeighbors().fit(X).kneighbors(X[7])),
    ],
)
def test_the_other_commands(record, tmp_path, words, work):
    tracks, source = ragged_tracks(1500)
    stck.Trajectories.from_arrays(tracks).to_frame().to_parquet(file := tmp_path / "in.parquet")
    command = partial(
        subprocess.run,
        [sys.executable, "-m", "stck", *words.split(), file],
        check=True,
        cwd=tmp_path,
    )
    ours, theirs = (
        min(timeit.repeat(run, number=1, repeat=2))
        for run in (command, lambda: work(stck.read(file)))
    )
    record(
        f"stck {words}, {source}",
        "the same in Python",
        f"{ours:.2f} s / {theirs:.2f} s",
        ours / theirs,
    )
