"""Tiles, threads, and where a matrix goes."""

from stck.engine.scheduling.leaves import LEAF, as_leaves, squared_bounds, squared_reach
from stck.engine.scheduling.nearest import Nearest, Neighbours, Selection, Within
from stck.engine.scheduling.output import Out, open_matrix
from stck.engine.scheduling.remote import RemoteSource, connected, is_cluster
from stck.engine.scheduling.scheduler import Progress, progress_bar, walk
from stck.engine.scheduling.sources import PairLoop, Remembered, Source, Values
from stck.engine.scheduling.tiles import Side, Tile, runs_of
from stck.engine.scheduling.workers import Workers

__all__ = [
    "LEAF",
    "Nearest",
    "Neighbours",
    "Out",
    "PairLoop",
    "Progress",
    "Remembered",
    "RemoteSource",
    "Selection",
    "Side",
    "Source",
    "Tile",
    "Values",
    "Within",
    "Workers",
    "as_leaves",
    "connected",
    "is_cluster",
    "open_matrix",
    "progress_bar",
    "runs_of",
    "squared_bounds",
    "squared_reach",
    "walk",
]
