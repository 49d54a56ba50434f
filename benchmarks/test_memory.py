"""Peak resident memory of one call, in a process of its own, against what it is allowed."""

import subprocess
import sys
from pathlib import Path

import pytest

MIB = 2**20
# The allowance beyond the result: this much per snapshot, and a fixed part for tiles and jobs.
PER_SNAPSHOT, FIXED = 256, 16 * MIB

MEASURE = """
import stck
from benchmarks.measuring import measured
from benchmarks.workloads import walks

lengths, function, options = {lengths}, {call}
function(walks([400] * 40, 2), **options)
if len(lengths) > 20_000:  # only a large search compiles the index
    function(walks([8] * 10_000, 2), **options)
tracks = walks(lengths, 2)
result, _, added, _ = measured(lambda: function(tracks, **options))
print(added, 0 if "out" in options else result.nbytes, sum(lengths))
"""

CASES = {
    "8,000 short tracks": ("[8] * 8000", "stck.gram, {}"),
    "the same as float32 distances": ("[8] * 8000", "stck.distances, dict(dtype='float32')"),
    "one of 100,000 frames among 2,000": ("[100_000] + [10] * 2000", "stck.gram, {}"),
    "DTW, one of 100,000 frames among 2,000": (
        "[100_000] + [10] * 2000",
        "stck.distances, dict(metric=stck.DTW())",
    ),
    "12,000 short tracks, to a file": ("[8] * 12_000", "stck.gram, dict(out='FOLDER/gram.npy')"),
    "the five nearest of each of 40,000": (
        "[8] * 40_000",
        "lambda X: stck.NearestNeighbors().fit(X).kneighbors()[0], {}",
    ),
    "the same under STCK": (
        "[8] * 40_000",
        "lambda X: stck.NearestNeighbors(stck.STCK()).fit(X).kneighbors()[0], {}",
    ),
    "GAK, 4 x 20,000 frames": ("[20_000] * 4", "stck.gram, dict(kernel=stck.GAK())"),
    "ASTCK, 4 x 200,000 frames": ("[200_000] * 4", "stck.gram, dict(kernel=stck.STCK(passes=50))"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("case", CASES)
def test_peak_memory(record, tmp_path, case):
    code = MEASURE.format(
        lengths=CASES[case][0], call=CASES[case][1].replace("FOLDER", str(tmp_path))
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1])
    peak, result, n_snapshots = map(int, output.split())
    assert peak >= result
    allowed = result + PER_SNAPSHOT * n_snapshots + FIXED
    figures = f"{peak / MIB:.0f} MiB / {allowed / MIB:.0f} MiB"
    record(f"Memory, {case}", "result + allowance", figures, peak / allowed, at_most=1)
