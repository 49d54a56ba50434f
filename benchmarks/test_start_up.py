import compileall
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import stck
from benchmarks.measuring import apart, measured, timed

BARE = "import numba, sklearn.base"
SMALL_GRAM = "import stck; stck.gram(stck.datasets.make_linear(100)[0])"


def python(code):
    # Installing compiles a package to bytecode, as it has the baseline; a checkout may have none.
    compileall.compile_dir(stck.__path__[0], quiet=1)
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def test_import(compare):
    compare("import stck", python("import stck"), BARE, python(BARE), at_most=1.3)


def test_a_small_matrix_in_a_second_process(compare):
    compare("A small matrix in a new process", python(SMALL_GRAM), BARE, python(BARE), at_most=2)


def write_tracks(path, n_rows):
    rows = np.arange(n_rows)
    x, y = np.random.default_rng(0).uniform(0, 100, (2, n_rows)).round(2)
    table = pa.table({"trajectory": rows // 100, "t": rows % 100, "x": x, "y": y})
    (csv.write_csv if path.suffix == ".csv" else parquet.write_table)(table, path)
    return x


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_reading(compare, tmp_path, suffix):
    x = write_tracks(path := tmp_path / f"tracks.{suffix}", 5_000_000)
    bare = getattr(pd, f"read_{suffix}")
    tracks, _ = compare(
        f"read, 5 million rows of {suffix}",
        lambda: stck.read(path),
        "pandas",
        lambda: bare(path),
        at_most=3,
    )
    assert (tracks[-1].positions[:, 0] == x[-100:]).all()


def read_once(path):
    stck.read(path.with_stem("warm"))
    # A virtual machine returns idle memory to its host. Getting it back would swamp the timing.
    np.ones(2**30)
    return measured(lambda: len(stck.read(path)))[1:3]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_reading_grows_linearly(record, tmp_path, suffix):
    write_tracks(tmp_path / f"warm.{suffix}", 1000)
    costs = []
    for n_rows in (5_000_000, 50_000_000):
        write_tracks(path := tmp_path / f"tracks.{suffix}", n_rows)
        costs.append(np.min([apart(read_once, path) for _ in range(3)], axis=0) / [1, 2**30])
        path.unlink()
    for unit, small, large in zip(("s", "GiB"), *costs, strict=True):
        work, figures = f"read, 50 million rows of {suffix}", f"{large:.2f} / {small:.2f} {unit}"
        record(work, "5 million", figures, large / small, at_most=12)


FIRST_CALLS = {
    "STCK": "stck.gram(X)",
    "STCK with tol": "stck.gram(X, kernel=stck.STCK(tol=1e-3))",
    "GAK": "stck.gram(X, kernel=stck.GAK())",
    "DTW": "stck.distances(X, metric=stck.DTW())",
    "AnomalyDetector": "stck.AnomalyDetector().fit(X)",
    "Stream": "stck.Stream(None, X).append(0, [0, 0])",
}


@pytest.mark.parametrize("name", FIRST_CALLS)
def test_a_cold_start(record, name, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    run = python(f"import stck; X = stck.datasets.make_traffic(100)[0]; {FIRST_CALLS[name]}")
    (_, cold), (_, warm) = timed(run), timed(run)
    record(f"{name} in a first process", "a second", f"{cold:.1f} s / {warm:.1f} s", cold / warm)
