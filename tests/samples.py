"""Seeded inputs, and each built-in kernel beside its oracle."""

import os
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stck
from stck import spatial, temporal
from tests import oracle

ROOT = Path(__file__).parents[1]
GROUPS = ["ball", "team", "team", "team", "rivals", "rivals"]


def walks(lengths, *shape, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(n, *(shape or (2,)))).cumsum(axis=0) for n in lengths]


def plays(lengths=(1, 2, 5, 11, 19), dims=2, absent=0.0, on_grid=False, seed=0):
    """Arrays of a ball and two teams, and irregular times for them."""
    rng = np.random.default_rng(seed)
    tracks = walks(lengths, len(GROUPS), dims, seed=seed)
    if on_grid:
        tracks = [rng.integers(1, 4, track.shape).astype(float) for track in tracks]
    for track in tracks:
        is_absent = rng.random(track.shape[:2]) < absent
        is_absent[0, :2] = False
        track[is_absent] = np.nan
    return tracks, [rng.integers(1, 5, n).cumsum() for n in lengths]


class Spatial(NamedTuple):
    kernel: spatial.SpatialKernel
    make_term: object  # tracks -> the oracle's term for one group
    on_grid: bool = False

    @property
    def oracle_groups(self):
        return list("abcdef") if isinstance(self.kernel, spatial.ObjectWise) else GROUPS


def _point_kernel(kind, name):
    def make_term(tracks):
        return oracle.centroid(name, oracle.auto_sigma(tracks))

    return Spatial(kind(elementary=name), make_term, on_grid=name == "dirac")


WIDTHS = {"ball": 2.0, "team": 3.0, "rivals": 1.0}
SPATIAL = {
    "distribution": Spatial(
        spatial.Distribution(WIDTHS, 0.2), lambda _: oracle.distribution(WIDTHS, 0.2)
    ),
    **{
        f"{kind.__name__.lower()}-{name}": _point_kernel(kind, name)
        for kind in (spatial.Centroid, spatial.ObjectWise)
        for name in ("rbf", "laplacian", "linear", "dirac")
    },
    "counts": Spatial(
        spatial.Counts(),
        lambda tracks: oracle.counts(set(map(tuple, oracle.all_positions(tracks)))),
        True,
    ),
    "multinomial": Spatial(spatial.Multinomial(), lambda _: oracle.multinomial(), True),
}
TEMPORAL = {
    "gaussian": (temporal.Gaussian(0.3), oracle.gaussian(0.3)),
    "triangular": (temporal.Triangular(0.4), oracle.triangular(0.4)),
    "uniform": (temporal.Uniform(0.2), oracle.uniform(0.2)),
    "constant": (temporal.Constant(), oracle.constant()),
}


def pack(tracks, times=None):
    return stck.Trajectories.from_arrays(tracks, times, GROUPS)


def assert_close(actual, expected, tolerance=1e-10):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def python_command(code):
    prelude = "import numpy as np, stck\nfrom tests.samples import walks\n"
    return [sys.executable, "-c", prelude + textwrap.dedent(code)]


def run_python(code, **environment):
    """Run `code` in a new process, which must succeed."""
    result = subprocess.run(
        python_command(code),
        capture_output=True,
        text=True,
        timeout=200,
        cwd=ROOT,
        env=os.environ | environment,
    )
    assert result.returncode == 0, result.stderr
    return result


def with_features(tracks, **features):
    """Each feature has one value for each row."""
    return stck.Trajectories(replace(tracks.layout, features=features))
