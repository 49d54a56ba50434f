"""What the convolution kernels share: a sum over pairs of snapshots, and its parts."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from stck.engine.backends import open_backend
from stck.engine.convolution import Convolution
from stck.engine.scheduling import Tile, Workers
from stck.engine.simd import Term, pack
from stck.errors import StckError
from stck.measures.base import Request, fitted
from stck.measures.computing import compute_matrix, conformed
from stck.measures.temporal import TemporalKernel
from stck.measures.transformers import Kernel
from stck.trajectories import Trajectories, TrajectoriesLike, Trajectory, as_trajectories, concat
from stck.trajectories.snapshots import Snapshots


def as_one(name: str, given: Any) -> Trajectories:
    is_array = isinstance(given, np.ndarray | list) and not any(
        isinstance(x, Trajectory) for x in given
    )
    if len(tracks := as_trajectories([given] if is_array else given)) != 1:
        raise StckError(f"{name} must be one trajectory, not {len(tracks):,}; choose it by index.")
    return tracks


class ConvolutionKernel(Kernel):
    """A mean, over the pairs of two trajectories' snapshots, of terms for each group."""

    temporal_: TemporalKernel

    @abstractmethod
    def _terms_by_group(self, snapshots: Snapshots) -> Iterator[tuple[str, list[Term]]]: ...

    def explain(self, a: TrajectoriesLike, b: TrajectoriesLike) -> pd.DataFrame:
        """Say which groups and moments make two trajectories alike.

        Parameters
        ----------
        a, b : Trajectory or ndarray
            The two trajectories. If the kernel is not fitted, a copy is fitted on them.

        Returns
        -------
        pandas.DataFrame
            One row for each ``group`` and each ``moment`` of `a`, which runs from 0 at its start to
            1 at its end. ``share`` is that row's part of the exact similarity, so the shares add up
            to 1. ``attrs["similarity"]`` is the kernel's value.
        """
        sets = [as_one("a", a), as_one("b", b)]
        kernel = self if self.__sklearn_is_fitted__() else fitted(self, concat(sets))
        _, snapshots, _ = conformed(kernel, sets, Request(False, 1, open_backend("cpu")))
        n, times = int(snapshots.layout.offsets[1]), snapshots.clock.times
        temporal, time_fields = kernel.temporal_.describe(times)
        # Each snapshot of the first becomes a trajectory of its own.
        offsets, tile = np.append(np.arange(n + 1), len(times)), Tile(slice(0, n), slice(n, n + 1))
        sums = {
            group: Convolution(terms, temporal, pack([time_fields]), offsets).fill(
                tile, Workers(None)
            )[:, 0]
            for group, terms in kernel._terms_by_group(snapshots)
        }
        by_moment = pd.DataFrame(sums).groupby(times[:n]).sum().rename_axis("moment")
        table = by_moment.reset_index().melt("moment", var_name="group", value_name="share")
        table["share"] /= table["share"].sum() or 1
        table = table[["group", "moment", "share"]]
        table.attrs["similarity"] = compute_matrix(kernel, sets[0], sets[1]).item()
        return table
