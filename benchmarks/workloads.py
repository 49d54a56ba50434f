"""The data that the benchmarks run on."""

import os
from pathlib import Path

import numpy as np

import stck


def walks(lengths, *shape, seed=0):
    """Random walks that start all over a scene."""
    rng = np.random.default_rng(seed)
    return [
        rng.uniform(0, 60, shape[-1]) + rng.normal(size=(length, *shape)).cumsum(axis=0)
        for length in lengths
    ]


def ragged_tracks(n):
    """`n` vehicle tracks from STCK_DATA, or generated ones of similar lengths; and their name."""
    if folder := os.environ.get("STCK_DATA"):
        tracks = stck.read(Path(folder) / "vmt.parquet")
        return [track.positions for track in tracks[:: len(tracks) // n]], "vmt"
    lengths = np.random.default_rng(0).lognormal(4.4, 0.5, n).astype(int)
    return walks(lengths, 2), "generated ragged"
