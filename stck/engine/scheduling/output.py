"""Where a matrix goes: a new array, the caller's array or a .npy file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from stck.arrays import Floats
from stck.engine.scheduling.matrix_file import MatrixFile
from stck.engine.scheduling.tiles import Side
from stck.errors import StckError
from stck.memory import require_memory
from stck.writing import exclusive

Out = np.ndarray | str | os.PathLike[str] | None


def _float_type(dtype: DTypeLike) -> np.dtype:
    with suppress(TypeError):  # not a dtype at all
        if np.dtype(dtype) in (np.float64, np.float32):
            return np.dtype(dtype)
    raise StckError(f"A matrix's dtype must be 'float64' or 'float32', not {dtype!r}.")


class WholeSink:
    """A sink that starts afresh each time."""

    def resume(self, side: Side) -> tuple[Side, int]:
        return side, 0

    def reached(self, n_tiles: int) -> None:
        pass


class ArraySink(WholeSink):
    def __init__(self, array: np.ndarray) -> None:
        self._array, self.shape = array, (len(array), array.shape[1])

    def write(self, rows: slice, columns: slice, block: Floats) -> None:
        self._array[rows, columns] = block

    def result(self) -> np.ndarray:
        return self._array


@contextmanager
def open_matrix(
    out: Out, shape: tuple[int, int], dtype: DTypeLike, digest: Callable[[str], bytes]
) -> Iterator[ArraySink | MatrixFile]:
    """Yield the sink to fill, after checking that there is room for it.

    `digest` takes the dtype's name, and tells this matrix from others in an unfinished file.
    """
    dtype = _float_type(out.dtype if isinstance(out, np.ndarray) else dtype)
    if out is None:
        require_memory(
            shape[0] * shape[1] * dtype.itemsize,
            f"A {shape[0]:,} x {shape[1]:,} matrix of {dtype}",
            "write it to disk with out='gram.npy', halve it with dtype='float32', "
            "or use stck.Embedding",
        )
        yield ArraySink(np.empty(shape, dtype))
    elif isinstance(out, np.ndarray):
        if out.shape != shape or not out.flags.writeable:
            raise StckError(
                f"out must be a writable array of shape {shape}; its shape is {out.shape}."
            )
        yield ArraySink(out)
    elif not isinstance(out, str | os.PathLike) or Path(out).suffix.lower() != ".npy":
        raise StckError(f"out must be an array or a path that ends in .npy, not {str(out)!r}.")
    else:
        with exclusive(Path(out)) as path:
            file = MatrixFile(path, shape, dtype, digest(dtype.name))
            with file.writing():
                yield file
