"""Every kernel that runs on the GPU, each with data for it."""

import numpy as np

import stck
from stck import spatial
from tests import samples


def cases(lengths):
    """name -> (measure, trajectories). Each formula and each loop appears at least once."""
    found = {}
    temporal = [kernel for kernel, _ in samples.TEMPORAL.values()]
    for index, (name, case) in enumerate(samples.SPATIAL.items()):
        plays = samples.pack(*samples.plays(lengths, absent=0.2, on_grid=case.on_grid))
        found[f"stck-{name}"] = stck.STCK(case.kernel, temporal[index % len(temporal)]), plays
    teams, tracks = samples.walks(lengths, 4, 3), samples.walks(lengths)
    plays = samples.pack(*samples.plays(lengths, absent=0.2))
    return found | {
        "stck": (stck.STCK(), tracks),
        "stck-tol": (stck.STCK(tol=0.3), plays),
        "stck-3d": (stck.STCK(), teams),
        "stck-20d": (stck.STCK(), samples.walks(lengths, 20)),
        "motion": (stck.Motion(), tracks),
        "motion-plays": (stck.Motion(directed=False), plays),
        "gak": (stck.GAK(), tracks),
        "gak-far-apart": (stck.GAK(0.3, log=True), tracks),
        "gak-very-far-apart": (stck.GAK(0.001, log=True), tracks),
        "gak-band": (stck.GAK(band=int(np.median(lengths)) // 2 + 1, log=True), tracks),
        "dtw": (stck.DTW(), tracks),
        "dtw-band": (stck.DTW(band=2), tracks),
        "dtw-distribution": (stck.DTW(spatial.Distribution()), plays),
        "dtw-3d-distribution": (stck.DTW(spatial.Distribution(), band=3), teams),
        "zones": (stck.ZoneKernel(6, speed_shape=True), tracks),
        "zones-dirac": (stck.ZoneKernel(3, "dirac"), tracks),
        "zones-border": (stck.ZoneKernel(6, "border", speed_shape=True, band=4), tracks),
    }


def matrix(measure, X, Y=None, **options):
    compute = stck.distances if isinstance(measure, stck.DTW) else stck.gram
    return compute(X, Y, measure, **options)
