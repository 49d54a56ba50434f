"""Clusters: their medoids, the ordered matrix, the choice of k, and two sets' shares."""

from typing import TYPE_CHECKING, Any

import numpy as np

from stck.arrays import Ints, spread
from stck.errors import StckError
from stck.learners.comparison import Comparison
from stck.learners.matrix import as_matrix
from stck.trajectories import TrajectoriesLike
from stck.viz.colours import ALARM, FAINT, INK, NORMAL, SETS, cluster_colour
from stck.viz.findings import Clusters, clusters_of, lengths_of
from stck.viz.plots.canvas import (
    as_typed,
    draw_badge,
    draw_ends,
    draw_legend,
    draw_lines,
    open_axes,
    open_scene,
    tidy,
)
from stck.viz.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_MEMBERS, MAX_PIXELS = 1500, 1500


def clusters(
    model: Any,
    X: TrajectoriesLike | None = None,
    *,
    members: bool = True,
    lengths: bool = True,
    pitch: Any = "auto",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each cluster's medoid over its members.

    Parameters
    ----------
    model : clusterer or Comparison
        A fitted clusterer, or the result of `stck.compare`.
    X : trajectory-like, default=None
        The trajectories to draw. None means the training set; others are predicted.
    members : bool, default=True
        Whether to draw the members, as faint lines.
    lengths : bool, default=True
        Whether to add a panel of the members' durations. A box holds the middle half of a cluster's
        durations, and its line nine tenths.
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
    stck.plot.gram : The matrix behind the clusters.
    stck.report : A page on which each medoid can be played.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=24, random_state=0)
    >>> ax = stck.plot.clusters(stck.KMedoids(n_clusters=4).fit(tracks))
    >>> plt.close(ax.figure)
    """
    found = clusters_of(model, X)
    scene = Scene.of(found.tracks, pitch=pitch)
    ax = open_scene(ax, scene, extra_height=1.9 * lengths)
    if members:
        chosen = spread(np.arange(len(found.tracks)), MAX_MEMBERS)
        layout = found.tracks[chosen].layout
        drawn = scene.lines(layout)
        colours = [cluster_colour(label) for label in found.labels[chosen][drawn.tracks]]
        alpha = min(0.2, 1.6 / len(drawn.points) ** 0.4)
        draw_lines(ax, drawn.points, colours, linewidths=0.8, alpha=alpha, zorder=2)
    if len(found.medoids):
        drawn = scene.lines(found.medoids.layout)
        colours = [cluster_colour(label) for label in drawn.tracks]
        draw_lines(ax, drawn.points, "white", linewidths=4.2, zorder=3)
        draw_lines(ax, drawn.points, colours, linewidths=2.4, zorder=3)
        draw_ends(ax, drawn.points, colours, 6)
        for label, line in zip(*np.unique(drawn.tracks, return_index=True), strict=True):
            draw_badge(ax, drawn.points[line][0], label, cluster_colour(label))
    if lengths:
        _draw_lengths(tidy(_axes_below(ax)), found)
    return ax


def _axes_below(ax: "Axes") -> "Axes":
    if (place := ax.get_subplotspec()) is None:
        return ax.inset_axes((0, -0.4, 1, 0.25))
    parts = place.subgridspec(2, 1, height_ratios=(4.5, 1))
    ax.set_subplotspec(parts[0])
    return ax.figure.add_subplot(parts[1])


def _draw_lengths(ax: "Axes", found: Clusters) -> None:
    durations, unit = lengths_of(found.tracks)
    labels = np.unique(found.labels)
    for place, label in enumerate(labels):
        own, colour = durations[found.labels == label], cluster_colour(label)
        low, lower, middle, upper, high = np.quantile(own, [0.05, 0.25, 0.5, 0.75, 0.95])
        ax.vlines(place, low, high, colour, linewidth=1)
        ax.bar(place, upper - lower, 0.5, lower, color=colour, alpha=0.35)
        ax.hlines(middle, place - 0.25, place + 0.25, colour, linewidth=2.2)
    sizes = np.unique(found.labels, return_counts=True)[1]
    names = [f"{'noise' if k < 0 else k}\n({n:,})" for k, n in zip(labels, sizes, strict=True)]
    ax.set_xticks(range(len(labels)), names, size=9 if len(labels) < 16 else 6)
    ax.set_ylim(bottom=0)
    ax.set_xlabel("cluster (members)", size=9)
    ax.set_ylabel(f"duration ({unit})" if unit else "duration", size=9)


def gram(matrix: Any, labels: Any = None, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a square matrix as an image, with each cluster's members together.

    Parameters
    ----------
    matrix : array-like of shape (n, n)
        A kernel's values, or distances.
    labels : array-like of shape (n,) or clusterer, default=None
        Each row's cluster, or a fitted model with `labels_`. None keeps the rows in their order.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    stck.gram : Computes the matrix.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, routes = stck.datasets.make_traffic(n=24, random_state=0)
    >>> ax = stck.plot.gram(stck.gram(tracks), routes)
    >>> plt.close(ax.figure)
    """
    values = as_matrix(matrix)
    order = np.arange(len(values))
    if labels is not None:
        labels = np.asarray(getattr(labels, "labels_", labels))
        if labels.shape != (len(values),):
            raise StckError(f"labels must hold one for each of the matrix's {len(values)} rows.")
        order = np.argsort(labels, kind="stable")
    shown, size = spread(order, MAX_PIXELS), len(values)
    ax = open_axes(ax, (6.8, 5.8))
    image = ax.imshow(values[np.ix_(shown, shown)], cmap="Blues", extent=(0, size, size, 0))
    ax.figure.colorbar(image, ax=ax, shrink=0.85).outline.set_visible(False)
    ax.set(xlabel="trajectory", ylabel="trajectory")
    if labels is not None:
        names, sizes = np.unique(labels, return_counts=True)
        edges = np.cumsum(sizes)
        for stop, width in zip(edges, sizes, strict=True):
            ax.bar(
                stop - width, width, width, stop - width, align="edge", fill=False, ec=ALARM, lw=1
            )
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(edges - sizes / 2, list(map(as_typed, names)))
        ax.set(xlabel="cluster", ylabel="cluster", xlim=(0, size), ylim=(size, 0))
    return ax


