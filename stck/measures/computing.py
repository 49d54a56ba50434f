"""From a kernel and trajectories to a matrix, or to each row's nearest columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import joblib
import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import clone

from stck.engine.backends import is_single_precision, open_backend
from stck.engine.scheduling import (
    Out,
    Progress,
    Remembered,
    RemoteSource,
    Selection,
    Side,
    Source,
    Workers,
    connected,
    is_cluster,
    open_matrix,
    runs_of,
    walk,
)
from stck.engine.simd import announcing_compilation
from stck.measures.base import Measure, Request
from stck.trajectories import Trajectories, as_trajectories
from stck.trajectories.schema import Schema
from stck.trajectories.snapshots import Snapshots

PART_ENTRIES, PART_POSITIONS = 2**25, 2**22
_TRAINING_SETS: WeakKeyDictionary[Schema, tuple[Snapshots, dict[str, Remembered]]] = (
    WeakKeyDictionary()
)


class Execution(NamedTuple):
    """The options that say how a result is computed, and not what it is."""

    n_jobs: int | None = None
    progress: Progress = "auto"
    backend: Any = "cpu"


def as_sets(X: Any, Y: Any) -> list[Trajectories]:
    """The rows and the columns, or one set for both."""
    return [as_trajectories(data) for data in ([X] if Y is None or Y is X else [X, Y])]


def in_parts(data: Trajectories, n_columns: int) -> Iterator[tuple[slice, Trajectories]]:
    """Runs of trajectories whose packing, and whose rows of a matrix, take little memory."""
    side = Side(max(PART_ENTRIES // n_columns, 1), PART_POSITIONS)
    for rows in runs_of(data.layout.n_rows, 0, len(data), side.trajectories, side):
        yield rows, data if rows.stop - rows.start == len(data) else data[rows]


def _training_set(
    kernel: Measure, training: Trajectories, request: Request
) -> tuple[Snapshots, Remembered]:
    """Kept from one query to the next, for as long as the fit lasts."""
    if (schema := kernel.schema_) not in _TRAINING_SETS:
        _TRAINING_SETS[schema] = kernel._conform(schema, training.layout), {}
    snapshots, by_settings = _TRAINING_SETS[schema]
    settings = repr((_parameters(kernel), request.backend.name))
    return snapshots, by_settings.setdefault(settings, Remembered(len(training)))


def conformed(
    kernel: Measure, sets: list[Trajectories], request: Request
) -> tuple[Measure, Snapshots, Remembered]:
    """The fitted kernel, and the rows followed by the columns."""
    snapshots, remembered, (*rows, columns) = None, Remembered(), sets
    if not kernel.__sklearn_is_fitted__():
        kernel = clone(kernel)
        snapshots = kernel._learn(columns)
    is_training = columns is kernel.trajectories_
    schema = kernel._schema_for([r.layout for r in rows], [] if is_training else [columns.layout])
    if schema is kernel.schema_ and snapshots is None and rows and is_training:
        snapshots, remembered = _training_set(kernel, columns, request)
    elif schema is not kernel.schema_ or snapshots is None:
        snapshots = kernel._conform(schema, columns.layout)
    if rows:
        snapshots = kernel._conform(schema, rows[0].layout).followed_by(snapshots)
    return kernel, snapshots, remembered


def _parameters(kernel: Measure) -> dict[str, str]:
    return {
        name: type(value).__qualname__ if hasattr(value, "get_params") else repr(value)
        for name, value in kernel.get_params().items()
    }


@contextmanager
def open_source(
    kernel: Measure, sets: list[Trajectories], as_distance: bool, execution: Execution
) -> Iterator[Source]:
    is_remote, workers = is_cluster(execution.backend), Workers(execution.n_jobs)
    request = Request(
        as_distance, len(sets[0]), open_backend("cpu" if is_remote else execution.backend)
    )
    with announcing_compilation(execution.progress is not False):
        kernel, snapshots, remembered = conformed(kernel, sets, request)
        if is_remote:
            bare = copy(kernel)
            del bare.trajectories_  # workers need only the snapshots
            with connected(execution.backend) as client:
                yield RemoteSource(partial(bare._pack, snapshots.bare(), request), workers, client)
        else:
            source = Source(kernel._pack(snapshots, request), workers, remembered)
            del snapshots
            yield source


def _digest(kernel: Measure, sets: list[Trajectories], *options: object) -> bytes:
    """Of all that decides the values. What a fit finds follows from its data and parameters."""
    parameters = _parameters(kernel)
    training = kernel.trajectories_ if kernel.__sklearn_is_fitted__() else sets[-1]
    data = [part.layout.digest() for part in sets]
    if training is None:
        data.append(joblib.hash(kernel).encode())
    else:
        data.append(data[-1] if training is sets[-1] else training.layout.digest())
    # Format 1 of unfinished matrices knows no units, so they count only where they differ.
    if len({part.layout.units.length for part in [*sets, training or sets[0]]} - {None}) > 1:
        options += tuple(part.layout.units for part in sets)
    return sha256(repr((type(kernel).__qualname__, parameters, data, options)).encode()).digest()


def compute_matrix(
    kernel: Measure,
    X: Any,
    Y: Any = None,
    execution: Execution = Execution(),
    *,
    as_distance: bool = False,
    out: Out = None,
    dtype: DTypeLike = "float64",
) -> np.ndarray:
    sets = as_sets(X, Y)
    digest = partial(_digest, kernel, sets, as_distance, is_single_precision(execution.backend))
    with (
        open_matrix(out, (len(sets[0]), len(sets[-1])), dtype, digest) as sink,
        open_source(kernel, sets, as_distance, execution) as source,
    ):
        walk(source, sink, execution.progress)
    return sink.result()


def scan(kernel: Measure, X: Any, Y: Any, sink: Selection, execution: Execution) -> None:
    """Offer the distance from each of X to each of Y; or if that is None, to each of X."""
    with open_source(kernel, as_sets(X, Y), True, execution) as source:
        walk(source, sink, execution.progress)
