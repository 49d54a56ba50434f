"""Compile what each case would launch, for an H100 and with no GPU. Prints each case's name."""

import warnings
from types import SimpleNamespace

import numba.cuda.dispatcher
import numpy as np
from numba import cuda

import stck
from stck.engine import backends
from stck.engine.cuda import device
from stck.engine.cuda.alignment import CudaAlignment
from tests.cuda.cases import cases, matrix

CAPABILITY = (9, 0)
compiled, launched = {}, []


class HostArray(np.ndarray):
    def copy_to_host(self, out=None):
        return np.positive(np.ones(self.shape), out=out)


def compile_instead(kernel, n_threads, *arguments):
    launched.append(kernel)
    if kernel not in compiled:
        signature = tuple(map(cuda.typing.typeof.typeof, arguments))
        compiled[kernel], _ = cuda.compile_ptx(
            kernel.py_func, signature, device=False, cc=CAPABILITY
        )
        assert ".target sm_90" in compiled[kernel]


def with_fallback(self, pairing, *arguments):
    for recurrence in filter(None, (self._recurrence, self._recurrence.fallback)):
        self._align(recurrence, pairing, *arguments)


numba.cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=CAPABILITY)
backends._require_gpu = lambda: None
device.free_memory, device.upload, device.launch = lambda: 2**30, np.array, compile_instead
device.Buffer.of = lambda self, size: np.empty(size).view(HostArray)
CudaAlignment._solve = with_fallback
device.Pace.step = lambda self, share: None
warnings.simplefilter("ignore", stck.StckWarning)

if __name__ == "__main__":
    for name, (measure, data) in cases((5, 1, 11, 8)).items():
        for backend in ("cuda", "cuda-float32"):
            launched.clear()
            matrix(measure, data, backend=backend)
            assert launched
        print(name)
