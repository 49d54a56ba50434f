"""What every clusterer shares: numbering the clusters, and finding the nearest one."""

from typing import ClassVar

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.errors import StckError
from stck.learners.base import Learner, Model
from stck.trajectories import TrajectoriesLike


def too_few_shapes(goal: str, n_trajectories: int, n_distinct: int) -> StckError:
    return StckError(
        f"Cannot {goal}: the {n_trajectories} trajectories have only {n_distinct} distinct "
        f"shapes; ask for at most {n_distinct} clusters."
    )


class Clusterer(ClusterMixin, Model):
    _stored: ClassVar[tuple[str, ...]] = (
        *Model._stored,
        "labels_",
        "medoid_indices_",
        "n_clusters_",
    )
    labels_: Ints
    medoid_indices_: Ints

    def _needed(self) -> Ints | None:
        return self.medoid_indices_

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
    # A track with one wild fix is far from all others, and would take a cluster for itself.
    _skips_jumps = True

    def _nearest(self, X: TrajectoriesLike) -> tuple[Ints, Floats]:
        """For each of `X`, the nearest of the trajectories that it needs, and the distance."""
        check_is_fitted(self)
        found = self._set.only(self._needed()).neighbours_of(self._training.read(X), 1)
        return found.indices[:, 0], found.distances[:, 0]
