"""Vehicles at a crossroads, for trying the methods that take one object per track."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from stck.arrays import Ints
from stck.errors import require_count
from stck.trajectories import Trajectories

# In metres, coming from the west: the entry, the corner and the exit of straight, right and left.
FROM_THE_WEST = np.array(
    [[-50 - 2j, 0 - 2j, 50 - 2j], [-50 - 6j, -6 - 6j, -6 - 50j], [-50 - 2j, 2 - 2j, 2 + 50j]]
)
ROUTES = np.concatenate([FROM_THE_WEST * 1j**quarter for quarter in range(4)])
SECONDS_PER_FRAME = 0.2


def make_traffic(n: int = 200, random_state: Any = None) -> tuple[Trajectories, Ints]:
    """Generate the tracks of single vehicles at a crossroads.

    A vehicle comes from one of four sides, and goes straight on, right or left. Its track lasts
    about ten seconds, at five positions a second, and is in metres from the centre.

    Parameters
    ----------
    n : int, default=200
        The number of tracks. They are shared evenly among the 12 routes, in random order.
    random_state : int or RandomState, default=None
        Seeds the tracks. None gives another set at each call.

    Returns
    -------
    trajectories : Trajectories
        The tracks.
    labels : ndarray of shape (n,)
        Each track's route, from 0 to 11.

    See Also
    --------
    stck.datasets.make_linear : Plays of several objects.
    stck.AnomalyDetector : Learns the usual routes, and flags the rest.

    Examples
    --------
    >>> import stck
    >>> tracks, routes = stck.datasets.make_traffic(n=24, random_state=0)
    >>> len(tracks), len(set(routes))
    (24, 12)
    """
    random = check_random_state(random_state)
    labels = random.permutation(require_count("n", n)) % len(ROUTES)
    tracks = []
    for label in labels:
        entry, corner, end = ROUTES[label] + random.normal(0, 0.6, (3, 2)) @ [1, 1j]
        u = np.linspace(0, 1, random.randint(40, 61)) ** random.uniform(0.9, 1.1)
        path = (1 - u) ** 3 * entry + 3 * u * (1 - u) * corner + u**3 * end
        tracks.append(np.column_stack([path.real, path.imag]) + random.normal(0, 0.1, (len(u), 2)))
    times = [SECONDS_PER_FRAME * np.arange(len(track)) for track in tracks]
    return Trajectories.from_arrays(tracks, times), labels
