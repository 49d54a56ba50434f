"""Pictures, with matplotlib. Each function takes `ax=` and returns the axes that it drew on."""

from stck.viz.plots.anomalous import anomalies, zones
from stck.viz.plots.clustered import clusters, gram, scores, shares
from stck.viz.plots.moving import animate
from stck.viz.plots.paths import trajectories

__all__ = ["animate", "anomalies", "clusters", "gram", "scores", "shares", "trajectories", "zones"]
