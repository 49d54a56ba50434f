"""A .npy file that is written tile by tile, and can be resumed.

Until it is finished, the file has another name, and a record of its progress where NumPy's header
will be. So nothing mistakes it for a matrix.
"""

import os
import shutil
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from stck.arrays import Floats
from stck.engine.scheduling.tiles import Side
from stck.errors import StckError
from stck.memory import gibibytes

MAGIC, VERSION = b"stck unfinished\n", 1
# The magic, the version, the digest of what is computed, the tiles' side, and how many are done.
RECORD = struct.Struct("<16sI32s3q")
HEADER_BYTES = 128
CHECKPOINT_SECONDS = 1.0


class MatrixFile:
    def __init__(self, path: Path, shape: tuple[int, int], dtype: np.dtype, digest: bytes) -> None:
        self.path, self.shape, self._dtype, self._digest = path, shape, dtype, digest
        self.partial = path.with_name(f"{path.name}.partial")
        self._size = HEADER_BYTES + shape[0] * shape[1] * dtype.itemsize
        self._side, self._n_saved = self._read_record()
        self._n_done, self._saved_at, self._lock = self._n_saved, time.monotonic(), threading.Lock()
        # The last saved tile is computed again and compared: a digest cannot see an edited formula.
        self._is_checking = self._n_saved > 0

    def _read_record(self) -> tuple[Side, int]:
        if not self.partial.exists():
            return Side(0, 0), 0
        with self.partial.open("rb") as file:
            start = file.read(RECORD.size).ljust(RECORD.size, b"\0")
        magic, version, digest, *side, n_saved = RECORD.unpack(start)
        if not any(start) or (magic == MAGIC and version == VERSION and n_saved == 0):
            return Side(0, 0), 0
        if magic != MAGIC or version != VERSION:
            raise self._refusal("is not an unfinished matrix of this version of stck")
        if digest != self._digest:
            raise self._refusal("is an unfinished matrix of other data or parameters")
        if self.partial.stat().st_size != self._size or min(*side, n_saved) < 1:
            raise self._refusal("is damaged")
        return Side(*side), n_saved

    def _refusal(self, fact: str) -> StckError:
        return StckError(
            f"{self.partial} {fact}; delete it to start again, or choose another name."
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            with self.partial.open("r+b" if self._n_saved else "w+b") as self._file:
                if not self._n_saved:
                    self._reserve()
                try:
                    yield
                except (KeyboardInterrupt, ConnectionError):
                    self._save()
                    raise
                self._sync()
                self._put(0, self._header())
            self.partial.replace(self.path)
        finally:
            if not self._n_saved:
                self.partial.unlink(missing_ok=True)

    def result(self) -> np.ndarray:
        return np.load(self.path, mmap_mode="r")

    def _header(self) -> bytes:
        header, facts = BytesIO(), {"descr": self._dtype.str, "fortran_order": False}
        np.lib.format.write_array_header_1_0(header, facts | {"shape": self.shape})
        return header.getvalue()

    def _reserve(self) -> None:
        if self._size > (free := shutil.disk_usage(self.partial).free):
            raise StckError(
                f"A {self.shape[0]:,} x {self.shape[1]:,} matrix of {self._dtype} needs "
                f"{gibibytes(self._size)}, but the disk of {self.path} has {gibibytes(free)} free."
            )
        if self.path.exists():
            shutil.copymode(self.path, self.partial)
        self._file.truncate(self._size)
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(self._file.fileno(), 0, self._size)

    def resume(self, side: Side) -> tuple[Side, int]:
        if not self._n_saved:
            self._side = side
        return self._side, max(self._n_saved - 1, 0)

    def write(self, rows: slice, columns: slice, block: Floats) -> None:
        values, itemsize = np.ascontiguousarray(block, self._dtype), self._dtype.itemsize
        step = self.shape[1] * itemsize
        first = HEADER_BYTES + rows.start * step + columns.start * itemsize
        runs = values.reshape(1, -1) if values.shape[1] == self.shape[1] else values
        # Plain writes, since a mapping's pages would count as the process's memory.
        with self._lock:
            for place, run in zip(range(first, self._size, step), runs, strict=False):
                (self._check if self._is_checking else self._put)(place, run)

    def _put(self, place: int, content: Any) -> None:
        self._file.seek(place)
        self._file.write(content)

    def _check(self, place: int, run: np.ndarray) -> None:
        self._file.seek(place)
        stored = np.frombuffer(self._file.read(run.nbytes), self._dtype)
        scale = abs(run[np.isfinite(run)]).max(initial=0)
        if not np.allclose(stored, run, 0, 1e-6 * scale):
            raise self._refusal("holds values that this kernel no longer gives")

    def reached(self, n_tiles: int) -> None:
        self._is_checking = n_tiles < self._n_saved
        self._n_done = max(n_tiles, self._n_saved)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save()

    def _save(self) -> None:
        self._sync()  # the tiles must be on the disk before the record says so
        self._put(0, RECORD.pack(MAGIC, VERSION, self._digest, *self._side, self._n_done))
        self._file.flush()
        self._n_saved, self._saved_at = self._n_done, time.monotonic()

    def _sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
