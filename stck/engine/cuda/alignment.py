"""The alignment loop on the GPU: one pair to a thread, and its table in strips of a few columns.

A strip's snapshots and cells stay in registers while the thread runs down the rows. Only its
last column goes to memory, where the next strip, or the next launch, picks it up.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from stck.arrays import Floats
from stck.engine.alignment.bundles import Alignment
from stck.engine.alignment.recurrence import Recurrence, band_of, next_cell
from stck.engine.alignment.sweep import Pairing, store
from stck.engine.cuda import device
from stck.engine.cuda.translate import device_function, kernel, translator
from stck.engine.scheduling.tiles import Side
from stck.engine.scheduling.workers import Workers
from stck.engine.simd.formula import Formula

REGISTER_FIELDS, WIDEST_STRIP = 32, 8
MAX_THREADS = 2**20
# Fields times cells. A launch of few threads takes as long as one of the least here.
LAUNCH_WORK, MIN_THREADS = 2**35, 2**15

# `program` binds these.
cell: Any = None
finish: Any = None
band_for: Any = None
as_cell: Any = None
put: Any = None
ORIGIN = BLANK = (0.0,)
WIDTH = PARTS = STRIP = 0


def _align_strips(
    fields: Any, offsets: Any, tracks: Any, slots: Any, plan: tuple[int, ...], edges: Any, out: Any
) -> None:
    radius, stretch, mirror, is_repair, n_rows, first_pair, n_pairs, first_j, stop_j = plan
    thread, n_columns = cuda.grid(1), len(tracks) - n_rows
    row, column = (first_pair + thread) // n_columns, (first_pair + thread) % n_columns
    if thread >= n_pairs or (mirror and column <= row):
        return
    column += n_rows
    if is_repair and not math.isnan(out[slots[column] + (slots[row] if n_rows else 0)]):
        return
    row = row if n_rows else column
    row_start, column_start = offsets[tracks[row]], offsets[tracks[column]]
    n, m = offsets[tracks[row] + 1] - row_start, offsets[tracks[column] + 1] - column_start
    low, high = band_for(n, m, radius, stretch)
    is_aligned = low <= m - n <= high
    last, is_done = BLANK, not is_aligned
    band = float(low), float(high)
    a, strip = cuda.local.array(WIDTH, np.float64), cuda.local.array((STRIP, WIDTH), np.float64)
    cells, edge = cuda.local.array((STRIP, PARTS), np.float64), cuda.local.array(PARTS, np.float64)
    for j in range(first_j, min(stop_j, m) if is_aligned else 0, STRIP):
        for c in range(STRIP):
            for field in range(WIDTH):
                strip[c, field] = fields[0, field, column_start + min(j + c, m - 1)]
            for part in range(PARTS):
                cells[c, part] = BLANK[part]
        start, stop, edge_stop = max(j - high, 0), min(j + STRIP - low, n), j - low if j else 0
        for part in range(PARTS):
            edge[part] = ORIGIN[part] if j == 0 else BLANK[part]
            if start:
                edge[part] = edges[((start - 1) * PARTS + part) * n_pairs + thread]
        offset = float(j - start)
        for i in range(start, stop):
            diagonal = as_cell(edge)
            for part in range(PARTS):
                place = np.uint64((i * PARTS + part) * n_pairs + thread)
                edge[part] = edges[place] if i < edge_stop else BLANK[part]
            for field in range(WIDTH):
                a[field] = fields[0, field, np.uint64(row_start + i)]
            left = as_cell(edge)
            for c in range(STRIP):
                above = as_cell(cells[c])
                left = cell(a, strip[c], offset + c, band, diagonal, above, left)
                diagonal = above
                for part in range(PARTS):
                    cells[c, part] = left[part]
            for part in range(PARTS):
                edges[np.uint64((i * PARTS + part) * n_pairs + thread)] = left[part]
            offset -= 1.0
        for c in range(STRIP):
            if j + c == m - 1:
                last, is_done = as_cell(cells[c]), True
    if is_done and n_rows:
        put(out, slots, row, column, mirror, finish(last, n + m))
    elif is_done:
        out[slots[column]] = finish(last, n + m)


AS_CELL = {1: lambda parts: (parts[0],), 2: lambda parts: (parts[0], parts[1])}


def strip_size(width: int, recurrence: Recurrence) -> int:
    return min(max(REGISTER_FIELDS // (width + len(recurrence.blank)), 1), WIDEST_STRIP)


@cache
def program(local: Formula, recurrence: Recurrence, is_banded: bool, width: int) -> Any:
    translate, n_parts = translator(np.float64, width), len(recurrence.blank)
    sizes = {"WIDTH": width, "PARTS": n_parts, "STRIP": strip_size(width, recurrence)}
    return kernel(
        _align_strips,
        cell=translate(next_cell(local, recurrence, is_banded)),
        finish=translate(recurrence.finish),
        band_for=translate(band_of),
        put=translate(store),
        as_cell=device_function(AS_CELL[n_parts]),
        ORIGIN=recurrence.origin,
        BLANK=recurrence.blank,
        **sizes,
    )


class CudaAlignment(Alignment):
    side = Side(1024, 2**24)

    def __init__(self, *description: Any) -> None:
        super().__init__(*description)
        self._on_device = tuple(map(device.upload, self._packed))
        self._edges, self._out, self._room = device.Buffer(), device.Buffer(), device.scratch_size()

    def _align(
        self, recurrence: Recurrence, pairing: Pairing, n_rows: int, out: Floats, workers: Workers
    ) -> None:
        width, n_parts = pairing.fields.shape[1], len(recurrence.blank)
        align = program(self._local, recurrence, self._is_banded, width)
        arrays = *self._on_device, device.upload(pairing.tracks), device.upload(pairing.slots)
        settings = *self._band, pairing.mirror, pairing.is_repair, n_rows
        lengths, strip = self.lengths[pairing.tracks].tolist(), strip_size(width, recurrence)
        n_columns, longest = len(lengths) - n_rows, lengths[n_rows]
        total, tallest = max(n_rows, 1) * n_columns, n_parts * lengths[0]
        edges = self._edges.of(max(min(self._room, min(total, MAX_THREADS) * tallest), tallest))
        values = self._out.of(len(out))  # a repair finds the first pass's values still in it
        first, pace = 0, device.Pace(workers)
        while first < total:
            # Rows come longest first, so the first pair has the tallest table.
            n = lengths[first // n_columns if n_rows else first]
            count = min(total - first, MAX_THREADS, edges.size // (n_parts * n))
            height = n if pairing.stretch else min(n, 2 * pairing.radius + strip)
            work = max(count, MIN_THREADS) * height * strip * (width + n_parts)
            step = strip * max(LAUNCH_WORK // work, 1)
            for j in range(0, longest, step):
                plan = *settings, first, count, j, j + step
                device.launch(align, count, *arrays, plan, edges, values)
                pace.step(count / total * min(step, longest - j) / longest)
            first += count
        values[: len(out)].copy_to_host(out)
