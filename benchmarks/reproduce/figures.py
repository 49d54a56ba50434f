"""The experiments' tables as plots."""

from matplotlib.figure import Figure

import stck
from benchmarks.reproduce.methods import NAMES
from stck.soccer.sample import CREDIT
from stck.viz.colours import cluster_colour
from stck.viz.plots.canvas import tidy


def _colour(method):
    return cluster_colour(NAMES.index(method))


def curves(panels, label, log=False):
    """One panel for each table, with a line for each method."""
    figure = Figure((3.6 * len(panels) + 1.4, 3.3), layout="constrained")
    for ax, (title, table) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for number, (method, values) in enumerate(table.iterrows()):
            style = {"marker": "osD^v<>"[number], "markersize": 8 - 0.7 * number, "alpha": 0.9}
            ax.plot(range(len(values)), values, color=_colour(method), label=method, **style)
        ax.set_xticks(range(table.shape[1]), table.columns)
        scale = {"yscale": "log"} if log else {"ylim": (-0.05, 1.05)}
        tidy(ax).set(title=title, xlabel=table.columns.name, ylabel=label, **scale)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right", frameon=False)
    return figure


def match_scores(agreement, quality):
    figure = Figure((12, 3.6), layout="constrained")
    matrix, *bars = figure.subplots(1, 3)
    matrix.imshow(agreement, cmap="Blues", vmin=0, vmax=1)
    for row, values in enumerate(agreement.to_numpy()):
        for column, value in enumerate(values):
            colour = "white" if value > 0.5 else "black"
            matrix.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour)
    matrix.set_xticks(range(len(agreement)), agreement.index, rotation=30, ha="right")
    matrix.set_yticks(range(len(agreement)), agreement.index)
    matrix.set_title("adjusted Rand index")
    for ax, (score, table) in zip(bars, quality.groupby("score"), strict=True):
        methods = table.index.get_level_values("method")
        ax.bar(methods, table["mean"], color=list(map(_colour, methods)), alpha=0.8)
        ax.plot(methods, table.drop(columns="mean").to_numpy(), "k.")
        tidy(ax).set_title(f"{score}: the mean, and each set")
    return figure


def medoids(models):
    """A row for each set and a column for each method."""
    figure = Figure((20, 4.2 * len(models)), layout="constrained")
    for row, (name, own) in zip(figure.subplots(len(models), 5), models.items(), strict=True):
        for ax, (method, model) in zip(row, own.items(), strict=True):
            stck.plot.clusters(model, members=False, ax=ax).set_title(f"{method}: {name}")
    figure.supxlabel(CREDIT, x=0.995, ha="right", size=9)
    return figure
