"""Compare the GPU's loops with the CPU's in Numba's simulator. Run with NUMBA_ENABLE_CUDASIM=1."""

import sys
import warnings

import numpy as np
from numba import cuda
from numba.cuda.simulator.kernelapi import FakeCUDAShared

import stck
from stck.engine.cuda import alignment, convolution, device
from stck.engine.scheduling.tiles import Side
from tests.cuda.cases import cases, matrix


def shared_array(self, shape, dtype):
    """The simulator's own version now and then gives two threads different arrays."""
    return self._allocations.setdefault(shape, np.full(shape, np.nan, dtype))


FakeCUDAShared.array = shared_array
# New memory holds NaN, so that reading what nothing wrote shows.
cuda.device_array = lambda size, dtype: cuda.to_device(np.full(size, np.nan, dtype))
warnings.simplefilter("ignore", stck.StckWarning)
sys.setswitchinterval(1e-5)  # the simulator's barriers poll
# Everything is cut small, so that tiny inputs cross every kind of border.
device.THREADS, device.MAX_SCRATCH = 4, 8 * 60
convolution.STAGED_FIELDS, convolution.LAUNCH_WORK = 16, 2000
convolution.CudaConvolution.piece_size = 7
convolution.CudaConvolution.side = alignment.CudaAlignment.side = Side(3, 100)
alignment.WIDEST_STRIP, alignment.LAUNCH_WORK, alignment.MIN_THREADS = 3, 500, 1

for name, (measure, data) in cases((5, 1, 11, 8)).items():
    runs = [(None, "cuda", 1e-12)]
    if name in ("stck", "gak", "dtw-band"):
        runs += [(data[:1], "cuda", 1e-12), (data[1:], "cuda-float32", 1e-5)]
    for other, backend, tolerance in runs:
        actual, expected = (
            matrix(measure, data, other, backend=backend),
            matrix(measure, data, other),
        )
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=name)
    print(name, flush=True)
