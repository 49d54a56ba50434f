"""The errors and warnings that stck raises, and the checks on parameters that share a wording."""

import math
import os
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real

# Dividing any allowed coordinate or time by this stays finite.
SMALLEST = 1e-200
# Held while warning filters are changed, since all threads share them.
FILTERS = threading.RLock()
NO_TRAINING_SET = "was saved without its training set; save it with training=True to keep that."


class StckError(ValueError):
    """Input or a parameter that stck cannot use. The message names the cause."""


class MatrixTooLargeError(StckError, MemoryError):
    """A matrix that would not fit in the memory that the process may use."""


class StckWarning(UserWarning):
    """Something that the user should know about a result that is still usable."""


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def require_positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise StckError(f"{name} must be a finite number above 0, not {value!r}.")
    if float(value) < SMALLEST:
        raise StckError(f"{name} must be at least {SMALLEST:g}, not {value!r}.")
    return float(value)


def require_count(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise StckError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise StckError(f"{name} must be at most {most:,}, not {int(value):,}.")
    return int(value)


def require_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise StckError(f"{name} must be one of {listing(choices)}, not {value!r}.")
    return value


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Put the name of the file or the sheet, if there is one, before any error."""
    try:
        yield
    except StckError as error:
        if not source or str(error).startswith(f"{source}: "):
            raise
        raise type(error)(f"{source}: {error}") from None
