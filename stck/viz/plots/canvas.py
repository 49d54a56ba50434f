"""Axes, the ground that is drawn on them, and lines with a start and an end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stck.arrays import Floats
from stck.extras import import_extra
from stck.viz.colours import FAINT, GRASS, INK, LINES
from stck.viz.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def as_typed(text: object) -> str:
    """matplotlib would read users' dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def open_axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot", "stck.plot")
        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    return tidy(ax)


def tidy(ax: "Axes") -> "Axes":
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelcolor=INK, labelsize=9)
    return ax


def open_scene(ax: "Axes | None", scene: Scene, extra_height: float = 0) -> "Axes":
    width, height = scene.bounds[1] - scene.bounds[0]
    shape = min(height / width, 1.0) if scene.is_map else 0.6
    ax = open_axes(ax, (8, 7.6 * shape + 0.7 + extra_height))
    if scene.pitch is not None:
        length, width = scene.pitch
        import_extra("mplsoccer", "plot", "Drawing a pitch").Pitch(
            "skillcorner",  # metres from the centre spot
            pitch_length=length,
            pitch_width=width,
            pitch_color=GRASS,
            line_color=LINES,
            linewidth=1.2,
            goal_type="box",
        ).draw(ax)
        ax.text(0, -width / 2 - 1.6, "attacking →", ha="center", va="center", size=8, color=INK)
    elif scene.is_map:
        x, y = ("x", "y") if scene.crs is None else ("east", "north")
        ax.set(aspect="equal", xlabel=x, ylabel=y)
    else:
        ax.set(xlabel="share of the duration", ylabel="position")
    ax.set(xlim=scene.bounds[:, 0], ylim=scene.bounds[:, 1])
    return ax


def draw_lines(ax: "Axes", lines: Sequence[Floats], colours: Any, **style: Any) -> None:
    from matplotlib.collections import LineCollection

    collection = LineCollection(lines, colors=colours, capstyle="round", joinstyle="round", **style)
    ax.add_collection(collection, autolim=False)


def draw_ends(ax: "Axes", lines: Sequence[Floats], colours: Any, size: float) -> None:
    """A dot where each line starts, and an arrowhead where it ends."""
    from matplotlib.colors import to_rgba_array

    if not len(lines):
        return
    starts, ends = (np.array([line[end] for line in lines]) for end in (0, -1))
    colours = np.broadcast_to(to_rgba_array(colours), (len(lines), 4))
    ax.scatter(starts[:, 0], starts[:, 1], s=size**2, c=colours, linewidths=0, zorder=4)
    # A tenth of the way back, the last step's jitter does not set the direction.
    steps = ends - np.array([line[-1 - -(-(len(line) - 1) // 10)] for line in lines])
    moves = steps.any(axis=1)
    steps, head = steps[moves] / np.hypot(*steps[moves].T)[:, None], 1.9 * size / 72
    ax.quiver(
        *ends[moves].T,
        *steps.T,
        color=colours[moves],
        angles="xy",
        pivot="middle",
        units="inches",
        scale_units="inches",
        scale=1 / head,
        width=head / 5,
        headwidth=4.2,
        headlength=5,
        headaxislength=4.2,
        zorder=4,
    )


def draw_legend(ax: "Axes", entries: Sequence[tuple[object, str]]) -> None:
    """Names and their colours, in a row above the axes."""
    from matplotlib.lines import Line2D

    legend = ax.legend(
        [Line2D([], [], color=colour, linewidth=3) for _, colour in entries],
        [f" {as_typed(name)}" for name, _ in entries],  # a leading underscore would hide it
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=min(len(entries), 8),
        frameon=False,
        fontsize=9,
        handlelength=1.2,
        handletextpad=0.3,
        columnspacing=1.2,
        borderaxespad=0.1,
    )
    # Room for it under any title that the caller sets.
    ax.set_title("", pad=6 + 15 * -(-len(legend.get_texts()) // 8))


def draw_badge(ax: "Axes", place: Floats, text: object, colour: str) -> None:
    circle = {"boxstyle": "circle,pad=0.25", "facecolor": colour, "edgecolor": "white"}
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8.5, "weight": "bold"}
    ax.text(place[0], place[1], str(text), color="white", bbox=circle, zorder=6, **style)
