"""A fitted learner's results, gathered with the trajectories that they are about."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from stck.arrays import Floats, Ints
from stck.errors import StckError
from stck.learners.anomaly import AnomalyDetector
from stck.learners.cluster.base import Clusterer
from stck.learners.comparison import Comparison
from stck.learners.training import Tracks, TrainingSet
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories
from stck.trajectories.geography import project
from stck.trajectories.parsing.columns import axis_names
from stck.viz.scene import Scene


class Clusters(NamedTuple):
    tracks: Trajectories
    labels: Ints
    medoids: Trajectories


class Alarms(NamedTuple):
    tracks: Trajectories
    training: Trajectories
    table: pd.DataFrame  # `explain`'s rows of the abnormal ones, the strangest first
    nearest: Ints  # for each row, an index into `training`
    n_expected: float

    def places(self, scene: Scene) -> Floats:
        """Where in the scene to look at each; NaN if nowhere in particular."""
        points = self.table.reindex(columns=axis_names(2, self.tracks.crs)).to_numpy(float)
        return project(points, self.tracks.crs, scene.crs)


def clusters_of(model: Any, X: TrajectoriesLike | None = None) -> Clusters:
    """The training set's clusters, or those predicted for other trajectories."""
    model = model.model if isinstance(model, Comparison) else model
    if not isinstance(model, Clusterer):
        raise StckError(f"Expected a fitted clusterer of stck, not {type(model).__name__}.")
    check_is_fitted(model)
    training = model._training
    tracks = _given_or_own(X, training)
    if not isinstance(training, Tracks):
        if len(tracks) != training.size:
            raise _needs_trajectories(training)
        return Clusters(tracks, model.labels_, tracks[model.medoid_indices_])
    if training.is_training_set(tracks):
        return Clusters(tracks, model.labels_, tracks[model.medoid_indices_])
    return Clusters(tracks, model.predict(tracks), training.only(model.medoid_indices_).members)


def _given_or_own(X: TrajectoriesLike | None, training: TrainingSet) -> Trajectories:
    if X is not None:
        return as_trajectories(X)
    if training.whole is None:
        raise _needs_trajectories(training)
    return training.whole


def _needs_trajectories(training: TrainingSet) -> StckError:
    cause = (
        "saved without its training set" if isinstance(training, Tracks) else "fitted on a matrix"
    )
    return StckError(f"The model was {cause}, so pass its {training.size} trajectories too.")


def alarms_of(detector: Any, X: TrajectoriesLike | None = None) -> Alarms:
    if not isinstance(detector, AnomalyDetector):
        raise StckError(f"Expected a fitted AnomalyDetector, not {type(detector).__name__}.")
    check_is_fitted(detector)
    if not isinstance(known := detector._training, Tracks):
        raise StckError("The detector was fitted on a matrix, so it has no trajectories to draw.")
    tracks, training = _given_or_own(X, known), known.members
    table = detector.explain(tracks)
    alarms = table[table["is_abnormal"]].sort_values("score", kind="stable")
    nearest = pd.Index(training.ids).get_indexer(pd.Index(alarms["nearest"]))
    return Alarms(tracks, training, alarms, nearest, table.attrs["n_expected"])


def lengths_of(tracks: Trajectories) -> tuple[Floats, str]:
    """How long each trajectory lasts, and the unit if that is known."""
    in_seconds = tracks.layout.times.dtype.kind == "M" or "clock" in tracks.metadata
    durations = tracks.durations
    for unit, seconds in (("d", 86400), ("h", 3600), ("min", 60)) if in_seconds else ():
        if np.median(durations) >= 3 * seconds:
            return durations / seconds, unit
    return durations, "s" if in_seconds else ""
