"""One play in motion."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from stck.errors import StckError, require_count, require_positive
from stck.pitch import is_ball
from stck.trajectories import TrajectoriesLike, as_trajectories
from stck.viz.colours import group_colours
from stck.viz.findings import lengths_of
from stck.viz.plots.canvas import draw_legend, open_scene
from stck.viz.scene import Scene, is_lead
from stck.writing import whole_or_nothing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

USUAL_SECONDS = 5.0


def animate(
    play: TrajectoriesLike,
    path: str | os.PathLike[str] | None = None,
    *,
    seconds: float | None = None,
    fps: int = 15,
    pitch: Any = "auto",
    ax: "Axes | None" = None,
) -> "Axes":
    """Animate one trajectory.

    Parameters
    ----------
    play : trajectory-like
        One trajectory, or a set that holds only one.
    path : path-like, default=None
        A ``.gif`` file to save it in, or with ffmpeg an ``.mp4``. None saves nothing.
    seconds : float, default=None
        How long the animation lasts. None means real time on a pitch, and otherwise 5.
    fps : int, default=15
        The number of frames per second.
    pitch : "auto", bool or (float, float), default="auto"
        Whether to draw a soccer pitch, or its length and width in metres. "auto" draws one under
        plays that were cut from a match.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on. They keep matplotlib's animation as ``ax.animation``; in a
        notebook, show its ``to_jshtml()``.

    See Also
    --------
    stck.plot.trajectories : A still picture.

    Examples
    --------
    >>> import tempfile
    >>> import matplotlib.pyplot as plt
    >>> import stck
    >>> plays, _ = stck.datasets.make_linear(n=1, random_state=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ax = stck.plot.animate(plays[0], f"{folder}/play.gif", seconds=1, fps=2)
    >>> plt.close(ax.figure)
    """
    tracks = as_trajectories([play] if isinstance(play, np.ndarray) else play)
    if len(tracks) != 1:
        raise StckError(f"animate shows one trajectory, not {len(tracks)}; choose it by index.")
    scene, ((duration,), unit) = Scene.of(tracks, pitch=pitch), lengths_of(tracks)
    if seconds is None:
        seconds = (duration if scene.pitch and unit == "s" else 0) or USUAL_SECONDS
    n_frames = round(require_positive("seconds", seconds) * require_count("fps", fps)) + 1
    layout = tracks.resample(n_frames).layout
    points, edges, groups = scene.flat(layout), layout.row_offsets, layout.groups.codes
    colours = np.array(group_colours(tracks.groups))
    sizes = np.array([35 if is_ball(name) else 90 for name in tracks.groups])
    lead = np.where(is_lead(layout), layout.objects.codes, -1)

    ax = open_scene(ax, scene)
    from matplotlib.animation import FuncAnimation

    if len(colours) > 1:
        draw_legend(ax, list(zip(tracks.groups, colours, strict=True)))
    trails = [
        (rows, ax.plot([], [], color=colours[groups[rows[0]]], linewidth=1.3, alpha=0.6)[0])
        for rows in (np.flatnonzero(lead == code) for code in np.unique(lead[lead >= 0]))
    ]
    dots = ax.scatter([], [], edgecolors="white", zorder=4)
    clock = ax.text(1, 1.01, "", ha="right", va="bottom", size=9, transform=ax.transAxes)

    def show(frame: int) -> list[Any]:
        now = np.arange(edges[frame], edges[frame + 1])
        now = now[np.argsort(-sizes[groups[now]], kind="stable")]  # the ball on top
        dots.set(offsets=points[now], facecolor=colours[groups[now]], sizes=sizes[groups[now]])
        for rows, trail in trails:
            trail.set_data(*points[rows[rows < edges[frame + 1]]].T)
        clock.set_text(f"{duration * frame / max(n_frames - 1, 1):.1f} {unit}")
        return [dots, clock, *(trail for _, trail in trails)]

    show(0)
    animation = FuncAnimation(ax.figure, show, n_frames, interval=1000 / fps)  # type: ignore[arg-type]
    ax.animation = animation  # type: ignore[attr-defined]
    if path is not None:
        _save(animation, Path(path), fps)
    return ax


def _save(animation: Any, path: Path, fps: int) -> None:
    from matplotlib.animation import writers

    writer = "pillow" if path.suffix.lower() == ".gif" else "ffmpeg"
    if not writers.is_available(writer):
        raise StckError(f"Writing {path.name} needs ffmpeg; install it, or save a .gif.")
    # The writers choose the format by the suffix, which the unfinished file does not have.
    with whole_or_nothing(path) as partial, TemporaryDirectory() as folder:
        animation.save(draft := Path(folder, f"play{path.suffix}"), writer=writer, fps=fps)
        shutil.copyfile(draft, partial)
