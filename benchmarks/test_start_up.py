import compileall
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import stck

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


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_reading(compare, tmp_path, suffix):
    rows, path = np.arange(5_000_000), tmp_path / f"tracks.{suffix}"
    x, y = np.random.default_rng(0).uniform(0, 100, (2, len(rows))).round(2)
    frame = pd.DataFrame({"trajectory": rows // 100, "t": rows % 100, "x": x, "y": y})
    getattr(frame, f"to_{suffix}")(path, index=False)
    bare = getattr(pd, f"read_{suffix}")
    tracks, _ = compare(
        f"read, 5 million rows of {suffix}",
        lambda: stck.read(path),
        "pandas",
        lambda: bare(path),
        at_most=3,
    )
    assert (tracks[-1].positions[:, 0] == x[-100:]).all()
