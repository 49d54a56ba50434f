"""What all spatial kernels share: the mean over groups, and the rule for empty ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from stck.arrays import Floats
from stck.engine.simd import Formula, Term, pack
from stck.errors import StckError, listing
from stck.measures.custom import custom_formula
from stck.measures.spatial.elementary import dot
from stck.trajectories.snapshots import Members, Snapshots


class Description(NamedTuple):
    """One group's term is weights[i] * weights[j] * formula(fields[:, i], fields[:, j])."""

    formula: Formula
    fields: Floats  # (fields, snapshots in which the group is present)
    weights: Floats | float = 1.0


class SpatialKernel(BaseEstimator):
    """The base class for a spatial kernel of your own.

    Define `features`, and the static method ``similarity(a, b, *parameters)``. That gets one
    group's features in two snapshots, as tuples. It must be symmetric, and is compiled by Numba.

    stck takes the mean over the groups. A group that is empty in both snapshots scores 1, and one
    that is empty in just one scores 0.

    See Also
    --------
    stck.temporal.TemporalKernel : The base class for the other part of `stck.STCK`.
    stck.spatial.Distribution : The default spatial kernel.

    Examples
    --------
    >>> import numpy as np
    >>> import stck
    >>> class Width(stck.spatial.SpatialKernel):
    ...     positive_semidefinite = shift_invariant = True
    ...
    ...     def features(self, positions):
    ...         return np.ptp(positions[:, :, 0], axis=1)
    ...
    ...     @staticmethod
    ...     def similarity(a, b):
    ...         return 1 / (1 + (a[0] - b[0]) ** 2)
    >>> plays, _ = stck.datasets.make_linear(n=4, random_state=0)
    >>> stck.gram(plays, kernel=stck.STCK(Width())).shape
    (4, 4)
    """

    similarity: Callable[..., float] | None = None
    # Whether a snapshot's fields are the same whichever positions are described beside it.
    describes_alone = True
    _stored: ClassVar[tuple[str, ...]] = ()  # as for an `Estimator`

    @property
    def positive_semidefinite(self) -> bool:
        """Whether every Gram matrix is positive semi-definite; False unless a subclass says so."""
        return False

    @property
    def shift_invariant(self) -> bool:
        """Whether moving all positions by one vector leaves the values unchanged."""
        return False

    def features(self, positions: Floats) -> Floats:
        """Describe one group in each snapshot by a row of numbers.

        Only a kernel of your own defines this. It is called once for each group and each size that
        the group takes.

        Parameters
        ----------
        positions : ndarray of shape (n_snapshots, n_members, dims)
            The positions of the group's members. They hold no NaN.

        Returns
        -------
        ndarray of shape (n_snapshots, n_features)
            The rows that `similarity` compares. Their length must be the same at every call.
        """
        raise StckError(f"{type(self).__name__} must define features(self, positions).")

    def parameters(self) -> tuple[float, ...]:
        """Give the numbers that `similarity` gets as further arguments.

        Changing them needs no new compilation.

        Returns
        -------
        tuple of float
            The numbers. There are none unless a subclass defines this method.
        """
        return ()

    def fit(self, snapshots: Snapshots) -> Self:
        """Check the parameters and freeze the "auto" ones.

        :meta private:
        """
        return self

    def split(self, snapshots: Snapshots) -> Iterable[Members]:
        """The groups to average over.

        :meta private:
        """
        return snapshots.groups

    def check_training_set(self, snapshots: Snapshots) -> None:
        """Shared absence counts as similarity, which misleads when absence is the rule.

        :meta private:
        """
        layout = snapshots.layout
        names = layout.groups.names
        if len(names) < 3:
            return
        _, groups = layout.appearances(layout.groups)
        n_holding = np.bincount(groups, minlength=len(names))
        if np.mean(2 * n_holding < len(layout.ids)) > 0.5:
            raise StckError(
                f"Most of the groups {listing(names)} are missing from most trajectories, which "
                "would make them all look alike; name groups by role, "
                "such as 'attack' and 'defence'."
            )

    def describe(self, members: Members, snapshots: Snapshots) -> Description:
        """The formula and fields of one group.

        :meta private:
        """
        sizes = np.diff(members.offsets)
        features = np.empty((0, 0))
        for size in np.unique(sizes):
            (chosen,) = np.nonzero(sizes == size)
            positions = members.positions[members.offsets[chosen, None] + np.arange(size)]
            found = np.asarray(self.features(positions), dtype=np.float64)
            found = found[:, None] if found.ndim == 1 else found
            if features.size == 0 and found.ndim == 2:
                features = np.empty((len(sizes), found.shape[1]))
            if found.shape != (len(chosen), features.shape[1]) or found.size == 0:
                raise StckError(
                    f"{type(self).__name__}.features returned shape {found.shape} "
                    f"for positions of shape {positions.shape}; "
                    "it must return one row per snapshot, always equally long."
                )
            features[chosen] = found
        return Description(*custom_formula(self, features.T, unpack=False))

    def negligible_norms(self, snapshots: Snapshots) -> Floats | float:
        """The values of k(P, P) that rounding alone could give.

        :meta private:
        """
        return 0.0

    def terms(self, snapshots: Snapshots) -> tuple[list[Term], int]:
        """The terms whose sum, over the number returned with them, is this kernel.

        :meta private:
        """
        return self._terms_of(self.split(snapshots), snapshots)

    def _terms_by_group(self, snapshots: Snapshots) -> Iterator[tuple[str, list[Term]]]:
        for members in self.split(snapshots):
            yield members.name, self._terms_of([members], snapshots)[0]

    def _terms_of(self, groups: Iterable[Members], snapshots: Snapshots) -> tuple[list[Term], int]:
        alike: dict[tuple[Formula, int], list[tuple[Floats, Floats]]] = defaultdict(list)
        absences, n_groups = [], 0
        for members in groups:
            n_groups += 1
            is_present = members.is_present
            if is_present.any():
                formula, fields, found = self.describe(members, snapshots)
                if not np.isfinite(fields).all():
                    raise StckError(
                        f"{self!r} gives features that are not finite for {members.name!r}; "
                        "check that its widths suit the coordinates."
                    )
                weights = np.zeros((1, len(is_present)))
                weights[0, is_present] = found
                if not is_present.all():
                    # Any real snapshot's fields will do under a weight of 0.
                    fields = fields[:, np.cumsum(is_present) - 1]
                alike[formula, len(fields)].append((fields, weights))
            if not is_present.all():
                absences.append(~is_present)
        if absences:
            # A group that is empty in both snapshots scores 1.
            fields = np.array(absences, dtype=np.float64)
            alike[Formula(dot, None), len(fields)].append((fields, np.ones((1, fields.shape[1]))))
        terms = [
            Term(formula, *map(pack, zip(*parts, strict=True)))
            for (formula, _), parts in alike.items()
        ]
        return terms, n_groups
