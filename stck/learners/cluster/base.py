"""What every clusterer shares: numbering the clusters, and finding the nearest one."""

from typing import Any

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.errors import StckError
from stck.learners.base import Data, Learner


def too_few_shapes(goal: str, n_trajectories: int, n_distinct: int) -> StckError:
    return StckError(
        f"Cannot {goal}: the {n_trajectories} trajectories have only {n_distinct} distinct "
        f"shapes; ask for at most {n_distinct} clusters."
    )


class Clusterer(ClusterMixin):
    labels_: Ints
    medoid_indices_: Ints
    trajectories_: Any

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def _keep(self, labels: Ints, medoids: Ints) -> Ints:
        """Number the clusters from the largest down, and return their old numbers in that order."""
        _, first_members, sizes = np.unique(
            labels[labels >= 0], return_index=True, return_counts=True
        )
        order = np.lexsort((first_members, -sizes))
        self.n_clusters_ = len(medoids)
        self.medoid_indices_ = medoids[order]
        self.labels_ = np.append(np.argsort(order), -1)[labels]
        return order


class MatrixClusterer(Clusterer, Learner):
    def _read(self, X: Any) -> Data:
        self.__dict__.pop("labels_", None)
        return self._as_input(X)

    def _nearest(self, X: Any, medoids_only: bool) -> tuple[Ints, Floats]:
        """For each of `X`, the nearest medoid or training trajectory, and the distance to it."""
        check_is_fitted(self)
        data = self._as_input(X, len(self.labels_))
        found = self._neighbours_of(data, 1, self.medoid_indices_ if medoids_only else None)
        return found.indices[:, 0], found.distances[:, 0]
