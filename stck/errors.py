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
    """Input or a parameter that stck cannot use.

    It is a `ValueError`, and its message names the cause. If the cause is an extra that is not
    installed, it is also an `ImportError`.

    See Also
    --------
    stck.MatrixTooLargeError : The case of a result that would not fit in memory.
    stck.StckWarning : A problem that leaves the result usable.

    Examples
    --------
    >>> import stck
    >>> try:
    ...     stck.datasets.make_traffic(n=0)
    ... except stck.StckError as error:
    ...     print(error)
    n must be a whole number of at least 1, not 0.
    """


class MatrixTooLargeError(StckError, MemoryError):
    """A matrix that would not fit in the memory that the process may use.

    It is raised before the memory is taken, and is both a `StckError` and a `MemoryError`.

    See Also
    --------
    stck.gram : Can write a matrix to disk, with ``out=``.
    stck.Embedding : Features that stand in for a large matrix.

    Examples
    --------
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=10, random_state=0)
    >>> try:
    ...     K = stck.gram(tracks)
    ... except stck.MatrixTooLargeError:
    ...     K = stck.gram(tracks, out="gram.npy")
    """


class StckWarning(UserWarning):
    """Something that was repaired, inferred or weak in a result that is still usable.

    See Also
    --------
    stck.StckError : A problem that leaves no result.

    Examples
    --------
    To stop at any such problem, turn the warnings into errors:

    >>> import warnings
    >>> import stck
    >>> with warnings.catch_warnings(action="error", category=stck.StckWarning):
    ...     K = stck.gram([[[0, 0], [1, 0]], [[0, 0], [0, 1]]])
    """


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
