"""Abnormal tracks, and the zones that tracks are spelled in."""

from typing import TYPE_CHECKING, Any

import numpy as np

from stck.arrays import spread
from stck.errors import StckError, require_count
from stck.measures.kernels.zones import ZoneKernel
from stck.trajectories import Trajectories, TrajectoriesLike, as_trajectories
from stck.viz.colours import ALARM, FAINT, INK, NORMAL
from stck.viz.findings import alarms_of
from stck.viz.plots.canvas import draw_badge, draw_ends, draw_legend, draw_lines, open_scene
from stck.viz.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_BEHIND = 1000


def _draw_behind(ax: "Axes", scene: Scene, tracks: Trajectories) -> None:
    layout = tracks[spread(np.arange(len(tracks)), MAX_BEHIND)].layout
    drawn = scene.lines(layout).points
    draw_lines(ax, drawn, FAINT, linewidths=0.6, alpha=min(0.5, 3 / len(drawn) ** 0.4), zorder=2)


def anomalies(
    detector: Any,
    X: TrajectoriesLike | None = None,
    n: int = 5,
    *,
    pitch: Any = "auto",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the strangest trajectories, each beside its nearest normal one, over the training set.

    They are numbered from the strangest down. A ring marks the place that
    `stck.AnomalyDetector.explain` gives.

    Parameters
    ----------
    detector : AnomalyDetector
        A detector that was fitted on trajectories, and not on a matrix.
    X : trajectory-like, default=None
        The trajectories to screen. None means the training set.
    n : int, default=5
        The largest number of abnormal trajectories to draw.
    pitch : "auto", bool or (float, float), default="auto"
        Whether to draw a soccer pitch, or its length and width in metres. "auto" draws one under
        plays that were cut from a match.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    stck.report : A page on which each alarm can be played.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=100, random_state=0)
    >>> wrong_way = stck.Trajectories.from_arrays([tracks[0].positions[::-1]], [tracks[0].times])
    >>> ax = stck.plot.anomalies(stck.AnomalyDetector().fit(tracks), wrong_way)
    >>> plt.close(ax.figure)
    """
    found, n = alarms_of(detector, X), require_count("n", n)
    table = found.table.head(n)
    strange, nearest = found.tracks[table.index.to_numpy()], found.training[found.nearest[:n]]
    scene = Scene.of(found.training, *[strange] * bool(len(table)), pitch=pitch)
    ax = open_scene(ax, scene)
    _draw_behind(ax, scene, found.training)
    key = [("training set", FAINT)]
    for tracks, name, colour in ((nearest, "nearest normal", NORMAL), (strange, "abnormal", ALARM)):
        if len(tracks):
            drawn = scene.lines(tracks.layout)
            draw_lines(ax, drawn.points, colour, linewidths=1.9, zorder=3)
            draw_ends(ax, drawn.points, colour, 5)
            for rank, line in zip(*np.unique(drawn.tracks, return_index=True), strict=True):
                points = drawn.points[line]
                draw_badge(
                    ax, points[len(points) * (2 if colour == ALARM else 1) // 5], rank + 1, colour
                )
            key.append((name, colour))
    x, y = found.places(scene)[:n].T
    ax.scatter(x, y, s=170, facecolors="none", edgecolors=INK, zorder=5)
    draw_legend(ax, key if len(table) else [("training set; none is abnormal", FAINT)])
    return ax


def zones(
    kernel: Any, X: TrajectoriesLike | None = None, *, pitch: Any = "auto", ax: "Axes | None" = None
) -> "Axes":
    """Draw the numbered zones into which a `stck.ZoneKernel` divides the plane.

    Parameters
    ----------
    kernel : ZoneKernel or learner
        A fitted kernel, or a fitted learner that uses one.
    X : trajectory-like, default=None
        The trajectories to draw behind the zones. None means the training set.
    pitch : "auto", bool or (float, float), default="auto"
        Whether to draw a soccer pitch, or its length and width in metres. "auto" draws one under
        plays that were cut from a match.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    stck.ZoneKernel.strings : Each trajectory as the zones that it passes through.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=24, random_state=0)
    >>> ax = stck.plot.zones(stck.ZoneKernel(n_zones=8).fit(tracks))
    >>> plt.close(ax.figure)
    """
    kernel = getattr(kernel, "kernel_", None) or getattr(kernel, "metric_", None) or kernel
    if not isinstance(kernel, ZoneKernel):
        raise StckError(f"Expected a fitted ZoneKernel, not {type(kernel).__name__}.")
    table = kernel.zones_
    if len(kernel.schema_.origin) != 2:
        raise StckError("Only zones in a plane can be drawn.")
    tracks = kernel._training_set() if X is None else as_trajectories(X)
    scene = Scene.of(kernel.trajectories_ or tracks, pitch=pitch, crs=kernel.schema_.crs)
    ax = open_scene(ax, scene)
    _draw_behind(ax, scene, tracks)
    low, high = (
        table[[f"x_{end}", f"y_{end}"]].to_numpy().clip(*scene.bounds) for end in ("min", "max")
    )
    width, height = (high - low).T
    ax.bar(
        low[:, 0], height, width, low[:, 1], align="edge", fill=False, ec=NORMAL, lw=0.9, zorder=3
    )
    for zone, (x, y) in enumerate((low + high) / 2):
        ax.text(x, y, str(zone), ha="center", va="center", size=8, color=INK, weight="bold")
    return ax
