"""Compiling on first use, and caching on disk without ever serving stale code."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event

Function = Callable[..., Any]

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """Compile `function` into each compiled function that calls it."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)(function)


def borrowing(function: Function) -> Function:
    """`inline` for one that allocates nothing, so that it counts no references to its arrays.

    Those counts are atomic, and all threads would fight over them.
    """
    return numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **OPTIONS)(function)


@cache
def _source_digest() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        source = path.read_bytes()
        if b"numba" in source or b"stck.engine" in source:
            digest.update(source)
    return digest.digest()


def keyed_copy(function: Function, variant: str | None, bind: dict[str, Any] | None) -> Function:
    """A copy of `function` with `bind` added to its globals. `variant` names what is bound.

    Numba's cache key misses edits to callees in other files, and never matches for a function that
    is passed in or closed over. So the copy's name carries a digest of the variant and the source.
    """
    copy = FunctionType(function.__code__, {**function.__globals__, **(bind or {})})
    key = _source_digest() + f"{variant} {numba.config.BOUNDSCHECK}".encode()
    copy.__qualname__ += "_" + hashlib.sha256(key).hexdigest()[:16]
    return copy


def specialise(
    function: Function, variant: str | None, bind: dict[str, Any] | None = None, **options: Any
) -> Any:
    """Return a lazily compiled `keyed_copy`. Without a `variant`, nothing is cached."""
    copy = keyed_copy(function, variant, bind)
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(copy)
    if variant is not None:
        with suppress(RuntimeError):  # raised when no cache folder is writable
            dispatcher.enable_caching()
    return dispatcher


def compiled(function: Function) -> Function:
    """Like `njit(cache=True)`, but it touches the disk at the first call and not at import."""
    dispatcher = cache(lambda: specialise(function, ""))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return dispatcher()(*arguments)

    return call


class _Announcer(event.Listener):
    has_spoken = False

    def on_start(self, event: Any) -> None:
        function = event.data["dispatcher"].py_func
        if not _Announcer.has_spoken and str(function.__module__).startswith("stck."):
            _Announcer.has_spoken = True
            print("stck: compiling for this processor; it takes a few seconds.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def announcing_compilation(enabled: bool) -> Iterator[None]:
    """Explain the pause, once per process, if anything of ours has to be compiled."""
    if not enabled:
        yield
        return
    with event.install_listener("numba:compile", _Announcer()):
        yield
