"""How two sets of trajectories differ: joint clusters, and permutation tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Progress
from stck.errors import StckError, listing, require_count
from stck.learners.base import measure_for_learning, random_sample
from stck.learners.cluster import KMedoids
from stck.limits import MAX_PERMUTATIONS
from stck.measures.base import Measure
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories, concat

SHUFFLES_AT_ONCE = 64
# Statistics this close, relative to their scale, are tied.
TIED = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found.

    Parameters
    ----------
    names : tuple of str
        What the two sets are called.
    trajectories : Trajectories or None
        Both sets joined; None if the comparison was saved without ``training=True``.
    sets : ndarray of shape (n_trajectories,)
        For each trajectory, 0 or 1 for its set.
    model : KMedoids
        The clusters of the joined trajectories.
    shares : pandas.DataFrame
        For each cluster its ``medoid``, each set's count (``n_a``, ``n_b``) and share of its own
        trajectories (``share_a``, ``share_b``), and a ``p_value`` that allows for trying every
        cluster.
    statistic : float
        The unbiased estimate of the squared maximum mean discrepancy (MMD).
    p_value : float
        The chance of a statistic at least as large, if both sets had one source.
    n_permutations : int
        How many shuffles the p-values rest on.

    See Also
    --------
    stck.plot.shares : Draw each set's share of each cluster.

    Examples
    --------
    >>> import stck
    >>> plays, moves = stck.datasets.make_linear(n=120, random_state=0)
    >>> stck.compare(plays[moves < 2], plays[moves >= 2], names=("wide", "narrow")).verdict()
    'wide and narrow differ by more than chance explains (p = 0.001).'
    """

    names: tuple[str, str]
    trajectories: Trajectories | None
    sets: Ints
    model: KMedoids
    shares: pd.DataFrame
    statistic: float
    p_value: float
    n_permutations: int

    @property
    def labels_(self) -> Ints:
        """Each trajectory's joint cluster."""
        return self.model.labels_

    @property
    def medoid_indices_(self) -> Ints:
        """The trajectory at the centre of each cluster."""
        return self.model.medoid_indices_

    def verdict(self) -> str:
        """Put the test's result in a sentence.

        Returns
        -------
        str
            Whether the sets differ, at the 5% level.
        """
        first, second = self.names
        finding = "differ by more than" if self.p_value <= 0.05 else "differ by no more than"
        return f"{first} and {second} {finding} chance explains (p = {self.p_value:.2g})."

    def __repr__(self) -> str:
        legend = f"a is {self.names[0]}, and b is {self.names[1]}."
        return f"{self.verdict()}\n{legend}\n{self.shares.round(3).to_string()}"


