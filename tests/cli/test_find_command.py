import io

import numpy as np
import pandas as pd
import pytest

import stck
from tests.samples import walks

TIMES = np.datetime64("2024-05-01") + np.arange(500) * np.timedelta64(1, "s")
LOGS = stck.Trajectories.from_arrays(walks([500, 500], 2), TIMES)
FIND = "find logs.parquet logs.parquet --kernel dtw --jobs 1"


@pytest.fixture(autouse=True)
def logs(run):
    LOGS.to_frame().to_parquet("logs.parquet")


def test_it_finds_what_python_finds(run):
    span = "--start 2024-05-01T00:01 --end 2024-05-01T02:01:30+02:00"
    status, out, _ = run(f"{FIND} --like 1 {span} -n 4 --clips clips.csv")
    query = stck.Trajectories.from_arrays([LOGS[1].positions[60:91]], TIMES[60:91])
    expected = stck.find(query, LOGS, stck.DTW(), 4, n_jobs=1)
    assert status == 0
    found = pd.read_csv(io.StringIO(out), parse_dates=["start", "end"])
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert [clip.times[0] for clip in stck.read("clips.csv")] == expected["start"].tolist()


def test_no_hit_leaves_the_header(run):
    LOGS[:1].to_frame().to_parquet("logs.parquet")
    assert run(f"{FIND} --clips clips.csv")[:2] == (0, "trajectory,start,end,distance\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("find logs.parquet", "Name the recordings"),
        (FIND, "choose the query with --like"),
        (f"{FIND} --like 0 --start noon", "--start must be a time like 2024"),
        (f"{FIND} --like 0 --start 2025-01-01", "needs two snapshots"),
        (f"{FIND} --like 0 --groups ball", "Select among the groups"),
        (f"{FIND} --like 0 --no-in-possession", "--in-possession applies only to matches"),
        (f"{FIND} --like 0 -o a.csv --clips a.csv", "a file of its own"),
    ],
)
def test_mistakes_are_explained(run, command, message):
    status, _, err = run(command)
    assert (status, message in err) == (2, True)
