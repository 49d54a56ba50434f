"""The estimator around the rules: input, p-values and the table of explanations."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin, clone
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints, Mask
from stck.engine.scheduling import Neighbours, Progress
from stck.errors import StckError, is_auto, require_choice, require_count, require_positive
from stck.learners.anomaly import calibration
from stck.learners.anomaly.reasons import reasons
from stck.learners.anomaly.rules import N_PEERS, ClusterError, Conformal, Evidence
from stck.learners.base import MAX_MATRIX_SIDE, Data, Learner, Metric, draw_sample, taken
from stck.learners.matrix import NOISE, nearest_in, row_blocks
from stck.measures.base import Measure
from stck.measures.computing import in_parts
from stck.measures.matrices import require_true_kernel
from stck.trajectories import Trajectories
from stck.trajectories.layout import Layout

# The conformal rule keeps only neighbours, so time and not memory sets its limit.
MAX_SAMPLES = {"conformal": 20_000, "mse": MAX_MATRIX_SIDE}


class AnomalyDetector(OutlierMixin, Learner):
    """Learns what is usual from unlabelled trajectories, and says which others are not, and why.

    A training trajectory that is scored again is compared with the rest, and not with itself.

    Parameters
    ----------
    kernel : any kernel or distance; None for `STCK()`; or a "precomputed" normalised Gram matrix.
        For single objects `sampling="auto"` means "distance" here, so that waits are no route.
    rule : "conformal" scores the route and, for single objects, detours and pace, and calibrates
        them as one score. "mse" is the paper's rule, and needs a positive semi-definite kernel.
    false_alarm_rate : conformal: the share of normal trajectories that may raise an alarm.
    n_neighbors : conformal: how many of the nearest training trajectories a score averages.
    alpha : mse: a trajectory is normal within this many mean squared errors of a cluster's mean.
    max_samples, random_state : of more trajectories than this, it learns from a seeded sample of
        this size. "auto" is 20,000, or 5,000 for "mse". None never samples.
    n_jobs, progress, backend : as for `stck.gram`.

    Attributes
    ----------
    outliers_ : the indices of the training trajectories that are abnormal among the rest. If a
        sample was taken, only it was screened; `fit_predict` screens all.
    sample_indices_ : the sample; None if all trajectories were used.
    offset_ : a trajectory is abnormal if `score_samples` is below this.
    kernel_, trajectories_ : the fitted kernel and the training set; None if precomputed.

    Examples
    --------
    >>> import stck
    >>> traffic, _ = stck.datasets.make_traffic(n=100, random_state=0)
    >>> wrong_way = [traffic[0].positions[::-1]]
    >>> stck.AnomalyDetector().fit(traffic).explain(wrong_way)["reason"].tolist()
    ['route']
    """

    _parameter = "kernel"

    def __init__(
        self,
        kernel: Metric = None,
        rule: str = "conformal",
        false_alarm_rate: float = 0.05,
        n_neighbors: int = 2,
        alpha: float = 2.0,
        *,
        max_samples: Any = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
        backend: Any = "cpu",
    ) -> None:
        self.kernel = kernel
        self.rule = rule
        self.false_alarm_rate = false_alarm_rate
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.max_samples = max_samples
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        self.__dict__.pop("offset_", None)
        self._rule, least = self._make_rule()
        whole, limit = self._as_input(X), self.max_samples
        limit = MAX_SAMPLES[self.rule] if is_auto(limit) else limit
        self.sample_indices_ = sample = draw_sample(whole, limit, self.random_state)
        data = taken(whole, sample)
        if self.rule == "mse" or isinstance(data, np.ndarray):
            self._require_room(data, n_copies=int(self.rule == "mse"))
        if len(data) < least:
            raise StckError(f"Training needs at least {least} trajectories, not {len(data)}.")
        if isinstance(data, np.ndarray) and abs(data.diagonal() - 1).max() > NOISE:
            raise StckError(
                "A precomputed kernel must be a normalised Gram matrix, with ones on its diagonal."
            )
        layout = None if isinstance(data, np.ndarray) else data.layout
        self._has_motion = layout is not None and layout.is_single and self.rule == "conformal"
        self._learn(whole)
        self._ids = np.arange(len(data)) if layout is None else layout.ids
        self._n_peers = min(max(N_PEERS, least - 1), len(data) - 1)
        if isinstance(self._rule, Conformal):
            neighbours = self._own_neighbours(data, self._n_peers)
            evidence = self._rule.fit(neighbours, layout if self._has_motion else None)
        else:
            distances = self._own_distances(data)
            neighbours = nearest_in(distances, self._n_peers, skips_itself=True)
            evidence = self._rule.fit(distances)
        self._scores = evidence.scores.max(axis=0)
        is_outlier, _ = self._verdicts(self._scores, are_training=True)
        self.outliers_ = self._in_the_whole(np.flatnonzero(is_outlier))
        # If all are abnormal, as a small alpha can make them, any will do as the nearest.
        self._are_shunned = is_outlier & ~is_outlier.all()
        nearest = self._nearest_normal(data, neighbours, are_training=True)
        self._findings = self._tabulate(evidence, nearest, layout, True)
        self._known = {} if layout is None else {k: i for i, k in enumerate(layout.fingerprints())}
        self.offset_ = -self._rule.threshold
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """-1 for the training set's own outliers, and 1 for the rest."""
        if self.fit(X).sample_indices_ is not None:
            return self.predict(self.trajectories_)
        return np.where(self._findings["is_abnormal"], -1, 1)

    def predict(self, X: Any) -> Ints:
        """-1 for each abnormal trajectory, and 1 for each normal one."""
        return np.where(self.explain(X)["is_abnormal"], -1, 1)

    def score_samples(self, X: Any) -> Floats:
        """Higher is more normal."""
        return self.explain(X)["score"].to_numpy(copy=True)

    def decision_function(self, X: Any) -> Floats:
        """Below 0 is abnormal."""
        return self.score_samples(X) - self.offset_

    def p_values(self, X: Any) -> Floats:
        """For each trajectory, the chance that a normal one looks at least as strange."""
        return self.explain(X)["p_value"].to_numpy(copy=True)

    def explain(self, X: Any) -> pd.DataFrame:
        """One row for each trajectory: its verdict and the nearest normal training trajectory.

        An abnormal one also has a reason ("route", "detour" or "pace"), the facts in words and,
        where it is a single object, the time and place to look at. `attrs` holds `n_alarms`, and
        `n_expected` if all were normal.
        """
        check_is_fitted(self)
        data = self._as_input(X, self._n_training)
        twins, ids = np.full(len(data), -1), np.arange(len(data))
        if isinstance(data, Trajectories):
            self._require_the_same_kind(data.layout)
            twins = np.array([self._known.get(key, -1) for key in data.layout.fingerprints()])
            ids = data.ids
        is_new = twins < 0
        parts = [self._findings.iloc[twins[~is_new]]] if not is_new.all() else []
        if is_new.any():
            parts += map(self._judge, self._parts(data if is_new.all() else data[is_new]))
        order = np.argsort(np.argsort(is_new, kind="stable"))
        table = pd.concat(parts).iloc[order].reset_index(drop=True)
        table.insert(0, "trajectory", ids)
        rate = (
            self.false_alarm_rate
            if self.rule == "conformal"
            else len(self.outliers_) / len(self._ids)
        )
        table.attrs = {"n_alarms": int(table["is_abnormal"].sum()), "n_expected": rate * len(table)}
        return table

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "offset_")

    def _make_rule(self) -> tuple[Conformal | ClusterError, int]:
        """The rule, and the least number of trajectories that it can learn from."""
        if require_choice("rule", self.rule, ("conformal", "mse")) == "mse":
            return ClusterError(require_positive("alpha", self.alpha)), 2
        if (rate := require_positive("false_alarm_rate", self.false_alarm_rate)) >= 1:
            raise StckError(f"false_alarm_rate is a share below 1, such as 0.05, not {rate:g}.")
        n_neighbors = require_count("n_neighbors", self.n_neighbors)
        return Conformal(rate, n_neighbors), n_neighbors + 1

    def _measure(self, training: Trajectories) -> Measure:
        measure = super()._measure(training)
        if self.rule == "mse":
            require_true_kernel("The rule 'mse'", measure)
        is_open = is_auto(measure.sampling) and not measure.__sklearn_is_fitted__()
        if is_open and training.layout.is_single:
            return clone(measure).set_params(sampling="distance")
        return measure

    def _require_the_same_kind(self, layout: Layout) -> None:
        if self._has_motion and layout.categories is None and not layout.is_single:
            raise StckError(
                "The detector was trained on single objects, but these trajectories have several; "
                "give each object an id of its own."
            )

    def _judge(self, data: Data) -> pd.DataFrame:
        layout = data.layout if isinstance(data, Trajectories) else None
        if isinstance(self._rule, Conformal):
            neighbours = self._neighbours_of(data, self._n_peers, self.sample_indices_)
            evidence = self._rule.judge(neighbours, layout)
        else:
            distances = np.vstack(list(self._distance_blocks(data, self.sample_indices_)))
            neighbours, evidence = nearest_in(distances, self._n_peers), self._rule.judge(distances)
        return self._tabulate(evidence, self._nearest_normal(data, neighbours), layout, False)

    def _parts(self, data: Data) -> Iterator[Data]:
        if isinstance(data, np.ndarray):
            return (data[rows] for rows in row_blocks(*data.shape))
        width = len(self._ids) if self.rule == "mse" else 64 * self._n_peers
        return (part for _, part in in_parts(data, width))

    def _in_the_whole(self, indices: Ints) -> Ints:
        return indices if self.sample_indices_ is None else self.sample_indices_[indices]

    def _nearest_normal(
        self, data: Data, neighbours: Neighbours, are_training: bool = False
    ) -> Ints:
        is_normal = ~self._are_shunned[neighbours.indices]
        nearest = neighbours.indices[np.arange(len(is_normal)), is_normal.argmax(axis=1)]
        # A track among outliers alone needs a wider search.
        if len(lost := np.flatnonzero(~is_normal.any(axis=1))):
            normal = np.flatnonzero(~self._are_shunned)
            found = self._neighbours_of(data[lost], min(2, len(normal)), self._in_the_whole(normal))
            first, second = normal[found.indices[:, [0, -1]].T]
            nearest[lost] = np.where(are_training & (first == lost), second, first)
        return nearest

    def _verdicts(self, scores: Floats, are_training: bool) -> tuple[Mask, Floats]:
        p_values = calibration.p_values(scores, self._scores, are_training)
        if self.rule == "mse":
            return scores > self._rule.threshold, p_values
        return calibration.within_rate(p_values, self.false_alarm_rate), p_values

    def _tabulate(
        self, evidence: Evidence, nearest: Ints, layout: Layout | None, are_training: bool
    ) -> pd.DataFrame:
        scores, limit = evidence.scores.max(axis=0), self._rule.threshold
        is_abnormal, p_values = self._verdicts(scores, are_training)
        # The limit may be a training track's own score; it is abnormal, so it goes just above.
        scores = np.where(is_abnormal, np.maximum(scores, np.nextafter(limit, np.inf)), scores)
        table = pd.DataFrame({"is_abnormal": is_abnormal, "p_value": p_values, "score": 0 - scores})
        return table.join(reasons(evidence, limit, is_abnormal, layout)).assign(
            nearest=self._ids[nearest]
        )
