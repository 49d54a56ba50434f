"""Launching work on the GPU: its memory, and waiting in steps short enough for Ctrl-C."""

import warnings
from typing import Any

import numpy as np
from numba import cuda

from stck.engine.scheduling.workers import Workers
from stck.errors import MatrixTooLargeError
from stck.memory import ALWAYS_FITS, gibibytes

THREADS = 128
# Room for partial results: this much, or a share of what is free on a small or busy device.
MAX_SCRATCH, SCRATCH_SHARE = 2**30, 0.5


def free_memory() -> float:
    return float(cuda.current_context().get_memory_info().free)


def _require_room(n_bytes: int) -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (free := free_memory()):
        raise MatrixTooLargeError(
            f"These trajectories need {gibibytes(n_bytes)} more on the GPU, but only "
            f"{gibibytes(free)} is free; resample them, or use the CPU."
        )


def upload(array: np.ndarray) -> Any:
    _require_room(array.nbytes)
    return cuda.to_device(np.ascontiguousarray(array))


class Buffer:
    """Device memory that is reused from tile to tile, since allocating it stalls the GPU."""

    def __init__(self) -> None:
        self._array: Any = None

    def of(self, size: int) -> Any:
        """At least `size` float64 values, in no particular state."""
        if self._array is None or self._array.size < size:
            self._array = None
            _require_room(8 * size)
            self._array = cuda.device_array(size, np.float64)
        return self._array


def scratch_size() -> int:
    """How many float64 values a launch may keep."""
    return int(min(MAX_SCRATCH, SCRATCH_SHARE * free_memory())) // 8


def launch(kernel: Any, n_threads: int, *arguments: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*Grid size")  # small inputs are no mistake
        kernel[-(-n_threads // THREADS), THREADS](*arguments)


class Pace:
    """Keeps the host one step ahead of the GPU, and reports each step that is done."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._last: Any = None

    def step(self, share: float) -> None:
        last, self._last = self._last, cuda.event()
        self._last.record()
        if last is not None:
            last.synchronize()
        self._workers.on_progress(share)
