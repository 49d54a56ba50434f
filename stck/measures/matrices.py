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
from stck.trajectories import TrajectoriesLike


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
    X: TrajectoriesLike,
    Y: TrajectoriesLike | None = None,
    kernel: Kernel | None = None,
    *,
    out: Out = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: Any = "cpu",
) -> np.ndarray:
    """Compute a kernel's value for every pair of trajectories.

    A fitted kernel is used as it is. Otherwise a copy is fitted on `Y` if that is given, and on `X`
    if not, so that ``gram(test, train)`` uses the same widths as ``gram(train)``.

    Parameters
    ----------
    X : trajectory-like
        The trajectories of the rows.
    Y : trajectory-like, default=None
        The trajectories of the columns. None means `X`.
    kernel : Kernel, default=None
        The kernel, such as `stck.STCK` or `stck.GAK`. None means ``stck.STCK()``.
    out : ndarray or path-like, default=None
        An array to fill, or the path of a ``.npy`` file. The file appears only once it is complete,
        and the same call resumes a run that was stopped.
    dtype : {"float64", "float32"}, default="float64"
        The type of the result. It does not change the arithmetic.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count, and -1 means all. It changes no value.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar. "auto" shows one on a terminal or in a notebook, once the
        work has taken 2 s.
    backend : str or distributed.Client, default="cpu"
        Where to compute: "cpu", or "cuda" for an NVIDIA GPU. "cpu-float32" and "cuda-float32"
        compute `stck.STCK` in single precision. A Dask cluster is given by its client, or by its
        address as ``"tcp://..."``.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        The Gram matrix. With a path as `out`, the array is mapped from that file.

    See Also
    --------
    stck.distances : The same for distances.
    stck.Embedding : Features for a set whose matrix would be too large.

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
    X: TrajectoriesLike,
    Y: TrajectoriesLike | None = None,
    metric: Measure | None = None,
    *,
    out: Out = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: Any = "cpu",
) -> np.ndarray:
    """Compute the distance between every pair of trajectories.

    A fitted measure is used as it is. Otherwise a copy is fitted on `Y` if that is given, and on
    `X` if not.

    Parameters
    ----------
    X : trajectory-like
        The trajectories of the rows.
    Y : trajectory-like, default=None
        The trajectories of the columns. None means `X`.
    metric : Measure, default=None
        A distance, such as `stck.DTW`, or a kernel, whose own distance is
        ``sqrt(k(P, P) + k(Q, Q) - 2 k(P, Q))``. None means ``stck.STCK()``.
    out : ndarray or path-like, default=None
        An array to fill, or the path of a ``.npy`` file. The file appears only once it is complete,
        and the same call resumes a run that was stopped.
    dtype : {"float64", "float32"}, default="float64"
        The type of the result. It does not change the arithmetic.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count, and -1 means all. It changes no value.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar. "auto" shows one on a terminal or in a notebook, once the
        work has taken 2 s.
    backend : str or distributed.Client, default="cpu"
        Where to compute: "cpu", or "cuda" for an NVIDIA GPU. "cpu-float32" and "cuda-float32"
        compute `stck.STCK` in single precision. A Dask cluster is given by its client, or by its
        address as ``"tcp://..."``.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        The distances. With a path as `out`, the array is mapped from that file.

    See Also
    --------
    stck.gram : The same for a kernel's values.
    stck.NearestNeighbors : The nearest trajectories, without the whole matrix.

    Examples
    --------
    >>> import stck
    >>> road, parallel = [[0, 0], [1, 0]], [[0, 3], [1, 3]]
    >>> stck.distances([road, parallel], metric=stck.Hausdorff()).round(6).tolist()
    [[0.0, 3.0], [3.0, 0.0]]
    """
    measure, execution = as_measure("metric", metric), Execution(n_jobs, progress, backend)
    return _matrix(measure, X, Y, execution, as_distance=True, out=out, dtype=dtype)
