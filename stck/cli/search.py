"""`stck search`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from cyclopts import Parameter

import stck
from stck.cli.kernels import KernelOptions
from stck.cli.options import ReadingOptions, RunningOptions
from stck.cli.outputs import Output, check_outputs
from stck.cli.tables import open_result
from stck.errors import StckError, listing, require_count


def search(
    file: Path,
    /,
    *,
    like: Annotated[list[str] | None, Parameter(negative="")] = None,
    other: Annotated[Path | None, Parameter(name="--in")] = None,
    n_neighbors: Annotated[int, Parameter(name=["--n-neighbors", "-n"])] = 5,
    output: Output = None,
    reading: ReadingOptions = ReadingOptions(),
    kernel: KernelOptions = KernelOptions(),
    running: RunningOptions = RunningOptions(),
) -> None:
    """Find the trajectories most like one, and write the columns query, rank, trajectory, distance.

    Parameters
    ----------
    file
        The file that holds the queries.
    like
        A query's id; it may be repeated. Without it, every trajectory is a query.
    other
        The file to search. Without it, the first is searched, and no query finds itself.
    n_neighbors
        How many to find for each query, at most.
    output
        A .csv, .parquet, .geojson or .gpkg file. Without it, CSV goes to standard output.
    """
    check_outputs([file, other], output)
    require_count("-n", n_neighbors)
    model = stck.NearestNeighbors(kernel.build(reading), **running.keywords())
    with open_result(output) as result:
        own = reading.read(file)
        queries = np.arange(len(own)) if like is None else places_of(like, own, file)
        searched = own if other is None else reading.read(other)
        if not (count := min(n_neighbors, len(searched) - (other is None))):
            raise StckError(f"{file} has no other trajectory; name a file to search with --in.")
        result.check(searched)
        model._keep(searched)
        if other is not None or like is None:
            distances, found = model.kneighbors(None if other is None else own[queries], count)
        else:
            distances, found = model.kneighbors(own[queries], count + 1)
            others = np.argsort(found == queries[:, None], kind="stable")[:, :count]
            distances, found = (np.take_along_axis(a, others, 1) for a in (distances, found))
        hits = {
            "query": own.ids[queries].repeat(count),
            "rank": np.tile(np.arange(1, count + 1), len(queries)),
            "trajectory": searched.ids[found.ravel()],
            "distance": distances.ravel(),
        }
        result.write(pd.DataFrame(hits), searched[found.ravel()] if result.is_map else None)


def places_of(ids: list[str], tracks: stck.Trajectories, file: Path) -> np.ndarray:
    places = {str(name): place for place, name in enumerate(tracks.ids)}
    if missing := [name for name in ids if name not in places]:
        raise StckError(
            f"{file} has no trajectory {listing(missing)}; it has {listing(places, 5)}."
        )
    return np.array([places[name] for name in ids])
