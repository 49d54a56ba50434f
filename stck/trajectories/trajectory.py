"""`Trajectory`: one member of a set, as dense arrays."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from stck.arrays import Floats
from stck.errors import listing
from stck.trajectories.layout import Layout


class Source(Protocol):
    @property
    def layout(self) -> Layout: ...


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class Trajectory:
    """One member of `Trajectories`, with its id, times, objects and groups.

    Get one by indexing `Trajectories` with a number, or by iterating over them.

    Parameters
    ----------
    source : Trajectories
        The set that it belongs to.
    index : int
        Its place in that set.

    See Also
    --------
    stck.Trajectories : A set of them.

    Examples
    --------
    >>> import stck
    >>> (walk,) = stck.Trajectories.from_arrays([[[0, 0], [1, 0], [2, 1]]], times=[0, 5, 10])
    >>> walk.times.tolist(), walk.positions.shape
    ([0, 5, 10], (3, 2))
    """

    def __init__(self, source: Source, index: int) -> None:
        self._source, self._index = source, index

    @cached_property
    def _layout(self) -> Layout:
        return self._source.layout.take(np.array([self._index]))

    @property
    def id(self) -> Any:
        """Its id.

        Returns
        -------
        object
            Text or a number, as in `Trajectories.ids`.
        """
        return self._source.layout.ids[self._index]

    @property
    def times(self) -> np.ndarray:
        """The time of each snapshot.

        Returns
        -------
        ndarray of shape (frames,)
            Rising numbers, or dates. Dates that had a zone are in UTC.
        """
        return read_only(self._layout.times)

    @property
    def objects(self) -> tuple[str, ...]:
        """The objects that appear.

        Returns
        -------
        tuple of str
            In the order of the columns of `positions`.
        """
        return tuple(self._layout.objects.in_use())

    @property
    def groups(self) -> tuple[str, ...]:
        """The group of each object.

        Returns
        -------
        tuple of str
            For each of `objects`, the group in which it first appears.
        """
        _, first_rows = np.unique(self._layout.objects.codes, return_index=True)
        names, codes = self._layout.groups.take(first_rows)
        return tuple(names[code] for code in codes)

    @property
    def positions(self) -> Floats:
        """Where each object is in each snapshot.

        Returns
        -------
        ndarray of shape (frames, objects, dims), or (frames, dims) for a single object
            NaN where an object is absent. Categories are indices into `Trajectories.categories`.
        """
        return self._by_object(self._layout.positions)

    @property
    def features(self) -> dict[str, Floats]:
        """Each feature's values.

        Returns
        -------
        dict of str to ndarray
            Of shape (frames, objects), or (frames,) for a single object.
        """
        return {name: self._by_object(values) for name, values in self._layout.features.items()}

    def _by_object(self, values: Floats) -> Floats:
        objects, columns = np.unique(self._layout.objects.codes, return_inverse=True)
        dense = np.full((len(self), len(objects), *values.shape[1:]), np.nan)
        dense[self._layout.snapshot_of_rows(), columns] = values
        return dense[:, 0] if len(objects) == 1 else dense

    def __len__(self) -> int:
        return len(self._layout.times)

    def __repr__(self) -> str:
        objects = listing(self.objects)
        return f"<trajectory {str(self.id)!r}; {len(self):,} snapshots; objects {objects}>"
