"""`gram` and `distances`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stck.engine.output import Out
from stck.engine.scheduler import Progress
from stck.errors import StckError, require_choice
from stck.kernels.base import Kernel, compute_matrix
from stck.kernels.stck import STCK

BACKENDS = ("cpu",)


def as_kernel(name: str, kernel: object) -> Kernel:
    if kernel is None:
        return STCK()
    if not isinstance(kernel, Kernel):
        raise StckError(
            f"{name} must be a kernel on trajectories, such as stck.STCK(spatial, temporal), "
            f"not {kernel!r}."
        )
    return kernel


def _matrix(kernel: Kernel, X: Any, Y: Any, backend: str, **options: Any) -> np.ndarray:
    require_choice("backend", backend, BACKENDS)
    if isinstance(Y, Kernel):
        raise StckError(
            "The second argument is a second set of trajectories; pass the kernel by name."
        )
    return compute_matrix(kernel, X, Y, **options)


def gram(
    X: Any,
    Y: Any = None,
    kernel: Kernel | None = None,
    *,
    out: Out = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: str = "cpu",
) -> np.ndarray:
    """The kernel's value for each trajectory of `X` with each of `Y`, or of `X` again.

    Parameters
    ----------
    X, Y : `Trajectories`, a frame, a list of `Trajectory` or a list of arrays.
    kernel : None means `STCK()`. A fitted kernel is used as it is. Of an unfitted one, a copy is
        fitted on `Y` if given, else on `X`, so `gram(test, train)` agrees with `gram(train)`.
    out : an array to fill, or a `.npy` path, which appears only once it is complete.
    dtype : "float64" or "float32" for the result; the arithmetic is always float64.
    n_jobs : the number of threads; None follows Numba's, and -1 means all. It changes no value.
    progress : "auto" shows a bar on a terminal or in a notebook once the work has taken 2 s.
    backend : "cpu".

    Examples
    --------
    >>> import stck
    >>> east, north = [[0, 0], [1, 0], [2, 0]], [[0, 0], [0, 2]]
    >>> stck.gram([east, north]).diagonal().tolist()
    [1.0, 1.0]
    """
    kernel = as_kernel("kernel", kernel)
    return _matrix(kernel, X, Y, backend, out=out, dtype=dtype, n_jobs=n_jobs, progress=progress)


def distances(
    X: Any,
    Y: Any = None,
    metric: Kernel | None = None,
    *,
    out: Out = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: str = "cpu",
) -> np.ndarray:
    """The kernel's own distance, sqrt(k(P, P) + k(Q, Q) - 2 k(P, Q)). Otherwise like `gram`."""
    options = {"out": out, "dtype": dtype, "n_jobs": n_jobs, "progress": progress}
    return _matrix(as_kernel("metric", metric), X, Y, backend, as_distance=True, **options)
