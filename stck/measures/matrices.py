"""`gram` and `distances`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stck.engine.scheduling import Out, Progress
from stck.errors import StckError
from stck.measures.base import Measure
from stck.measures.computing import Execution, compute_matrix
from stck.measures.kernels.stck import STCK
from stck.measures.transformers import Distance, Kernel


def as_measure(name: str, measure: object) -> Measure:
    if measure is None:
        return STCK()
    if not isinstance(measure, Measure):
        raise StckError(
            f"{name} must be a kernel on trajectories, such as stck.STCK(spatial, temporal), "
            f"not {measure!r}."
        )
    return measure


def require_true_kernel(user: str, measure: Measure) -> Measure:
    if not measure.positive_semidefinite:
        raise StckError(
            f"{user} needs a positive semi-definite kernel, which {measure!r} is not; "
            "use STCK without passes, GAK or ZoneKernel."
        )
    return measure


def _matrix(kernel: Measure, X: Any, Y: Any, execution: Execution, **options: Any) -> np.ndarray:
    if isinstance(Y, Measure):
        raise StckError(
            "The second argument is a second set of trajectories; pass the kernel by name."
        )
    return compute_matrix(kernel, X, Y, execution, **options)


def gram(
    X: Any,
    Y: Any = None,
    kernel: Kernel | None = None,
    *,
    out: Out = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: Any = "cpu",
) -> np.ndarray:
    """The kernel's value for each trajectory of `X` with each of `Y`, or of `X` again.

    Parameters
    ----------
    X, Y : `Trajectories`, a frame, a list of `Trajectory` or a list of arrays.
    kernel : None means `STCK()`. A fitted kernel is used as it is. Of an unfitted one, a copy is
        fitted on `Y` if given, else on `X`, so `gram(test, train)` agrees with `gram(train)`.
    out : an array to fill, or a `.npy` path, which appears only once it is complete. The same
        call resumes a run that was stopped.
    dtype : "float64" or "float32" for the result; it does not change the arithmetic.
    n_jobs : the number of threads; None follows Numba's, and -1 means all. It changes no value.
    progress : "auto" shows a bar on a terminal or in a notebook once the work has taken 2 s.
    backend : "cpu"; "cuda" for an NVIDIA GPU; "cpu-float32" or "cuda-float32", which compute STCK
        in single precision; or a `dask.distributed.Client`, or its address as "tcp://...".

    Examples
    --------
    >>> import stck
    >>> east, north = [[0, 0], [1, 0], [2, 0]], [[0, 0], [0, 2]]
    >>> stck.gram([east, north]).diagonal().tolist()
    [1.0, 1.0]
    """
    if isinstance(measure := as_measure("kernel", kernel), Distance):
        raise StckError(f"{kernel!r} is a distance and not a kernel; use stck.distances.")
    return _matrix(measure, X, Y, Execution(n_jobs, progress, backend), out=out, dtype=dtype)


def distances(
    X: Any,
    Y: Any = None,
    metric: Measure | None = None,
    *,
    out: Out = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: Any = "cpu",
) -> np.ndarray:
    """`DTW`, `Hausdorff`, or a kernel's own distance, sqrt(k(P, P) + k(Q, Q) - 2 k(P, Q)).

    The other parameters are those of `gram`.
    """
    measure, execution = as_measure("metric", metric), Execution(n_jobs, progress, backend)
    return _matrix(measure, X, Y, execution, as_distance=True, out=out, dtype=dtype)
