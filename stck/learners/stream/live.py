"""`Stream`: the online update of Knauf, Memmert and Brefeld."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stck.arrays import Floats
from stck.engine.convolution import HEADROOM, Convolution, KeptTerms, NodeWeights, spatial_values
from stck.engine.scheduling import Workers
from stck.engine.simd import announcing_compilation, pack
from stck.errors import StckError
from stck.learners.stream.fields import LiveFields
from stck.learners.stream.frames import FrameReader, read_time, seconds_between
from stck.measures.base import fitted
from stck.measures.kernels.stck import STCK
from stck.measures.matrices import as_measure
from stck.measures.spatial import ObjectWise
from stck.measures.values import FAILED
from stck.trajectories import TrajectoriesLike, as_trajectories
from stck.trajectories.geography import project
from stck.trajectories.units import length_factor

# With more nodes than this, keeping the terms themselves is cheaper for most plays.
MAX_NODES = 160


class Stream:
    """The kernel between a live trajectory and each reference, updated after every frame.

    No pair of snapshots is compared twice [1]_. With a Gaussian temporal kernel, the cost of a
    frame hardly grows as the trajectory does. ``len(stream)`` is the number of frames so far.

    Parameters
    ----------
    kernel : STCK or None
        A kernel without `passes` or resampling. None means ``stck.STCK()``. If it is not fitted, a
        copy is fitted on the references. Values are exact, whatever its `tol`.
    reference : trajectory-like
        The trajectories to compare with.
    groups : sequence, default=None
        The group of each row of a frame; for `stck.spatial.ObjectWise`, its object. None takes them
        from the references, if all of those order their objects alike.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.

    See Also
    --------
    stck.gram : The same values for finished trajectories.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.7.

    Examples
    --------
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=8, random_state=0)
    >>> stream = stck.Stream(stck.STCK(), plays)
    >>> for t, positions in zip(plays[5].times, plays[5].positions):
    ...     similarities = stream.append(t, positions)
    >>> int(similarities.argmax()), len(stream) == len(plays[5])
    (5, True)
    """

    def __init__(
        self,
        kernel: STCK | None,
        reference: TrajectoriesLike,
        groups: Sequence[object] | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        if not isinstance(measure := as_measure("kernel", kernel), STCK) or measure.passes:
            raise StckError(f"Stream needs an STCK without passes, not {kernel!r}.")
        self.reference, self._workers = as_trajectories(reference), Workers(n_jobs)
        with announcing_compilation(True):
            self.kernel = fitted(measure, self.reference)
            if self.kernel.schema_.sampling != "frames":
                raise StckError(
                    "A stream cannot be resampled before it has ended; use STCK(sampling='frames')."
                )
            spatial = self.kernel.spatial_
            snapshots = self.kernel.schema_.conform(self.reference.layout)
            layout, labels = snapshots.layout, snapshots.layout.groups
            if isinstance(spatial, ObjectWise):
                spatial.check_training_set(snapshots)
                order = dict.fromkeys([*layout.objects.in_use(), *spatial.objects_])
                labels = layout.objects.among(tuple(order))
            self._reader = FrameReader(layout, labels, groups, self.reference.dims)
            self._scale = length_factor(self.reference.layout.units.length, layout.units.length)
            self._fields = LiveFields(spatial, snapshots, labels)
            self._clock = snapshots.clock.times, np.array(layout.offsets)
            temporal, times = self.kernel.temporal_.describe(snapshots.clock.times)
            exact = Convolution(self._fields.references, temporal, pack([times]), self._clock[1])
            self._values = self.kernel._values(exact, self._fields.n_groups, snapshots, False)
            if self.kernel.normalize:
                self._values.prepare(exact.diagonal(self._workers, len(self.reference)))
        self.reset()

    def reset(self) -> None:
        """Forget the frames, to begin another trajectory."""
        temporal = self.kernel.temporal_
        arguments = (*self._clock, temporal.describe, self._workers)
        n_nodes = temporal.n_nodes(HEADROOM)
        self._table = (
            KeptTerms(*arguments)
            if n_nodes is None or n_nodes > MAX_NODES
            else NodeWeights(*arguments, n_nodes)
        )
        self._fields.frames.clear()
        self._first, self._elapsed = None, np.empty(0)

    def __len__(self) -> int:
        return len(self._elapsed)

    def append(self, t: Any, positions: Any) -> Floats:
        """Add a frame, and compare the trajectory so far with each reference.

        A frame that is refused leaves the stream as it was.

        Parameters
        ----------
        t : float or datetime
            The frame's time, which must be later than the last one.
        positions : array-like or dict
            An array of shape (dims,) or (n_objects, dims), or a dict of such arrays by group. NaN
            marks an absent object. A frame in which all are absent adds nothing.

        Returns
        -------
        ndarray of shape (len(reference),)
            The kernel's value with each reference.
        """
        time, frame = read_time(t), self._reader.read(positions)
        frame = frame._replace(
            positions=project(frame.positions, self.reference.crs, self.kernel.schema_.crs)
            * self._scale
        )
        elapsed = seconds_between(self._first, time) if len(self) else 0.0
        if len(self) and elapsed <= self._elapsed[-1]:
            raise StckError(f"t must be later than the last frame's, which {t!r} is not.")
        if len(frame.codes):
            fields, row, workers = self._fields, len(self), self._workers
            fields.describe(frame, self._reader.categories)
            to_others = spatial_values(
                fields.live, row, fields.references, len(self._clock[0]), workers
            )
            to_itself = spatial_values(fields.live, row, fields.live, row + 1, workers)
            if not np.isfinite(to_others.sum() + to_itself.sum()):
                raise StckError(f"The kernel is not finite for this frame: its formula {FAILED}.")
            to_itself[:-1] *= 2  # each earlier frame is met both ways round
            self._table.add(times := np.append(self._elapsed, elapsed), to_others, to_itself)
            self._first, self._elapsed = self._first if row else time, times
            fields.frames.append(frame)
        elif not len(self):
            raise StckError("The first frame has no position; begin with one that has.")
        return self._values.of_another("live", len(self), *self._table.sums(self._elapsed))
