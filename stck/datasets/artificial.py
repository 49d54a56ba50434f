"""The two artificial sets in the appendix of Knauf, Memmert and Brefeld."""

import math
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from stck.arrays import Floats, Ints
from stck.errors import StckError, require_count
from stck.trajectories import Trajectories

TIMES = np.linspace(0, 1, 11)[:, None]


def make_linear(
    n: int = 200, noise: float = 0.05, random_state: Any = None
) -> tuple[Trajectories, Ints]:
    """Generate plays in which five objects cross the scene in straight lines.

    In the four clusters of [1]_, the objects go down side by side, up side by side, down while
    closing in, and up while spreading out.

    The objects are shuffled in each trajectory. A random half of the trajectories keep only every
    second of their 11 frames.

    Parameters
    ----------
    n : int, default=200
        The number of trajectories. They are dealt to the four clusters in turn.
    noise : float, default=0.05
        Each coordinate is moved by a uniform random amount of at most this, either way.
    random_state : int, RandomState or Generator, default=None
        Seeds the noise and the shuffling. None gives another set at each call.

    Returns
    -------
    trajectories : Trajectories
        The trajectories, each with five objects in one group.
    labels : ndarray of shape (n,)
        Each trajectory's cluster, from 0 to 3.

    See Also
    --------
    stck.datasets.make_circular : Plays that differ only in their direction.
    stck.datasets.make_traffic : Tracks of single objects.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       appendix.

    Examples
    --------
    >>> import stck
    >>> plays, labels = stck.datasets.make_linear(n=6, random_state=0)
    >>> len(plays), labels.tolist()
    (6, [0, 1, 2, 3, 0, 1])
    """
    abreast = np.linspace(-0.2, 0.2, 5)
    outwards = 0.4 * np.sign(np.arange(5) - 2)
    paths = [
        (abreast, 1 - TIMES),
        (abreast, TIMES),
        (abreast + outwards * (1 - TIMES), 1 - TIMES),
        (abreast + outwards * TIMES, TIMES),
    ]
    return _sample(paths, n, noise, random_state)


def make_circular(
    n: int = 200, noise: float = 0.05, random_state: Any = None
) -> tuple[Trajectories, Ints]:
    """Generate plays in which four objects go once around concentric circles.

    The four clusters of [1]_ differ only in which way the inner two and the outer two objects turn.

    The objects are shuffled in each trajectory. A random half of the trajectories keep only every
    second of their 11 frames.

    Parameters
    ----------
    n : int, default=200
        The number of trajectories. They are dealt to the four clusters in turn.
    noise : float, default=0.05
        Each coordinate is moved by a uniform random amount of at most this, either way.
    random_state : int, RandomState or Generator, default=None
        Seeds the noise and the shuffling. None gives another set at each call.

    Returns
    -------
    trajectories : Trajectories
        The trajectories, each with four objects in one group.
    labels : ndarray of shape (n,)
        Each trajectory's cluster, from 0 to 3.

    See Also
    --------
    stck.datasets.make_linear : Plays along straight lines.
    stck.datasets.make_traffic : Tracks of single objects.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       appendix.

    Examples
    --------
    >>> import stck
    >>> plays, labels = stck.datasets.make_circular(n=8, random_state=0)
    >>> sorted(set(plays.lengths.tolist()))
    [6, 11]
    """
    radii, angles = 0.25 * np.arange(1, 5), 2 * np.pi * TIMES
    turns = ([1, 1, 1, 1], [-1, -1, -1, -1], [1, 1, -1, -1], [-1, -1, 1, 1])
    paths = [(radii * np.cos(angles), radii * np.array(turn) * np.sin(angles)) for turn in turns]
    return _sample(paths, n, noise, random_state)


def _sample(
    paths: list[tuple[Floats, Floats]], n: int, noise: float, random_state: Any
) -> tuple[Trajectories, Ints]:
    if not isinstance(noise, Real) or not 0 <= noise < math.inf:
        raise StckError(f"noise must be a finite number of at least 0, not {noise!r}.")
    is_generator = isinstance(random_state, np.random.Generator)
    random = random_state if is_generator else check_random_state(random_state)
    labels = np.arange(require_count("n", n)) % len(paths)
    shapes = [np.stack(np.broadcast_arrays(*path), axis=-1) for path in paths]
    arrays, times = [], []
    for label, is_fast in zip(labels, random.permutation(n) < n // 2, strict=True):
        frames = shapes[label][:: 2 if is_fast else 1]
        times.append(np.arange(len(TIMES))[:: 2 if is_fast else 1])
        frames = frames[:, random.permutation(frames.shape[1])]
        arrays.append(frames + random.uniform(-noise, noise, frames.shape))
    return Trajectories.from_arrays(arrays, times), labels
