"""`stck gram`."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np

import stck
from stck.cli.kernels import KernelOptions
from stck.cli.options import ReadingOptions, RunningOptions
from stck.cli.outputs import Output, check_outputs
from stck.cli.tables import TABLES, open_result


def gram(
    file: Path,
    other: Path | None = None,
    /,
    *,
    output: Output = None,
    dtype: Literal["float64", "float32"] = "float64",
    distances: bool = False,
    reading: ReadingOptions = ReadingOptions(),
    kernel: KernelOptions = KernelOptions(),
    running: RunningOptions = RunningOptions(),
) -> None:
    """Compute the kernel between every two trajectories.

    Parameters
    ----------
    file
        A file, folder or pattern. Its trajectories are the rows, in order of first appearance.
    other
        A second file, for the columns. The kernel is then fitted on it.
    output
        A .npy, .csv or .parquet file. Without it, CSV goes to standard output. The same command
        resumes a .npy that was stopped.
    dtype
        The precision of the result.
    distances
        Write distances: the kernel's own, or those of dtw or hausdorff.
    """
    check_outputs([file, other], output, suffixes=(".npy", *TABLES))
    compute: Callable[..., np.ndarray] = stck.distances if distances else stck.gram
    measure = kernel.build(reading)
    options = {"dtype": dtype, **running.keywords()}
    X = reading.read(file)
    Y = X if other is None else reading.read(other)
    if output is not None and output.suffix.lower() == ".npy":
        compute(X, Y, measure, out=output, **options)
        return
    with open_result(output) as result:
        result.write_matrix(compute(X, Y, measure, **options), X.ids, Y.ids)
