"""`stck cluster`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from cyclopts import Parameter

import stck
from stck.cli.kernels import KernelOptions
from stck.cli.models import ready
from stck.cli.options import (
    ReadingOptions,
    RunningOptions,
    build,
    number_or_auto,
    say_how_it_scaled,
)
from stck.cli.outputs import Output, check_outputs, save_model, write_report
from stck.cli.tables import open_result
from stck.errors import StckError
from stck.learners.cluster.base import Clusterer
from stck.trajectories.exporting import start_and_end
from stck.viz.findings import clusters_of

METHODS = {
    "graph": stck.GraphClustering,
    "kmedoids": stck.KMedoids,
    "hdbscan": stck.HDBSCAN,
    "divisive": stck.DivisiveClustering,
    "mixture": stck.MultinomialMixture,
}


def cluster(
    *files: Path,
    n_clusters: Annotated[str | None, Parameter(name=["--n-clusters", "-k"])] = None,
    output: Output = None,
    report: Path | None = None,
    save: Path | None = None,
    save_training: bool = False,
    saved: Annotated[Path | None, Parameter(name="--model")] = None,
    method: Literal["graph", "kmedoids", "hdbscan", "divisive", "mixture"] | None = None,
    criterion: Literal["silhouette", "hartigan", "consistency"] | None = None,
    solver: Literal["fasterpam", "sklearn-extra"] | None = None,
    min_cluster_size: int | None = None,
    max_mse: float | None = None,
    max_samples: int | None = None,
    reading: ReadingOptions = ReadingOptions(),
    kernel: KernelOptions = KernelOptions(),
    running: RunningOptions = RunningOptions(),
) -> None:
    """Cluster trajectories, and write the columns trajectory, cluster, is_medoid, start and end.

    Parameters
    ----------
    files
        Files, folders or patterns of trajectories.
    n_clusters
        The number of clusters. By default graph, kmedoids and divisive choose it.
    output
        A .csv, .parquet, .geojson or .gpkg file. Without it, CSV goes to standard output.
    report
        An HTML file that shows the clusters.
    save
        A .stck file to keep the fitted model in.
    save_training
        Keep the whole training set in that file too, with its metadata.
    saved
        A saved model, whose clusters the trajectories are put in.
    method
        By default graph for single objects, which finds communities of nearest neighbours, and
        kmedoids for plays. hdbscan labels noise -1. divisive splits by kernel PCA. mixture fits
        bags of positions and directions.
    criterion
        kmedoids: how to choose the number of clusters; silhouette by default.
    solver
        kmedoids: the library that finds the medoids; fasterpam by default.
    min_cluster_size
        hdbscan: the size of the smallest cluster.
    max_mse
        divisive: stop at this mean squared error.
    max_samples
        Past this many trajectories, 5000 by default, graph and kmedoids take a sample, and divisive
        embeds.
    """
    if not files:
        raise StckError("Name a file of trajectories.")
    check_outputs([*files, saved], output, report, save)
    count = number_or_auto("-k", n_clusters, int)
    options = {
        "n_clusters": None if count == "auto" and method == "divisive" else count,
        "criterion": criterion,
        "solver": solver,
        "min_cluster_size": min_cluster_size,
        "max_mse": max_mse,
        "max_samples": max_samples,
    }
    if saved is not None:
        model = ready(
            stck.load(saved), saved, Clusterer, running, method=method, **options, **kernel.given()
        )
    else:
        method = method or ("kmedoids" if criterion or solver else None)
        options |= running.keywords()
        model = _build(method or "graph", kernel, reading, options)
    with open_result(output) as result:
        trajectories = reading.read(*files)
        result.check(trajectories)
        if saved is None and method is None and not trajectories.layout.is_single:
            model = _build("kmedoids", kernel, reading, options)  # plays have no gaps between them
        _, labels, medoids = clusters_of(model if saved else model.fit(trajectories), trajectories)
        is_medoid = np.zeros(len(labels), bool)
        if labels is model.labels_:
            is_medoid[model.medoid_indices_] = True
        columns = {"trajectory": trajectories.ids, "cluster": labels, "is_medoid": is_medoid}
        result.write(pd.DataFrame(columns | start_and_end(trajectories.layout)), trajectories)
    noise = f", and {n_noise:,} as noise" if (n_noise := int((labels < 0).sum())) else ""
    print(
        f"stck: {len(labels) - n_noise:,} trajectories in {len(medoids)} clusters{noise}.",
        file=sys.stderr,
    )
    say_how_it_scaled(model)
    save_model(save, model, save_training)
    write_report(report, model, trajectories)


def _build(
    method: str, kernel: KernelOptions, reading: ReadingOptions, options: dict[str, Any]
) -> Any:
    measure = kernel.build(reading)
    if method != "mixture":
        options = options | {"kernel" if method == "divisive" else "metric": measure}
    elif measure is not None:
        raise StckError("The kernel's options do not apply to --method mixture.")
    return build(METHODS[method], f"--method {method}", **options)