def compare(
    a: TrajectoriesLike,
    b: TrajectoriesLike,
    kernel: Measure | None = None,
    *,
    n_clusters: int | str = "auto",
    names: tuple[str, str] | None = None,
    n_permutations: int = 999,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress = "auto",
    backend: Any = "cpu",
) -> Comparison:
    """Cluster two sets together, and test whether they come from one source.

    The tests take the trajectories as independent.

    Parameters
    ----------
    a, b : trajectory-like
        The two sets, each of at least two trajectories.
    kernel : Measure, default=None
        How two trajectories are compared. None means ``stck.Motion()``.
    n_clusters : int or "auto", default="auto"
        The number of joint clusters, as for `KMedoids`.
    names : tuple of str, default=None
        What to call the sets. None takes their ``team`` metadata, or else "a" and "b".
    n_permutations : int, default=999
        How many shuffles the p-values rest on.
    random_state : int or RandomState, default=0
        Seeds the clustering and the shuffles.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar, as for `stck.gram`.
    backend : str or distributed.Client, default="cpu"
        Where to compute, as for `stck.gram`.

    Returns
    -------
    Comparison
        The joint clusters, each set's share of them, and the test's result.

    See Also
    --------
    stck.report : Show a comparison as a page.

    Examples
    --------
    >>> import stck
    >>> plays, moves = stck.datasets.make_linear(n=120, random_state=0)
    >>> stck.compare(plays[moves < 2], plays[moves >= 2]).p_value
    0.001
    """
    parts = as_trajectories(a), as_trajectories(b)
    n_permutations = require_count("n_permutations", n_permutations, most=MAX_PERMUTATIONS)
    if min(sizes := [len(part) for part in parts]) < 2:
        raise StckError(
            f"Each set needs at least 2 trajectories; they have {sizes[0]} and {sizes[1]}."
        )
    _require_the_same_groups(*parts)
    joined, sets = concat(parts), np.repeat([0, 1], sizes)
    options: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress, "backend": backend}
    model = KMedoids(n_clusters, measure_for_learning("kernel", kernel), random_state=random_state)
    squares, tested = model.set_params(**options)._fit_distances(joined), sets
    if model.sample_indices_ is not None:
        # A plain sample might miss a small set, so the test draws from each.
        half = len(squares) // 2
        samples = [
            p[random_sample(len(p), half, random_state)] if len(p) > half else p for p in parts
        ]
        tested = np.repeat([0, 1], [len(sample) for sample in samples])
        del squares
        squares = model._set.own_distances(concat(samples))
    squares *= squares
    shuffles = _shuffles(tested == 0, n_permutations, random_state)
    statistic = np.concatenate([_squared_mmd(squares, is_first) for is_first in shuffles])

    members = np.eye(model.n_clusters_)[model.labels_].T
    shuffles = _shuffles(sets == 0, n_permutations, random_state)
    contrast = np.hstack([_contrasts(members, is_first) for is_first in shuffles])
    n_a, n_b = (np.bincount(model.labels_[sets == s], minlength=len(members)) for s in (0, 1))
    shares = pd.DataFrame({"medoid": joined.ids[model.medoid_indices_], "n_a": n_a, "n_b": n_b})
    shares["share_a"], shares["share_b"] = n_a / sizes[0], n_b / sizes[1]
    shares["p_value"] = np.mean(contrast.max(axis=0) >= contrast[:, :1] - TIED, axis=1)
    return Comparison(
        names=names or team_names(*parts) or ("a", "b"),
        trajectories=joined,
        sets=sets,
        model=model,
        shares=shares.rename_axis("cluster"),
        statistic=float(statistic[0]),
        p_value=float(np.mean(statistic >= statistic[0] - TIED * squares.max())),
        n_permutations=n_permutations,
    )


def team_names(a: Trajectories, b: Trajectories) -> tuple[str, str] | None:
    """The two teams, if each set is one team's and they are not the same."""
    first, second = (set(map(str, part.metadata.get("team", []))) for part in (a, b))
    are_two = len(first) == len(second) == 1 and first != second
    return (min(first), min(second)) if are_two else None


def _require_the_same_groups(a: Trajectories, b: Trajectories) -> None:
    """Otherwise the names alone would make the sets differ."""
    first, second = (part.layout.groups.in_use() for part in (a, b))
    if first != second:
        raise StckError(
            f"One set has the groups {listing(first)} and the other {listing(second)}; "
            "name them by role in both, such as 'ball' and 'team'."
        )


def _shuffles(is_first: np.ndarray, count: int, random_state: Any) -> Iterator[Floats]:
    """(trajectories, splits) blocks of 1 for the first set: the true split, then shuffled ones."""
    random = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    yield is_first[:, None].astype(float)
    for done in range(0, count, SHUFFLES_AT_ONCE):
        copies = np.tile(is_first.astype(float), (min(SHUFFLES_AT_ONCE, count - done), 1))
        yield random.permuted(copies, axis=1, out=copies).T


def _squared_mmd(squares: Floats, is_first: Floats) -> Floats:
    """The mean squared distance between the sets, less half of that within each."""
    n = is_first[:, 0].sum()
    m, to_first = len(squares) - n, squares @ is_first
    within_first = (to_first * is_first).sum(axis=0)
    between = to_first.sum(axis=0) - within_first
    within_second = squares.sum() - 2 * between - within_first
    return between / (n * m) - (within_first / (n * (n - 1)) + within_second / (m * (m - 1))) / 2


def _contrasts(members: Floats, is_first: Floats) -> Floats:
    """For each cluster and split, the first set's excess, in proportion to its standard error."""
    sizes, total = members.sum(axis=1, keepdims=True), len(is_first)
    excess = members @ is_first - sizes * is_first[:, 0].mean()
    return abs(excess) / np.sqrt(np.maximum(sizes * (total - sizes), 1))
