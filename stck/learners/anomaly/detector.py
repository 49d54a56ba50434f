"""The estimator around the rules: input, p-values and the table of explanations."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints, Mask
from stck.engine.scheduling import Neighbours, Progress
from stck.errors import StckError, is_auto, require_choice, require_count, require_positive
from stck.learners.anomaly import calibration
from stck.learners.anomaly.reasons import reasons
from stck.learners.anomaly.rules import ClusterError, Conformal, Evidence, Rule
from stck.learners.base import Learner, Metric, taken
from stck.learners.training import Data, Tracks
from stck.measures.base import Measure
from stck.measures.kernels.stck import STCK
from stck.trajectories import Trajectories, TrajectoriesLike
from stck.trajectories.layout import Layout


class AnomalyDetector(OutlierMixin, Learner):
    """Learns what is usual from unlabelled trajectories, and says which others are not, and why.

    A training trajectory that is scored again is compared with the rest, and not with itself.

    Parameters
    ----------
    kernel : Measure or "precomputed", default=None
        Any kernel or distance. None means ``stck.Motion()``, or ``stck.STCK()`` for the rule
        "mse". For single objects, ``sampling="auto"`` is "distance" here, so that a wait is no
        route. With "precomputed", the input is a normalised Gram matrix with the training set.
    rule : {"conformal", "mse"}, default="conformal"
        "conformal" scores the route and, for single objects, detours and pace, and calibrates them
        as one score. "mse" is the rule of [1]_, and needs a positive semi-definite kernel.
    false_alarm_rate : float, default=0.05
        For "conformal", the share of normal trajectories that may raise an alarm.
    n_neighbors : int, default=2
        For "conformal", how many of the nearest training trajectories a score averages.
    alpha : float, default=2.0
        For "mse", a trajectory is normal within this many mean squared errors of a cluster's mean.
    max_samples : int, "auto" or None, default="auto"
        Of more trajectories than this, it learns from a random sample of this size. "auto" is
        20,000, or 5,000 for "mse". None never samples.
    random_state : int or RandomState, default=0
        Seeds the sample.
    n_jobs : int, default=None
        The number of threads. None follows Numba's count.
    progress : bool or "auto", default="auto"
        Whether to show a progress bar, as for `stck.gram`.
    backend : str or distributed.Client, default="cpu"
        Where to compute, as for `stck.gram`.

    Attributes
    ----------
    outliers_ : ndarray
        The indices of the training trajectories that are abnormal among the rest. If a sample was
        taken, only it was screened; `fit_predict` screens all.
    offset_ : float
        A trajectory is abnormal if `score_samples` is below this.
    sample_indices_ : ndarray or None
        The sample; None if all trajectories were used.
    kernel_ : Measure or None
        The fitted measure; None if precomputed.

    See Also
    --------
    stck.plot.anomalies : Draw the strangest trajectories beside normal ones.
    stck.report : Show the alarms as a page.

    References
    ----------
    .. [1] L. Brun, A. Saggese and M. Vento, "Learning and classification of car trajectories in
       road video by string kernels".

    Examples
    --------
    >>> import stck
    >>> traffic, _ = stck.datasets.make_traffic(n=100, random_state=0)
    >>> wrong_way = [traffic[0].positions[::-1]]
    >>> stck.AnomalyDetector().fit(traffic).explain(wrong_way)["reason"].tolist()
    ['route']
    """

    _parameter = "kernel"
    _stored = (
        *Learner._stored,
        "sample_indices_",
        "outliers_",
        "offset_",
        "_rule",
        "_scores",
        "_findings",
    )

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

    def fit(self, X: TrajectoriesLike, y: object = None) -> Self:
        """Learn what is usual.

        Parameters
        ----------
        X : trajectory-like or ndarray
            Mostly normal trajectories. If precomputed, their square matrix.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        rule, whole = self._make_rule(), self._read(X)
        limit = rule.max_samples if is_auto(self.max_samples) else self.max_samples
        self._rule, self.sample_indices_ = rule, self._sample(whole, limit, self.random_state)
        if len(data := taken(whole, self.sample_indices_)) <= rule.n_neighbors:
            least = rule.n_neighbors + 1
            raise StckError(f"Training needs at least {least} trajectories, not {len(data)}.")
        self._training.require_normalised(data)
        self._learn(whole)
        self._index(self._training.layout_of(data))
        evidence, neighbours = rule.fit(self._set, data)
        self._scores = evidence.scores.max(axis=0)
        is_outlier, _ = self._verdicts(self._scores, are_training=True)
        self.outliers_ = self._in_the_whole(np.flatnonzero(is_outlier))
        self._findings = self._tabulate(data, evidence, neighbours, are_training=True)
        self.offset_ = -rule.threshold
        return self

    def fit_predict(self, X: TrajectoriesLike, y: object = None) -> Ints:
        """Learn what is usual, and screen each training trajectory against the rest.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The training set. If precomputed, its square matrix.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (len(X),)
            -1 for each abnormal trajectory, and 1 for each normal one.
        """
        if self.fit(X).sample_indices_ is not None:
            return self.predict(X if self.trajectories_ is None else self.trajectories_)
        return np.where(self._findings["is_abnormal"], -1, 1)

    def predict(self, X: TrajectoriesLike) -> Ints:
        """Say which trajectories are abnormal.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            -1 for each abnormal trajectory, and 1 for each normal one.
        """
        return np.where(self.explain(X)["is_abnormal"], -1, 1)

    def score_samples(self, X: TrajectoriesLike) -> Floats:
        """Score how usual each trajectory is.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The scores. Higher is more normal.
        """
        return self.explain(X)["score"].to_numpy(copy=True)

    def decision_function(self, X: TrajectoriesLike) -> Floats:
        """Score each trajectory against the threshold.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The scores less `offset_`. Below 0 is abnormal.
        """
        return self.score_samples(X) - self.offset_

    def p_values(self, X: TrajectoriesLike) -> Floats:
        """Compute each trajectory's p-value.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        ndarray of shape (len(X),)
            The chance that a normal trajectory looks at least as strange.
        """
        return self.explain(X)["p_value"].to_numpy(copy=True)

    def explain(self, X: TrajectoriesLike) -> pd.DataFrame:
        """Give each trajectory's verdict, and the reason for each alarm.

        Parameters
        ----------
        X : trajectory-like or ndarray
            The trajectories. If precomputed, their matrix with the training set.

        Returns
        -------
        pandas.DataFrame
            One row for each trajectory, with its verdict and the nearest normal training
            trajectory. An abnormal one also has a reason ("route", "detour" or "pace"), the facts
            in words and, if it is a single object, the time and place to look at. ``attrs`` holds
            ``n_alarms``, and ``n_expected`` if all were normal.
        """
        check_is_fitted(self)
        data, n_training = self._training.read(X), len(self._ids)
        twins, ids = np.full(len(data), -1), np.arange(len(data))
        if (layout := self._training.layout_of(data)) is not None:
            twins = np.array([self._known.get(key, -1) for key in layout.fingerprints()])
            ids = layout.ids
        is_new = twins < 0
        parts = [self._findings.iloc[twins[~is_new]]] if not is_new.all() else []
        if is_new.any():
            sample, new = self._set.only(self._needed()), data if is_new.all() else data[is_new]
            parts += [self._tabulate(*part) for part in self._rule.judge(sample, new, n_training)]
        order = np.argsort(np.argsort(is_new, kind="stable"))
        table = pd.concat(parts).iloc[order].reset_index(drop=True)
        table.insert(0, "trajectory", ids)
        rate = self._rule.expected_rate(len(self.outliers_) / n_training)
        table.attrs = {"n_alarms": int(table["is_abnormal"].sum()), "n_expected": rate * len(table)}
        return table

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "offset_")

    def _make_rule(self) -> Rule:
        if require_choice("rule", self.rule, ("conformal", "mse")) == "mse":
            return ClusterError(require_positive("alpha", self.alpha))
        if (rate := require_positive("false_alarm_rate", self.false_alarm_rate)) >= 1:
            raise StckError(f"false_alarm_rate is a share below 1, such as 0.05, not {rate:g}.")
        return Conformal(rate, require_count("n_neighbors", self.n_neighbors))

    def _defaults(self) -> dict[str, BaseEstimator]:
        # Under Motion, a route's own spread is over half the distance to others, so all would pass.
        is_papers = isinstance(self.rule, str) and self.rule == "mse"
        return {"kernel": STCK()} if is_papers else super()._defaults()

    def _measure(self, training: Trajectories) -> Measure:
        measure = self._rule.measure(super()._measure(training))
        return measure._sampled_by_distance() if training.layout.is_single else measure

    def _needed(self) -> Ints | None:
        return self.sample_indices_

    def _restore(self) -> None:
        super()._restore()
        sample = self._training.only(self.sample_indices_)
        layout = sample.members.layout if isinstance(sample, Tracks) else None
        self._index(layout)
        self._rule.restore(layout)

    def _index(self, sample: Layout | None) -> None:
        """Keep the sample's ids, and a way to know its members again."""
        self._ids = np.arange(self._training.size) if sample is None else sample.ids
        self._known = {key: row for row, key in enumerate(sample.fingerprints() if sample else ())}

    def _in_the_whole(self, indices: Ints) -> Ints:
        return indices if self.sample_indices_ is None else self.sample_indices_[indices]

    def _nearest_normal(self, data: Data, neighbours: Neighbours, are_training: bool) -> Ints:
        is_usual = ~np.isin(self._in_the_whole(np.arange(len(self._ids))), self.outliers_)
        # If all are abnormal, as a small alpha can make them, any will do as the nearest.
        is_usual |= not is_usual.any()
        is_normal = is_usual[neighbours.indices]
        nearest = neighbours.indices[np.arange(len(is_normal)), is_normal.argmax(axis=1)]
        # A track among outliers alone needs a wider search.
        if len(lost := np.flatnonzero(~is_normal.any(axis=1))):
            normal = np.flatnonzero(is_usual)
            among = self._set.only(self._in_the_whole(normal))
            found = among.neighbours_of(data[lost], min(2, len(normal)))
            first, second = normal[found.indices[:, [0, -1]].T]
            nearest[lost] = np.where(are_training & (first == lost), second, first)
        return nearest

    def _verdicts(self, scores: Floats, are_training: bool) -> tuple[Mask, Floats]:
        p_values = calibration.p_values(scores, self._scores, are_training)
        return self._rule.are_abnormal(scores, p_values), p_values

    def _tabulate(
        self, data: Data, evidence: Evidence, neighbours: Neighbours, are_training: bool = False
    ) -> pd.DataFrame:
        scores, limit = evidence.scores.max(axis=0), self._rule.threshold
        is_abnormal, p_values = self._verdicts(scores, are_training)
        # The limit may be a training track's own score; it is abnormal, so it goes just above.
        scores = np.where(is_abnormal, np.maximum(scores, np.nextafter(limit, np.inf)), scores)
        table = pd.DataFrame({"is_abnormal": is_abnormal, "p_value": p_values, "score": 0 - scores})
        table = table.join(reasons(evidence, limit, is_abnormal, self._training.layout_of(data)))
        return table.assign(nearest=self._ids[self._nearest_normal(data, neighbours, are_training)])
