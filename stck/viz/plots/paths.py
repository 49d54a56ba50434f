"""Trajectories as lines."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stck.errors import StckError
from stck.trajectories import TrajectoriesLike, as_trajectories
from stck.viz.colours import cluster_colour, group_colours
from stck.viz.plots.canvas import draw_ends, draw_legend, draw_lines, open_scene
from stck.viz.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_WITH_ENDS, MAX_IN_LEGEND = 300, 24


def trajectories(
    X: TrajectoriesLike, labels: Any = None, *, pitch: Any = "auto", ax: "Axes | None" = None
) -> "Axes":
    """Draw each trajectory as a line from a dot to an arrowhead.

    If there is a group called "ball", it stands for the play. A single play without `labels` shows
    all its objects, coloured by group.

    Parameters
    ----------
    X : trajectory-like
        The trajectories.
    labels : array-like of shape (len(X),), default=None
        A number or a name for each trajectory, which sets its colour.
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
    stck.plot.clusters : A clusterer's medoids over its members.
    stck.plot.animate : One trajectory in motion.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, routes = stck.datasets.make_traffic(n=24, random_state=0)
    >>> ax = stck.plot.trajectories(tracks, routes)
    >>> plt.close(ax.figure)
    """
    tracks = as_trajectories(X)
    layout, is_alone = tracks.layout, len(tracks) == 1 and labels is None
    scene = Scene.of(tracks, pitch=pitch)
    drawn = scene.lines(layout, of_all=is_alone)
    if labels is not None:
        if np.shape(labels) != (len(tracks),):
            raise StckError(f"labels must hold one for each of the {len(tracks)} trajectories.")
        codes, names = pd.factorize(pd.Series(np.asarray(labels)), sort=True, use_na_sentinel=False)
        # Whole numbers are clusters, and keep the colours that they have in the other plots.
        numbers = names if names.dtype.kind in "iu" else range(len(names))
        key = dict(zip(names, map(cluster_colour, numbers), strict=True))
        colours = np.array(list(key.values()))[codes[drawn.tracks]]
    else:
        palette = group_colours(tracks.groups) if is_alone or len(set(drawn.groups)) > 1 else None
        key = {} if palette is None else dict(zip(tracks.groups, palette, strict=True))
        colours = np.array(palette or [cluster_colour(0)] * len(tracks.groups))[drawn.groups]

    ax = open_scene(ax, scene)
    crowding = max(len(drawn.points) / 30, 1)
    style = {"linewidths": max(1.6 / crowding**0.25, 0.5), "alpha": max(0.9 / crowding**0.3, 0.15)}
    draw_lines(ax, drawn.points, colours, zorder=3, **style)
    is_marked = np.array(
        [len(line) == 1 or len(drawn.points) <= MAX_WITH_ENDS for line in drawn.points]
    )
    marked = [drawn.points[index] for index in np.flatnonzero(is_marked)]
    draw_ends(ax, marked, colours[is_marked], max(4.5 / crowding**0.25, 2))
    if 1 < len(key) <= MAX_IN_LEGEND:
        draw_legend(ax, list(key.items()))
    return ax
