"""Running a list of jobs on threads, in batches short enough for Ctrl-C and the progress bar."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial
from numbers import Integral
from typing import Any

import numba
import numpy as np
from numba import prange, types
from numba.extending import intrinsic

from stck.arrays import Floats, Ints, offsets_of
from stck.engine.scheduling.threads import Aside, NumbaThreads
from stck.engine.simd.compiler import Function, specialise
from stck.errors import StckError

BATCH_SECONDS = 0.1
# In snapshot pairs. The first batch is short even for a formula a thousand times slower than ours.
FIRST_BATCH = 2**22
WORTH_THREADS, FEW_JOBS = 2**19, 64
# A job or a batch beyond these may overrun, so Python waits beside it and can cancel it.
LONG_JOB, LONG_BATCH = 2**24, 2**31
CANCELLED = 2**62

do_job: Function  # bound by `Loop`


@intrinsic
def _claim(typing: Any, cursor: Any) -> Any:
    """Atomically add 1 to `cursor[0]`, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.make_array(cursor)(context, builder, values[0]).data
        return builder.atomic_rmw("add", pointer, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(cursor), emit


@intrinsic
def is_cancelled(typing: Any, cursor: Any) -> Any:
    """Whether Ctrl-C was pressed. The load is atomic so that it stays inside the loop."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.make_array(cursor)(context, builder, values[0]).data
        value = builder.load_atomic(pointer, "monotonic", align=8)
        return builder.icmp_signed(">=", value, value.type(CANCELLED))

    return types.boolean(cursor), emit


def _work(data: Any, jobs: Ints, cursor: Ints, out: Floats) -> None:
    job = _claim(cursor)
    while job < len(jobs):
        do_job(data, jobs[job], out, cursor)  # noqa: F821
        job = _claim(cursor)


@intrinsic
def _fails(typing: Any, address: Any, data: Any, jobs: Any, cursor: Any, out: Any) -> Any:
    """Call the compiled `_work` at `address`, and return whether it raised an exception.

    Numba's own function pointers run Python code on the way in, and lose a Ctrl-C that lands there.
    """
    arguments = (data, jobs, cursor, out)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.call_conv.get_function_type(types.none, arguments).as_pointer()
        work = builder.inttoptr(values[0], pointer)
        status, _ = context.call_conv.call_function(
            builder, work, types.none, arguments, values[1:]
        )
        return status.is_error

    return types.boolean(address, *arguments), emit


def _work_together(
    n_threads: int, address: int, data: Any, jobs: Ints, cursor: Ints, out: Floats
) -> int:
    # Through an address one compilation serves every kernel, and any number of threads runs the
    # very same machine code.
    n_failed = 0
    for _ in prange(n_threads):
        n_failed += _fails(address, data, jobs, cursor, out)
    return n_failed


@cache
def _team(data_type: Any) -> Any:
    return specialise(_work_together, {"data_type": data_type}, parallel=True)


class Loop:
    """The compiled form of `job(data, job_row, out, cursor)`.

    A job that may take long should return once `is_cancelled(cursor)`.
    """

    def __init__(self, job: Function, data_type: Any) -> None:
        arguments = (data_type, types.int64[:, ::1], types.int64[::1], types.float64[::1])
        self.alone = specialise(_work, {"do_job": job})
        self.alone.compile(arguments)
        self.alone.disable_compile()
        result = self.alone.overloads[arguments]
        self._address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        self._team, self._team_arguments = _team(data_type), (types.intp, types.intp, *arguments)

    def together(self, n_threads: int, *arguments: Any) -> None:
        if not self._team.overloads:
            # The address is valid for these types alone, so no others may be compiled.
            self._team.compile(self._team_arguments)
            self._team.disable_compile()
        if self._team(n_threads, self._address, *arguments):
            raise RuntimeError("A compiled loop failed; run with n_jobs=1 to see why.")


def tile_growth() -> int:
    """By how much tiles should be wider, so that many threads do not wait between them."""
    return min(max(int(numba.config.NUMBA_NUM_THREADS) // 4, 1), 4)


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
        if len(jobs) <= FEW_JOBS and (total := sum(costs.tolist())) <= FIRST_BATCH:
            # A stream's frames cannot wait for a plan.
            n_threads = self.count_threads(total)
            for loop, data in tasks:
                self._launch(loop, n_threads, data, jobs, np.zeros(1, np.int64), out)
            self.on_progress(1)
            return
        spent = offsets_of(costs)
        start = 0
        while start < len(jobs):
            n_threads = self.count_threads(int(spent[-1] - spent[start]))
            stop = int(np.searchsorted(spent, spent[start] + int(self._batch)))
            stop = min(max(stop, start + n_threads), len(jobs))
            began = time.perf_counter()
            done = int(spent[stop] - spent[start])
            may_overrun = done > LONG_BATCH or costs[start:stop].max() > LONG_JOB
            launch = self._launch_and_watch if may_overrun else self._launch
            for loop, data in tasks:
                launch(loop, n_threads, data, jobs[start:stop], np.zeros(1, np.int64), out)
            on_time = done * BATCH_SECONDS / max(time.perf_counter() - began, 1e-6)
            self._batch = min(on_time, 16 * self._batch)
            self.on_progress(done / spent[-1])
            start = stop

    @contextmanager
    def sharing(self, part: float) -> Iterator[None]:
        """Within the block, each list of jobs is only this part of the work being reported."""
        report = self.on_progress
        self.on_progress = lambda share: report(share * part)
        try:
            yield
        finally:
            self.on_progress = report

    def count_threads(self, cost: int) -> int:
        if cost < WORTH_THREADS:
            return 1
        if self.n_jobs is None:
            return int(numba.get_num_threads())
        most = int(numba.config.NUMBA_NUM_THREADS)
        return min(self.n_jobs, most) if self.n_jobs > 0 else max(most + 1 + self.n_jobs, 1)

    def _launch_and_watch(
        self, loop: Loop, n_threads: int, data: Any, jobs: Ints, cursor: Ints, out: Floats
    ) -> None:
        """Python sees Ctrl-C only while its main thread is outside compiled code."""
        with closing(Aside()) as aside:
            try:
                aside.start([partial(self._launch, loop, n_threads, data, jobs, cursor, out)], 1)
                aside.wait()
            finally:
                cursor[0] = CANCELLED

    @staticmethod
    def _launch(loop: Loop, n_threads: int, *arguments: Any) -> None:
        if n_threads == 1:
            loop.alone(*arguments)
            return
        if not NumbaThreads.are_safe:
            with closing(Aside()) as aside:
                aside.start([partial(loop.alone, *arguments)] * (n_threads - 1), n_threads)
                loop.alone(*arguments)
                aside.wait()
            return
        with NumbaThreads.lock:
            if (usual := numba.get_num_threads()) == n_threads:
                loop.together(n_threads, *arguments)
                return
            numba.set_num_threads(n_threads)
            try:
                loop.together(n_threads, *arguments)
            finally:
                numba.set_num_threads(usual)
