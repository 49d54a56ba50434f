"""The exact convolution loop on the GPU.

A thread keeps a chunk of a few snapshots of one column in registers, and meets them with a piece of
a row that its block has staged in shared memory. A second launch adds up each column's chunks in
order. Short and ragged tracks thus keep all threads busy, and no value depends on the tiles.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from stck.arrays import Floats, Ints, offsets_of, owners, ranges
from stck.engine.convolution.sums import Pieces, SumOverPairs
from stck.engine.cuda import device
from stck.engine.cuda.translate import kernel, translator
from stck.engine.scheduling.tiles import Side
from stck.engine.scheduling.workers import Workers
from stck.engine.simd.formula import Formula, Term, precision_of, product
from stck.errors import StckError

# In float64 values: the fields that a thread keeps in registers, and that a block stages.
REGISTER_FIELDS, STAGED_FIELDS = 32, 1024
MAX_FIELDS = 4000
# Fields times snapshot pairs. About 20 ms on an H100, and 1 s on a card with slow float64.
LAUNCH_WORK = 2**36

# `_program` binds these.
similarity: Any = None
REAL: Any = None
THREADS = WIDTH = STRIDE = CHUNK = STAGE = 0


def _sum_chunks(
    fields: Any, chunks: Any, jobs: Any, first_job: int, n_blocks: int, partial: Any
) -> None:
    """A snapshot of a group is its spatial fields, its time and its weight, side by side."""
    job = first_job + cuda.blockIdx.x // n_blocks
    row_start, row_stop, first_chunk, stop_chunk = (
        jobs[job, 0],
        jobs[job, 1],
        jobs[job, 2],
        jobs[job, 3],
    )
    skipped = cuda.blockIdx.x % n_blocks * THREADS
    if first_chunk + skipped >= stop_chunk:
        return
    # Threads past the end repeat the last chunk, since all must reach the barriers.
    chunk = min(first_chunk + skipped + cuda.threadIdx.x, stop_chunk - 1)
    start, stop = chunks[chunk], chunks[chunk + 1]
    stage = cuda.shared.array((STAGE, STRIDE), REAL)
    own, sums = cuda.local.array((CHUNK, STRIDE), REAL), cuda.local.array(CHUNK, REAL)
    total = 0.0
    for group in range(fields.shape[0]):
        for c in range(CHUNK):
            for field in range(WIDTH + 2):
                own[c, field] = fields[group, field, min(start + c, stop - 1)]
        for first in range(row_start, row_stop, STAGE):
            n = min(row_stop - first, STAGE)
            cuda.syncthreads()
            for i in range(cuda.threadIdx.x, n, THREADS):
                for field in range(WIDTH + 2):
                    stage[i, field] = fields[group, field, first + i]
            cuda.syncthreads()
            for c in range(CHUNK):
                sums[c] = 0
            for i in range(np.int32(n)):
                a = stage[i]
                for c in range(CHUNK):
                    b = own[c]
                    sums[c] += a[WIDTH + 1] * similarity(a[:WIDTH], b[:WIDTH], a[WIDTH:], b[WIDTH:])
            for c in range(CHUNK):
                if start + c < stop:
                    total += own[c, WIDTH + 1] * sums[c]
    partial[cuda.blockIdx.x * THREADS + cuda.threadIdx.x] = total


def _add_chunks(
    partial: Any,
    column_chunks: Any,
    jobs: Any,
    span: tuple[int, int, int, int],
    is_first: bool,
    out: Any,
) -> None:
    first_job, n_jobs, row_size, width = span
    job, column = cuda.grid(1) // width, cuda.grid(1) % width
    if job >= n_jobs:
        return
    place, first_chunk = (first_job + job) * width + column, jobs[first_job + job, 2]
    total = 0.0 if is_first else out[place]
    column += jobs[first_job + job, 4]
    if column < jobs[first_job + job, 5]:
        for chunk in range(column_chunks[column], column_chunks[column + 1]):
            total += partial[job * row_size + chunk - first_chunk]
    out[place] = total


def chunk_size(width: int) -> int:
    return min(max(REGISTER_FIELDS // (width + 2), 1), 4)


@cache
def programs(spatial: Formula, temporal: Formula, width: int, real: type) -> tuple[Any, Any]:
    stride = width + 2 + width % 2  # even, so that two fields come in one load
    sizes = {
        "THREADS": device.THREADS,
        "WIDTH": width,
        "STRIDE": stride,
        "CHUNK": chunk_size(width),
    }
    sizes["STAGE"] = max(STAGED_FIELDS // stride, 1)
    formula = translator(real, width)(product(spatial, temporal, on_cpu=False))
    return kernel(_sum_chunks, similarity=formula, REAL=real, **sizes), _adder()


@cache
def _adder() -> Any:
    return kernel(_add_chunks)


class _Task(NamedTuple):
    programs: tuple[Any, Any]
    fields: Any
    column_chunks: Ints  # where each trajectory's chunks start
    on_device: tuple[Any, Any]  # where each chunk's snapshots start, and `column_chunks`
    work: int  # per chunk and snapshot


class CudaConvolution(SumOverPairs):
    """With `real` as float32, the terms that can bear it are computed in single precision."""

    side = Side(1024, 2**19)
    piece_size = 1024

    def __init__(
        self,
        terms: Sequence[Term],
        temporal: Formula,
        time_fields: Floats,
        offsets: Ints,
        real: type,
    ) -> None:
        super().__init__(offsets)
        self._tasks = [self._upload(term, temporal, time_fields, real) for term in terms]
        self._partial, self._out = device.Buffer(), device.Buffer()
        self._room = device.scratch_size()

    def _upload(self, term: Term, temporal: Formula, time_fields: Floats, real: type) -> _Task:
        n_groups, width, _ = term.fields.shape
        if width > MAX_FIELDS:
            raise StckError(
                f"This kernel has {width:,} numbers per snapshot, and the GPU takes at most "
                f"{MAX_FIELDS:,}; use the CPU."
            )
        real = precision_of(term, temporal, time_fields, real)
        parts = term.fields, time_fields.repeat(n_groups, axis=0), term.weights
        size = chunk_size(width)
        n_chunks = -(-self.lengths // size)
        starts = self._offsets[owners(n_chunks)] + size * ranges(0, n_chunks)
        chunks, column_chunks = np.append(starts, self._offsets[-1]), offsets_of(n_chunks)
        return _Task(
            programs(term.formula, temporal, width, real),
            device.upload(np.concatenate(parts, axis=1, dtype=real)),
            column_chunks,
            (device.upload(chunks), device.upload(column_chunks)),
            n_groups * (width + 2) * size,
        )

    def _piece_sums(self, pieces: Pieces, width: int, workers: Workers) -> Floats:
        n_pieces, pace = len(pieces.start), device.Pace(workers)
        out = self._out.of(n_pieces * width)
        for task in self._tasks:
            (sum_chunks, add_chunks), (chunks, column_chunks) = task.programs, task.on_device
            first = task.column_chunks[pieces.first_column]
            stop = task.column_chunks[pieces.stop_column]
            columns = [
                pieces.start,
                pieces.stop,
                first,
                stop,
                pieces.first_column,
                pieces.stop_column,
            ]
            jobs = device.upload(np.column_stack(columns))
            n_blocks = -(-int((stop - first).max()) // device.THREADS)
            row_size = n_blocks * device.THREADS
            spent = offsets_of(
                (pieces.stop - pieces.start) * np.maximum(stop - first, device.THREADS)
            )
            most = max(self._room // row_size, 1)
            partial, job = self._partial.of(min(most, n_pieces) * row_size), 0
            while job < n_pieces:
                end = int(np.searchsorted(spent, spent[job] + LAUNCH_WORK // task.work))
                n_jobs = min(end, job + most, n_pieces) - job
                device.launch(
                    sum_chunks, n_jobs * row_size, task.fields, chunks, jobs, job, n_blocks, partial
                )
                span, is_first = (job, n_jobs, row_size, width), task is self._tasks[0]
                device.launch(
                    add_chunks, n_jobs * width, partial, column_chunks, jobs, span, is_first, out
                )
                pace.step((spent[job + n_jobs] - spent[job]) / spent[-1] / len(self._tasks))
                job += n_jobs
        return out[: n_pieces * width].copy_to_host().reshape(n_pieces, width)
