"""The files that a command writes: checking their names before the work, and writing them after."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import stck
from stck.cli.tables import TABLES_AND_MAPS
from stck.errors import StckError
from stck.io.gis import DRIVERS, require_gis
from stck.io.paths import find_files
from stck.persistence.saving import SUFFIX
from stck.viz.reports.page import require_report
from stck.writing import require_writable

Output = Annotated[Path | None, Parameter(name=["--output", "-o"])]


def check_outputs(
    inputs: Sequence[Path | None],
    output: Path | None,
    report: Path | None = None,
    save: Path | None = None,
    suffixes: Sequence[str] = TABLES_AND_MAPS,
) -> None:
    """Refuse at once what would only fail after the work, or would overwrite an input."""
    targets = [require_writable(path) for path in (output, report, save) if path is not None]
    if len(set(targets)) < len(targets):
        raise StckError("--output, --report and --save must each name a file of its own.")
    if existing := [target for target in targets if target.exists()]:
        files = find_files(file for file in inputs if file is not None)
        for target in existing:
            if any(target.samefile(file) for file in files):
                raise StckError(
                    f"The output {target} would overwrite the input; choose another name."
                )
    if output is not None:
        if output.suffix.lower() not in suffixes:
            kinds = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
            raise StckError(f"The output must be a {kinds} file, not {output}.")
        if output.suffix.lower() in DRIVERS:
            require_gis()
    if report is not None:
        require_report(report)
    if save is not None and save.suffix.lower() != SUFFIX:
        raise StckError(f"A saved model's name must end in {SUFFIX}, unlike {str(save)!r}.")


def save_model(save: Path | None, model: Any, training: bool) -> None:
    if save is not None:
        stck.save(model, save, training)
        print(f"stck: saved the model as {save}.", file=sys.stderr)


def write_report(report: Path | None, model: Any, trajectories: Any = None) -> None:
    if report is not None:
        stck.report(model, trajectories, report)
        print(f"stck: open {report} in a browser.", file=sys.stderr)
