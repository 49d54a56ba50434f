"""`stck gram`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import stck
from stck.cli.options import Columns, KernelOptions, Running
from stck.cli.tables import as_text, open_table, protect_inputs
from stck.errors import StckError


def gram(
    file: Path,
    other: Path | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    dtype: Literal["float64", "float32"] = "float64",
    columns: Columns = Columns(),
    kernel: KernelOptions = KernelOptions(),
    running: Running = Running(),
) -> None:
    """Compute the kernel between every two trajectories.

    Parameters
    ----------
    file
        A CSV or Parquet file. Its trajectories are the rows, in order of first appearance.
    other
        A second file, for the columns. The kernel is then fitted on it.
    output
        A .npy or .csv file. Without it, CSV goes to standard output.
    dtype
        The precision of the result.
    """
    protect_inputs(output, file, other)
    if output is not None and output.suffix not in (".npy", ".csv"):
        raise StckError(f"The output must be a .npy or a .csv file, not {output}.")
    options = {"kernel": kernel.build(), "dtype": dtype, **running.keywords()}
    X = columns.read(file)
    Y = X if other is None else columns.read(other)
    if output is not None and output.suffix == ".npy":
        stck.gram(X, Y, out=output, **options)
        return
    with open_table(output) as table:
        matrix = stck.gram(X, Y, **options)
        table.writerow(["trajectory", *map(as_text, Y.ids)])
        table.writerows(
            [as_text(name), *row.tolist()] for name, row in zip(X.ids, matrix, strict=True)
        )
