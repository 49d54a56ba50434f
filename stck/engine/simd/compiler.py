"""Compiling on first use, and caching on disk without ever serving stale code."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event

Function = Callable[..., Any]

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Stands for a user's function. That may be edited at any time, so what holds it is never cached.
FOREIGN = "<foreign>"


def _describe(value: Any) -> str:
    """Text that differs for any two values that compile differently."""
    # Numba keeps the Python source of a compiled function, and of an intrinsic, under these names.
    value = getattr(value, "py_func", getattr(value, "_defn", value))
    if isinstance(value, FunctionType) and value.__module__.startswith("stck."):
        code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        place = f"{value.__module__}.{code.co_qualname}:{code.co_firstlineno}"
        return f"{place} {code.co_code.hex()} {_describe(cells)}"
    if is_dataclass(value) and not isinstance(value, type):
        return _describe(list(vars(value).items()))
    if type(value) in (list, tuple):
        return f"({', '.join(map(_describe, value))})"
    if value is None or isinstance(value, int | float | str | type | numba.types.Type):
        return repr(value)
    return FOREIGN


def _named_copy(function: Function, key: str, bind: dict[str, Any] | None = None) -> Function:
    scope = function.__globals__ | bind if bind else function.__globals__
    copy = FunctionType(function.__code__, scope, closure=function.__closure__)
    copy.__qualname__ += "_" + hashlib.sha256(key.encode()).hexdigest()[:16]
    return copy


def jit(function: Function, **options: Any) -> Function:
    """Compile a function that only other compiled functions call.

    Numba names its machine code by the qualified name and a counter that starts again in each
    process. Two cached closures could thus share a symbol (numba/numba#10486), so each is named
    for what it closes over.
    """
    named = _named_copy(function, _describe(function)) if function.__closure__ else function
    return numba.njit(**OPTIONS, **options)(named)


def inline(function: Function) -> Function:
    """Compile `function` into each compiled function that calls it."""
    return jit(function, forceinline=True, no_cpython_wrapper=True)


def borrowing(function: Function) -> Function:
    """`inline` for one that allocates nothing, so that it counts no references to its arrays.

    Those counts are atomic, and all threads would fight over them.
    """
    return jit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


@cache
def _source_digest() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        source = path.read_bytes()
        if b"numba" in source or b"stck.engine" in source:
            digest.update(source)
    return digest.digest()


def cached(compiler: Function, function: Function, bind: dict[str, Any]) -> Any:
    """Give `compiler` a copy of `function` with `bind` among its globals, and cache the result.

    Numba's cache key misses edits to callees in other files, and never matches for a function that
    is passed in or closed over. So the copy's name carries a digest of the source and of `bind`.
    """
    bound = _describe(list(bind.items()))
    key = f"{_source_digest().hex()} {bound} {numba.config.BOUNDSCHECK}"
    dispatcher = compiler(_named_copy(function, key, bind))
    if FOREIGN not in bound:
        with suppress(RuntimeError, AttributeError):  # no folder is writable; CUDA's simulator
            dispatcher.enable_caching()
    return dispatcher


def specialise(function: Function, bind: dict[str, Any], **options: Any) -> Any:
    """`cached` for the CPU. It compiles at the first call."""
    return cached(numba.njit(nogil=True, error_model="numpy", **options), function, bind)


def compiled(function: Function) -> Function:
    """Like `njit(cache=True)`, but it touches the disk at the first call and not at import."""
    dispatcher = cache(lambda: specialise(function, {}))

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
