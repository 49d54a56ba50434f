"""What every kernel and distance on trajectories shares: fitting, and packing for the engine."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone

from stck.arrays import Floats
from stck.engine.backends import Backend
from stck.engine.scheduling import Values
from stck.errors import StckError
from stck.trajectories import Trajectories, as_trajectories
from stck.trajectories.schema import fit_schema
from stck.trajectories.snapshots import Snapshots


class Estimator(BaseEstimator):
    """An estimator whose parameters may be None to mean a default estimator."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.two_d_array, inputs.three_d_array, inputs.allow_nan = False, True, True
        return tags

    def _defaults(self) -> dict[str, BaseEstimator]:
        return {}

    def _or_default(self, name: str) -> Any:
        value = getattr(self, name)
        return self._defaults()[name] if value is None else value

    def set_params(self, **parameters: Any) -> Self:
        """As in scikit-learn; a nested parameter also reaches a part that was left at None."""
        for name, default in self._defaults().items():
            is_nested = any(key.startswith(f"{name}__") for key in parameters)
            if is_nested and parameters.get(name, getattr(self, name)) is None:
                parameters[name] = default
        super().set_params(**parameters)
        return self


class Request(NamedTuple):
    """The matrix that trajectories are packed for."""

    as_distance: bool
    n_rows: int  # if fewer than the packed trajectories, the rest are the columns
    backend: Backend


class Measure(Estimator, ABC):
    """A way to compare two trajectories, which freezes its widths at fit."""

    sampling = "frames"

    @property
    @abstractmethod
    def positive_semidefinite(self) -> bool:
        """Whether every Gram matrix is positive semi-definite."""

    @property
    @abstractmethod
    def shift_invariant(self) -> bool:
        """Whether moving all trajectories by one vector leaves the values unchanged."""

    @abstractmethod
    def _fit(self, snapshots: Snapshots) -> None:
        """Check the parameters and freeze the "auto" ones."""

    @abstractmethod
    def _pack(self, snapshots: Snapshots, request: Request) -> Values:
        """Compute the per-snapshot fields, once for the whole matrix."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Freeze the schema and every "auto" value, and keep `X` to compare with."""
        self._learn(as_trajectories(X))
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trajectories_")

    def _learn(self, trajectories: Trajectories) -> Snapshots:
        # Set last, so that a fit that fails leaves no half-fitted kernel.
        self.__dict__.pop("trajectories_", None)
        self.schema_, snapshots = fit_schema(trajectories.layout, self.sampling)
        self._fit(snapshots)
        self.trajectories_ = trajectories
        return snapshots


SomeMeasure = TypeVar("SomeMeasure", bound=Measure)


def require_coordinates(user: object, snapshots: Snapshots) -> Floats:
    """The positions, which must not be categories."""
    if snapshots.layout.categories is not None:
        raise StckError(
            f"{user!r} needs coordinates, but these positions are categories; "
            "use STCK or DTW with the spatial kernel Counts, Multinomial, "
            "or ObjectWise with the elementary kernel 'dirac'."
        )
    return snapshots.layout.positions


def require_single_objects(measure: Measure, snapshots: Snapshots) -> Floats:
    """The coordinates, of which each snapshot must have only one row."""
    layout = snapshots.layout
    if len(layout.positions) > len(layout.times):
        crowded = np.searchsorted(layout.offsets, np.diff(layout.row_offsets).argmax(), "right") - 1
        raise StckError(
            f"{measure!r} takes one object per track, but {str(layout.ids[crowded])!r} has "
            "several; use STCK, or DTW with a spatial kernel."
        )
    return require_coordinates(measure, snapshots)


def fitted(kernel: SomeMeasure, trajectories: Trajectories) -> SomeMeasure:
    """A copy of the kernel, which is fitted on `trajectories` unless it was fitted before."""
    return copy(kernel) if kernel.__sklearn_is_fitted__() else clone(kernel).fit(trajectories)
