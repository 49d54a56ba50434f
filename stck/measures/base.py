"""What every kernel and distance on trajectories shares: fitting, and packing for the engine."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone

from stck.arrays import Floats
from stck.engine.backends import Backend
from stck.engine.scheduling import Values
from stck.errors import StckError, is_auto
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories
from stck.trajectories.layout import Layout
from stck.trajectories.schema import Sampling, Schema, fit_schema
from stck.trajectories.snapshots import Snapshots


class Estimator(BaseEstimator):
    """An estimator whose parameters may be None to mean a default estimator."""

    # What a saved file holds of a fit. To change these, see `persistence/migrations.py`.
    _stored: ClassVar[tuple[str, ...]] = ()

    def _restore(self) -> None:
        """Derive from the stored attributes whatever else a fit keeps."""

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
        """Set parameters as in scikit-learn.

        Parameters
        ----------
        **parameters : dict
            The new values. A name such as ``metric__tempo`` also reaches a part left at None.

        Returns
        -------
        self
            The estimator.
        """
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

    name: ClassVar[str]  # on the command line
    _stored: ClassVar[tuple[str, ...]] = ("schema_", "trajectories_")
    sampling: Sampling = "frames"
    # None in a learner that was saved without its training set.
    trajectories_: Trajectories | None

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

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Freeze the schema and every "auto" value, and keep the trajectories to compare with.

        Parameters
        ----------
        X : trajectory-like
            The training set.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted measure.
        """
        self._learn(as_trajectories(X))
        return self

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters as in scikit-learn, and fit again if the measure was fitted.

        Parameters
        ----------
        **parameters : dict
            The new values. A name such as ``spatial__sigma`` reaches into a part.

        Returns
        -------
        self
            The measure.
        """
        super().set_params(**parameters)
        # A learner takes a fitted measure as it is, so a stale fit would hide the new values.
        if parameters and (training := self.__dict__.pop("trajectories_", None)) is not None:
            self._learn(training)
        return self

    def _for_routes(self) -> Self:
        """The form that learners and commands use, in which the sampling rate does not matter."""
        return self

    def _sampled_by_distance(self) -> Self:
        """A copy that resamples along the path, unless the user has chosen or a fit has."""
        is_open = is_auto(self.sampling) and not self.__sklearn_is_fitted__()
        return clone(self).set_params(sampling="distance") if is_open else self

    @property
    def _skips_jumps(self) -> bool:
        """Whether a wild fix has no effect on the values, once it is fitted."""
        return self.schema_.sampling == "distance"

    @property
    def _packs_apart(self) -> bool:
        """Whether any two sets pack into convolutions with the same terms, once it is fitted."""
        return False

    def _keys(self, snapshots: Snapshots) -> list[Floats]:
        """Arrays with a row for each trajectory, whose distances are lower bounds of this one."""
        return []

    def _fit_schema(self, layout: Layout) -> tuple[Schema, Snapshots]:
        return fit_schema(layout, self.sampling)

    def _conform(self, schema: Schema, layout: Layout) -> Snapshots:
        return schema.conform(layout)

    def _schema_for(self, rows: list[Layout], columns: list[Layout]) -> Schema:
        """The schema for a matrix of new trajectories.

        Rows that lie off the map score about 0 with any columns on it, so they change nothing.
        """
        return self.schema_.reaching(columns)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trajectories_")

    def _learn(self, trajectories: Trajectories) -> Snapshots:
        # Set last, so that a fit that fails leaves no half-fitted kernel.
        self.__dict__.pop("trajectories_", None)
        self.schema_, snapshots = self._fit_schema(trajectories.layout)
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
