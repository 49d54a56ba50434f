"""A learner's training set, as trajectories or as a precomputed matrix, and distances to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Nearest, Neighbours, Within
from stck.engine.simd import announcing_compilation
from stck.errors import NO_TRAINING_SET, StckError
from stck.learners.matrix import (
    NOISE,
    as_distances,
    as_matrix,
    kernel_distances,
    nearest_in,
    row_blocks,
)
from stck.measures.base import Measure, fitted
from stck.measures.computing import Execution, compute_matrix, in_parts
from stck.measures.indexing import Index, Select, build_index, search
from stck.memory import require_memory
from stck.trajectories import Trajectories, as_trajectories
from stck.trajectories.geography import flat_map_for, in_metres
from stck.trajectories.jumps import find_jumps
from stck.trajectories.layout import Layout

Data = np.ndarray | Trajectories


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet(ABC):
    """Its methods take `data` as its own `read` returns it."""

    size: int = 0  # of the whole set; 0 until it is fitted
    indices: Ints | None = None  # the members that new input is compared with; None for all
    execution: Execution = field(default=Execution(), metadata={"stored": False})

    @property
    def whole(self) -> Trajectories | None:
        """The trajectories, if all are at hand."""
        return None

    @abstractmethod
    def read(self, X: Any) -> Any:
        """Check the training data; or once it is fitted, new input."""

    @abstractmethod
    def fit(self, data: Any, measure_for: Callable[[Trajectories], Measure]) -> Self: ...

    def only(self, indices: Ints | None) -> Self:
        """Some members, which neighbours are then numbered among; None for all."""
        return self if indices is None else replace(self, indices=indices)

    def exceeds(self, data: Any, limit: float) -> bool:
        """Whether a matrix of the data would be too large. A caller's is there already."""
        return False

    @abstractmethod
    def require_room(self, data: Any, n_copies: int, user: str, remedy: str) -> None:
        """For the distances among the data, and a solver's copies of them."""

    def require_normalised(self, data: Any) -> None:
        """New input's distances must be exact, and not only in the right order."""
        return

    def layout_of(self, data: Any) -> Layout | None:
        return None

    def subset(self, data: Any, indices: Ints) -> Any:
        """Some of the training data, as training data."""
        return data[np.ix_(indices, indices)]

    def parts(self, data: Any, n_columns: int) -> Iterator[Any]:
        """Runs of input for which that many numbers each take little memory."""
        return (data[rows] for rows in row_blocks(*data.shape))

    @abstractmethod
    def own_distances(self, data: Any) -> np.ndarray:
        """Among training data. Only a caller's own matrix of distances is not ours to overwrite."""

    def own_neighbours(self, data: Any, count: int) -> Neighbours:
        """Among training data, each one's nearest others."""
        return nearest_in(self.own_distances(data), count, skips_itself=True)

    @abstractmethod
    def _distances(self, part: Any) -> np.ndarray: ...

    def _nearest(self, part: Any, count: int) -> Neighbours:
        return nearest_in(self._distances(part), count)

    def indexed(self) -> Self:
        """Ready for many searches."""
        return self

    def within(self, data: Any, radius: float, is_own: bool) -> tuple[np.ndarray, np.ndarray]:
        """The distances and indices of the members near new input, or near each other one."""
        found = Within(data.shape, is_own, radius)
        for rows in row_blocks(*data.shape):
            found.write(rows, slice(0, None), self._distances(data[rows]))
        return found.result()

    def distance_blocks(self, data: Any) -> Iterator[np.ndarray]:
        """A few rows at a time, the distances from new input to the members."""
        n_members = self.size if self.indices is None else len(self.indices)
        return map(self._distances, self.parts(data, n_members))

    def neighbours_of(self, data: Any, count: int) -> Neighbours:
        found = [self._nearest(part, count) for part in self.parts(data, count)]
        distances, indices, largest = zip(*found, strict=True)
        return Neighbours(np.vstack(distances), np.vstack(indices), max(largest))


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks(TrainingSet):
    measure: Any = None  # fitted; None for a learner that has no use for distances
    members: Any = None  # the trajectories at `indices`
    digest: bytes | None = None  # of the whole set, once a file has left out a part of it
    skips_jumps: bool = False
    index: Index | None = None  # of the members

    @property
    def whole(self) -> Trajectories | None:
        return self.members if self.indices is None else None

    def read(self, X: Any) -> Trajectories:
        return as_trajectories(X)

    def fit(self, data: Trajectories, measure_for: Callable[[Trajectories], Measure]) -> Self:
        with announcing_compilation(self.execution.progress is not False):
            measure = fitted(measure_for(data), data)
        return replace(self, size=len(data), measure=measure, members=data)

    def only(self, indices: Ints | None) -> Self:
        if indices is None:
            return self
        places = indices
        if self.indices is not None:
            places = pd.Index(self.indices).get_indexer(pd.Index(indices))
        if (places < 0).any():
            raise StckError(f"The model {NO_TRAINING_SET}")
        return replace(self, indices=indices, members=self.members[places], index=None)

    def is_training_set(self, data: Trajectories) -> bool:
        if data is self.whole or len(data) != self.size:
            return data is self.whole
        return data.layout.digest() == (self.digest or self.members.layout.digest())

    def exceeds(self, data: Trajectories, limit: float) -> bool:
        return len(data) > limit

    def require_room(self, data: Trajectories, n_copies: int, user: str, remedy: str) -> None:
        _require_matrices(n_copies + 1, data, user, remedy)

    def layout_of(self, data: Trajectories) -> Layout:
        return data.layout

    def subset(self, data: Trajectories, indices: Ints) -> Trajectories:
        return data[indices]

    def parts(self, data: Trajectories, n_columns: int) -> Iterator[Trajectories]:
        return (part for _, part in in_parts(data, n_columns))

    def compared(self, data: Trajectories) -> Trajectories:
        """The trajectories as they are measured."""
        layout = data.layout
        if self.skips_jumps and layout.is_single and not self.measure._skips_jumps:
            is_jump = find_jumps(in_metres(layout, flat_map_for(layout)))
            return Trajectories(layout.where(~is_jump)) if is_jump.any() else data
        return data

    def own_distances(self, data: Trajectories) -> np.ndarray:
        return compute_matrix(
            self.measure, self.compared(data), None, self.execution, as_distance=True
        )

    def own_neighbours(self, data: Trajectories, count: int) -> Neighbours:
        return self._search(None, data, partial(Nearest, count=count))

    def indexed(self) -> Self:
        members = self.compared(self.members)
        with announcing_compilation(self.execution.progress is not False):
            return replace(self, index=build_index(self.measure, members, self.execution))

    def within(
        self, data: Trajectories, radius: float, is_own: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._search(None if is_own else data, self.members, partial(Within, radius=radius))

    def _distances(self, part: Trajectories) -> np.ndarray:
        rows, columns = self.compared(part), self.compared(self.members)
        return compute_matrix(self.measure, rows, columns, self.execution, as_distance=True)

    def _nearest(self, part: Trajectories, count: int) -> Neighbours:
        return self._search(part, self.members, partial(Nearest, count=count))

    def _search(self, queries: Trajectories | None, members: Trajectories, select: Select) -> Any:
        rows = None if queries is None else self.compared(queries)
        index = self.index if members is self.members else None
        return search(self.measure, rows, self.compared(members), select, self.execution, index)


@dataclass(frozen=True, eq=False, kw_only=True)
class DistanceMatrix(TrainingSet):
    def read(self, X: Any) -> np.ndarray:
        return as_distances(X, self.size or None)

    def fit(self, data: np.ndarray, measure_for: object) -> Self:
        return replace(self, size=len(data))

    def require_room(self, data: np.ndarray, n_copies: int, user: str, remedy: str) -> None:
        # A caller's float32 matrix is widened for the solvers that copy it.
        _require_matrices(n_copies + bool(n_copies and data.dtype != np.float64), data, user)

    def own_distances(self, data: np.ndarray) -> np.ndarray:
        return data

    def _distances(self, part: np.ndarray) -> np.ndarray:
        return part if self.indices is None else part[:, self.indices]


@dataclass(frozen=True, eq=False, kw_only=True)
class GramMatrix(TrainingSet):
    norms: Floats = field(default_factory=lambda: np.empty(0))  # each member's k(c, c)

    def read(self, X: Any) -> np.ndarray:
        return as_matrix(X, self.size or None)

    def fit(self, data: np.ndarray, measure_for: object) -> Self:
        return replace(self, size=len(data), norms=data.diagonal().astype(float))

    def require_room(self, data: np.ndarray, n_copies: int, user: str, remedy: str) -> None:
        _require_matrices(n_copies + 1, data, user)

    def require_normalised(self, data: np.ndarray) -> None:
        if abs(data.diagonal() - 1).max() > NOISE:
            raise StckError(
                "A precomputed kernel must be a normalised Gram matrix, with ones on its diagonal."
            )

    def own_distances(self, data: np.ndarray) -> np.ndarray:
        _require_matrices(1, data, "Turning a kernel into distances")
        return kernel_distances(data, self.norms, is_square=True)

    def _distances(self, part: np.ndarray) -> np.ndarray:
        columns = slice(None) if self.indices is None else self.indices
        return kernel_distances(part[:, columns], self.norms[columns])


def _require_matrices(
    count: int, data: Data, user: str, remedy: str = "fit on fewer, and predict the rest"
) -> None:
    require_memory(8 * count * len(data) ** 2, f"{user} on {len(data):,} trajectories", remedy)
