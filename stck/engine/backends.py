"""Where the loops run."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from stck.engine.alignment.bundles import Alignment
from stck.engine.convolution.sums import Convolution
from stck.engine.scheduling.sources import PairLoop
from stck.engine.scheduling.tiles import Side
from stck.engine.simd.formula import Formula
from stck.errors import StckError, listing
from stck.extras import how_to_install

SINGLE = "-float32"
BACKENDS = ("cpu", "cpu" + SINGLE, "cuda", "cuda" + SINGLE)
INSTALL = how_to_install("cuda")


class Backend(NamedTuple):
    name: str
    convolution: Callable[..., PairLoop]
    alignment: Callable[..., PairLoop]
    side: Side  # of the convolution's tiles

    def require_cpu(self, what: str) -> None:
        if self.name.startswith("cuda"):
            raise StckError(f"{what} does not run on the GPU; use backend='cpu'.")

    def require_support(self, user: object, formulas: Sequence[Formula]) -> None:
        if not all(formula.is_builtin for formula in formulas):
            self.require_cpu(f"{user!r} has a formula of your own, which")


@cache
def _require_gpu() -> None:
    if find_spec("numba_cuda") is None:
        raise StckError(f"backend='cuda' needs numba-cuda; {INSTALL}")
    if np.lib.NumpyVersion(np.__version__) >= "2.5.0":
        raise StckError(f"backend='cuda' needs NumPy below 2.5, as numba-cuda does; {INSTALL}")
    from numba import cuda

    if not cuda.is_available():
        raise StckError(
            "backend='cuda' found no NVIDIA GPU with a working driver; use backend='cpu'."
        )


def is_single_precision(backend: object) -> bool:
    return isinstance(backend, str) and backend.endswith(SINGLE)


def open_backend(name: str) -> Backend:
    if not isinstance(name, str) or name not in BACKENDS:
        raise StckError(
            f"backend must be one of {listing(BACKENDS)}, a Dask client or an address such as "
            f"'tcp://host:8786', not {name!r}."
        )
    real = np.float32 if is_single_precision(name) else np.float64
    if name.startswith("cpu"):
        return Backend(name, partial(Convolution, real=real), Alignment, Convolution.side)
    _require_gpu()
    from stck.engine.cuda.alignment import CudaAlignment
    from stck.engine.cuda.convolution import CudaConvolution

    return Backend(name, partial(CudaConvolution, real=real), CudaAlignment, CudaConvolution.side)
