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
    """Five objects cross the scene. Return the trajectories and their labels.

    The four clusters go down side by side, up side by side, down while closing in, and up while
    spreading out. In each trajectory the objects are shuffled, and uniform noise within ±`noise`
    is added. A random half keep only every second of their 11 frames.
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
    """Four objects go once around concentric circles. Return the trajectories and their labels.

    The four clusters differ only in which way the inner two and the outer two objects turn. The
    trajectories are disturbed as in `make_linear`.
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
    arrays = []
    for label, is_fast in zip(labels, random.permutation(n) < n // 2, strict=True):
        frames = shapes[label][:: 2 if is_fast else 1]
        frames = frames[:, random.permutation(frames.shape[1])]
        arrays.append(frames + random.uniform(-noise, noise, frames.shape))
    return Trajectories.from_arrays(arrays), labels
