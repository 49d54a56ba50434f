"""Running a list of jobs on threads, in batches short enough for Ctrl-C and the progress bar."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from numbers import Integral
from typing import Any

import numba
import numpy as np
from numba import prange, types
from numba.core.errors import NumbaExperimentalFeatureWarning
from numba.extending import intrinsic

from stck.arrays import Floats, Ints, offsets_of
from stck.engine.compiler import Function, specialise
from stck.errors import StckError

BATCH_SECONDS = 0.1
# In snapshot pairs. The first batch is short even for a formula a thousand times slower than ours.
FIRST_BATCH = 2**22
WORTH_THREADS = 2**19

do_job: Function  # bound by `Loop`


@intrinsic
def _claim(typing: Any, cursor: Any) -> Any:
    """Atomically add 1 to `cursor[0]`, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.make_array(cursor)(context, builder, values[0]).data
        return builder.atomic_rmw("add", pointer, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(cursor), emit


def _work(data: Any, jobs: Ints, cursor: Ints, out: Floats) -> None:
    job = _claim(cursor)
    while job < len(jobs):
        do_job(data, jobs[job], out)  # noqa: F821
        job = _claim(cursor)


def _work_together(
    n_threads: int, work: Function, data: Any, jobs: Ints, cursor: Ints, out: Floats
) -> None:
    # `work` is a pointer, so one compilation serves every kernel, and any number of threads runs
    # the very same machine code.
    for _ in prange(n_threads):
        work(data, jobs, cursor, out)


def _compile(dispatcher: Any, signature: Any) -> Any:
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


@cache
def _team(signature: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=NumbaExperimentalFeatureWarning):
        dispatcher = specialise(_work_together, str(signature), parallel=True)
        pointer = types.FunctionType(signature)
        return _compile(dispatcher, types.none(types.intp, pointer, *signature.args))


class Loop:
    """The compiled form of `job(data, job_row, out)`. `variant` is as for `specialise`."""

    def __init__(self, job: Function, data_type: Any, variant: str | None) -> None:
        self.signature = types.none(
            data_type, types.int64[:, ::1], types.int64[::1], types.float64[::1]
        )
        self.work = _compile(specialise(_work, variant, {"do_job": job}), self.signature)

    @cached_property
    def together(self) -> Any:
        return _team(self.signature)


class _Threads:
    # The workqueue threading layer aborts when two Python threads enter it at once.
    lock = threading.Lock()
    # GNU OpenMP kills a forked child that uses threads after its parent has.
    are_safe = True

    @classmethod
    def after_fork(cls) -> None:
        cls.lock = threading.Lock()
        with suppress(ValueError):  # raised when the parent never started its threads
            numba.threading_layer()
            cls.are_safe = False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_Threads.after_fork)


class Workers:
    """Runs jobs on `n_jobs` threads. `on_progress` gets each batch's share of the list."""

    def __init__(self, n_jobs: int | None) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise StckError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
        self.n_jobs = n_jobs
        self.on_progress: Callable[[float], object] = lambda share: None
        self._batch = float(FIRST_BATCH)

    def run(self, tasks: Sequence[tuple[Loop, Any]], jobs: Ints, costs: Ints, out: Floats) -> None:
        """Do every job with each (loop, data) in turn. No two jobs may write to one entry."""
        spent = offsets_of(costs)
        start = 0
        while start < len(jobs):
            n_threads = self._count_threads(int(spent[-1] - spent[start]))
            stop = int(np.searchsorted(spent, spent[start] + int(self._batch)))
            stop = min(max(stop, start + n_threads), len(jobs))
            began = time.perf_counter()
            for loop, data in tasks:
                self._launch(loop, n_threads, data, jobs[start:stop], np.zeros(1, np.int64), out)
            done = int(spent[stop] - spent[start])
            on_time = done * BATCH_SECONDS / max(time.perf_counter() - began, 1e-6)
            self._batch = min(on_time, 16 * self._batch)
            self.on_progress(done / spent[-1])
            start = stop

    def _count_threads(self, cost: int) -> int:
        if cost < WORTH_THREADS or not _Threads.are_safe:
            return 1
        if self.n_jobs is None:
            return int(numba.get_num_threads())
        most = int(numba.config.NUMBA_NUM_THREADS)
        return min(self.n_jobs, most) if self.n_jobs > 0 else max(most + 1 + self.n_jobs, 1)

    @staticmethod
    def _launch(loop: Loop, n_threads: int, *arguments: Any) -> None:
        if n_threads == 1:
            loop.work(*arguments)
            return
        with _Threads.lock:
            usual = numba.get_num_threads()
            numba.set_num_threads(n_threads)
            try:
                loop.together(n_threads, loop.work, *arguments)
            finally:
                numba.set_num_threads(usual)
