"""The two kinds of measure, as scikit-learn transformers."""

from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from stck.measures.base import Measure
from stck.measures.computing import compute_matrix


class _Transformer(TransformerMixin, Measure):
    def transform(self, X: Any) -> np.ndarray:
        """The (len(X), training trajectories) matrix."""
        check_is_fitted(self)
        return compute_matrix(self, X, self.trajectories_)

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """The training set's own matrix."""
        return self.fit(X).transform(self.trajectories_)


class Kernel(_Transformer):
    """A similarity. It has a distance of its own, too."""


class Distance(_Transformer):
    """A measure that is 0 for equal trajectories, and is no kernel."""

    positive_semidefinite, shift_invariant = False, True
