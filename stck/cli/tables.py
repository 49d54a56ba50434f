"""Writing results as CSV, to standard output or to a file that appears whole or not at all."""

import csv
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from stck.engine.output import whole_or_nothing
from stck.errors import StckError

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def as_text(value: object) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = str(value)
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text


def protect_inputs(output: Path | None, *inputs: Path | None) -> None:
    if (
        output is not None
        and output.exists()
        and any(file and output.samefile(file) for file in inputs)
    ):
        raise StckError(f"The output {output} would overwrite the input; choose another name.")


@contextmanager
def open_table(output: Path | None) -> Iterator[Any]:
    """Yield a CSV writer."""
    if output is None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield csv.writer(sys.stdout, lineterminator="\n")
        return
    with (
        whole_or_nothing(output) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        yield csv.writer(file, lineterminator="\n")
