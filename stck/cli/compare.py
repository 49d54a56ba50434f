"""`stck compare`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import stck
from stck.cli.kernels import KernelOptions
from stck.cli.options import ReadingOptions, RunningOptions, number_or_auto
from stck.cli.outputs import Output, check_outputs, write_report
from stck.cli.tables import TABLES, open_result
from stck.learners.comparison import team_names


def compare(
    file: Path,
    other: Path,
    /,
    *,
    n_clusters: Annotated[str, Parameter(name=["--n-clusters", "-k"])] = "auto",
    output: Output = None,
    report: Path | None = None,
    n_permutations: int = 999,
    reading: ReadingOptions = ReadingOptions(),
    kernel: KernelOptions = KernelOptions(),
    running: RunningOptions = RunningOptions(),
) -> None:
    """Cluster two files together, write each one's share of each cluster, and test the difference.

    Parameters
    ----------
    file
        The first set of trajectories: a in the result's columns.
    other
        The second set: b.
    n_clusters
        The number of joint clusters.
    output
        A .csv or .parquet file. Without it, CSV goes to standard output.
    report
        An HTML file that shows the comparison.
    n_permutations
        How many shuffles the p-values rest on.
    """
    check_outputs([file, other], output, report, suffixes=TABLES)
    count, measure = number_or_auto("-k", n_clusters, int), kernel.build(reading)
    stems = (file.stem, other.stem) if file.stem != other.stem else ("the first", "the second")
    with open_result(output) as result:
        a, b = reading.read(file), reading.read(other)
        found = stck.compare(
            a,
            b,
            measure,
            n_clusters=count,
            names=team_names(a, b) or stems,
            n_permutations=n_permutations,
            **running.keywords(),
        )
        result.write(found.shares.reset_index())
    print(f"stck: {found.verdict()}", file=sys.stderr)
    write_report(report, found)