def scores(model: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the score of each number of clusters that was tried, and mark the one chosen.

    Parameters
    ----------
    model : KMedoids or Comparison
        A model that was fitted with ``n_clusters="auto"``.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    stck.KMedoids : Its `criterion` is the score.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=24, random_state=0)
    >>> ax = stck.plot.scores(stck.KMedoids(n_clusters="auto").fit(tracks))
    >>> plt.close(ax.figure)
    """
    model = model.model if isinstance(model, Comparison) else model
    if not getattr(model, "scores_", None):
        raise StckError("Only a fitted KMedoids with n_clusters='auto' has scores to draw.")
    ax, best = open_axes(ax, (6.8, 3.6)), model.n_clusters_
    ax.plot(list(model.scores_), list(model.scores_.values()), "o-", color=NORMAL, markersize=4)
    ax.axvline(best, color=FAINT, linewidth=1, zorder=0)
    ax.annotate(
        f" k = {best}",
        (best, 1),
        xycoords=("data", "axes fraction"),
        va="bottom",
        ha="center",
        color=INK,
    )
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="number of clusters", ylabel=model.criterion)
    return ax


def shares(comparison: Comparison, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the share of each of two sets that falls in each of their joint clusters.

    A star marks a difference with a p-value of at most 0.05.

    Parameters
    ----------
    comparison : Comparison
        The result of `stck.compare`.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    stck.compare : Tests whether two sets differ.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=24, random_state=0)
    >>> ax = stck.plot.shares(stck.compare(tracks[:12], tracks[12:], n_clusters=4))
    >>> plt.close(ax.figure)
    """
    if not isinstance(comparison, Comparison):
        raise StckError(f"Expected the result of stck.compare, not {type(comparison).__name__}.")
    ax, table = open_axes(ax, (6.8, 3.6)), comparison.shares
    places: Ints = table.index.to_numpy()
    for column, shift, colour in zip(("share_a", "share_b"), (-0.2, 0.2), SETS, strict=True):
        ax.bar(places + shift, 100 * table[column], 0.38, color=colour)
    for place in places[table["p_value"] <= 0.05]:
        top = 100 * max(table["share_a"][place], table["share_b"][place])
        ax.text(place, top, "*", ha="center", size=14, color=INK)
    ax.set(xticks=places, xlabel="cluster", ylabel="share of its trajectories (%)")
    ax.margins(y=0.1)
    draw_legend(ax, list(zip(comparison.names, SETS, strict=True)))
    return ax
