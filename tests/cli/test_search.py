import io

import numpy as np
import pandas as pd
import pytest

import stck
from tests.samples import ROOT, assert_close

PLAYS = stck.read(ROOT / "data/plays.csv")


@pytest.mark.parametrize(
    ("options", "queries", "first"),
    [
        (f"--like {PLAYS.ids[7]} --like {PLAYS.ids[2]}", [7, 2], 1),
        ("", range(40), 1),
        (f"--like {PLAYS.ids[7]} --in plays.csv", [7], 0),
    ],
)
def test_search_lists_the_nearest(run, options, queries, first):
    status, out, _ = run(f"search plays.csv -n 3 {options}")
    table, rows = (
        pd.read_csv(io.StringIO(out), dtype={"trajectory": str}),
        stck.distances(PLAYS, metric=stck.Motion())[queries],
    )
    assert (status, list(table)) == (0, ["query", "rank", "trajectory", "distance"])
    assert (
        table["trajectory"].tolist()
        == PLAYS.ids[np.argsort(rows)[:, first : first + 3]].ravel().tolist()
    )
    assert_close(table["distance"], np.sort(rows)[:, first : first + 3].ravel(), 1e-9)


def test_an_unknown_id(run):
    status, _, err = run("search plays.csv --like nobody")
    assert (status, "has no trajectory 'nobody'" in err) == (2, True)


def test_sampling_is_said(run):
    assert "a random sample of 20" in run("cluster plays.csv -k 4 --max-samples 20 --tol 0.01")[2]
