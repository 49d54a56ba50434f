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
from stck.trajectories import Trajectories, as_trajectories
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


def clusters_of(model: Any, X: Any = None) -> Clusters:
    """The training set's clusters, or those predicted for other trajectories."""
    model = model.model if isinstance(model, Comparison) else model
    if not isinstance(model, Clusterer):
        raise StckError(f"Expected a fitted clusterer of stck, not {type(model).__name__}.")
    check_is_fitted(model)
    training = model.trajectories_
    tracks = training if X is None else as_trajectories(X)
    if tracks is None or (training is None and len(tracks) != len(model.labels_)):
        raise StckError(
            f"The model was fitted on a matrix, so pass its {len(model.labels_)} trajectories too."
        )
    if training is None or _are_the_same(tracks, training):
        return Clusters(tracks, model.labels_, tracks[model.medoid_indices_])
    return Clusters(tracks, model.predict(tracks), training[model.medoid_indices_])


def _are_the_same(a: Trajectories, b: Trajectories) -> bool:
    return a is b or (len(a) == len(b) and a.layout.fingerprints() == b.layout.fingerprints())


def alarms_of(detector: Any, X: Any = None) -> Alarms:
    if not isinstance(detector, AnomalyDetector):
        raise StckError(f"Expected a fitted AnomalyDetector, not {type(detector).__name__}.")
    check_is_fitted(detector)
    if (training := detector.trajectories_) is None:
        raise StckError("The detector was fitted on a matrix, so it has no trajectories to draw.")
    tracks = training if X is None else as_trajectories(X)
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
