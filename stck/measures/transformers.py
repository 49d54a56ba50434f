"""The two kinds of measure, as scikit-learn transformers."""

from abc import abstractmethod

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from stck.errors import NO_TRAINING_SET, StckError
from stck.measures.base import Measure
from stck.measures.computing import compute_matrix
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories
from stck.trajectories.layout import Layout
from stck.trajectories.schema import Schema


class _Wrapped(TransformerMixin):
    """scikit-learn wraps these methods, to give the kind of output that was set."""

    @abstractmethod
    def _transform(self, X: Trajectories) -> np.ndarray: ...

    @abstractmethod
    def _fit_transform(self, X: Trajectories) -> np.ndarray: ...

    def transform(self, X: Trajectories) -> np.ndarray:
        return self._transform(X)

    def fit_transform(self, X: Trajectories) -> np.ndarray:
        return self._fit_transform(X)


class Transformer(_Wrapped, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Packs its input first, or scikit-learn would label the output with a long table's index."""

    def transform(self, X: TrajectoriesLike) -> np.ndarray:
        """Compute one row for each trajectory.

        Parameters
        ----------
        X : trajectory-like
            The trajectories.

        Returns
        -------
        ndarray of shape (len(X), n_columns)
            A measure's value with each training trajectory, or an embedding's features.
        """
        check_is_fitted(self)
        return super().transform(as_trajectories(X))

    def fit_transform(self, X: TrajectoriesLike, y: object = None) -> np.ndarray:
        """Fit, and compute the training set's own rows.

        Parameters
        ----------
        X : trajectory-like
            The training set.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (len(X), n_columns)
            The same as ``fit(X).transform(X)``, in less time.
        """
        return super().fit_transform(as_trajectories(X))


class _MeasureTransformer(Transformer, Measure):
    def _training_set(self) -> Trajectories:
        if self.trajectories_ is None:
            raise StckError(f"This {type(self).__name__} {NO_TRAINING_SET}")
        return self.trajectories_

    def _transform(self, X: Trajectories) -> np.ndarray:
        return compute_matrix(self, X, self._training_set())

    def _fit_transform(self, X: Trajectories) -> np.ndarray:
        return self.fit(X)._transform(X)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            The ids of the training trajectories.
        """
        check_is_fitted(self)
        return self._training_set().ids.astype(str).astype(object)


class Kernel(_MeasureTransformer):
    """A similarity. It has a distance of its own, too."""


class Distance(_MeasureTransformer):
    """A measure that is 0 for equal trajectories, and is no kernel."""

    positive_semidefinite, shift_invariant = False, True

    def _schema_for(self, rows: list[Layout], columns: list[Layout]) -> Schema:
        return self.schema_.reaching(rows + columns)
