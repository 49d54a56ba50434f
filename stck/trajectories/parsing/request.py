"""What the caller asks of a table, and where that table comes from."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from stck.arrays import Mask
from stck.errors import StckError, StckWarning

# One column or several. None looks for the usual names, and an empty list says that there is none.
Names = Hashable | Sequence[Hashable] | None


@dataclass(frozen=True)
class Request:
    """The arguments of `Trajectories.from_frame`."""

    id: Names = None
    time: Names = None
    position: Names = None
    object: Hashable | None = None
    group: Hashable | None = None
    time_format: str | None = None
    features: Names = None
    crs: str | None = None


class NoTracksError(StckError):
    """A sound table that holds no trajectory. Among other files, it is skipped."""


class Origin(NamedTuple):
    is_file: bool = False
    among_others: str = ""  # the file's name, if several are read

    def warn(self, message: str) -> None:
        prefix = self.among_others and f"{self.among_others}: "
        warnings.warn(prefix + message, StckWarning, stacklevel=2)

    def skip(self, table: pd.DataFrame, is_bad: "Mask | pd.Series[bool]", why: str) -> pd.DataFrame:
        """The table without some rows, which a warning counts."""
        if not (count := int(is_bad.sum())):
            return table
        self.warn(f"Skipped {count:,} rows {why}.")
        return table[~is_bad]
