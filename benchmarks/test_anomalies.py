"""How well the detector does on labelled scenes, and what the zone method costs on a large one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import stck
from benchmarks import scenes

pytestmark = pytest.mark.filterwarnings("ignore::stck.errors.StckWarning")

N_DRAWS = 10
SCENES = ("vmt", "traffic")
KERNELS = [
    None,
    stck.STCK(),
    stck.GAK(),
    stck.ZoneKernel(),
    stck.ZoneKernel(speed_shape=True),
    *(
        stck.ZoneKernel(zones=zones, speed_shape=speed_shape)
        for zones in ("dirac", "border")
        for speed_shape in (False, True)
    ),
    stck.DTW(),
    stck.Hausdorff(),
]
CASES = [
    stck.AnomalyDetector(kernel, rule)
    for rule in ("conformal", "mse")
    for kernel in KERNELS
    if rule == "conformal" or (kernel is not None and kernel.positive_semidefinite)
]


def draws(name, seeds):
    tracks, _ = scenes.scene(name)
    return (scenes.hold_out(tracks, seed) for seed in seeds)


@pytest.mark.parametrize("detector", CASES, ids=repr)
def test_unseen_routes(record, detector):
    is_default = detector.kernel is None and detector.rule == "conformal"
    hold_out_routes(record, detector, range(N_DRAWS), (0.94, 0.9) if is_default else (None, None))


@pytest.mark.parametrize("kernel", [None, stck.GAK(), stck.DTW()], ids=repr)
def test_unseen_routes_in_more_draws(record, kernel):
    """Which routes are held out matters much, so ten draws are a rough estimate."""
    hold_out_routes(record, stck.AnomalyDetector(kernel), range(1000, 1100), (None, None))


def hold_out_routes(record, detector, seeds, targets):
    def shares(training, usual, unseen):
        detector.fit(training)
        return np.mean(detector.predict(usual) == 1), np.mean(detector.predict(unseen) == -1)

    by_scene = np.array(
        [np.mean([shares(*draw) for draw in draws(s, seeds)], axis=0) for s in SCENES]
    )
    work = f"{detector.kernel or stck.Motion()!r}, {detector.rule}, {len(seeds)} draws"
    for what, column, target in zip(("kept", "caught"), by_scene.T, targets, strict=True):
        pairs = zip(SCENES, column, strict=True)
        figures = ", ".join(f"{scenes.scene(name)[1]} {share:.3f}" for name, share in pairs)
        record(work, what, figures, column.mean(), at_least=target)


@pytest.mark.parametrize("name", SCENES)
def test_spoiled_tracks(record, name):
    tracks, source = scenes.scene(name)
    size = 0.15 * np.linalg.norm(np.ptp(tracks.layout.positions, axis=0))
    changes = {
        "Reversed": (scenes.reverse, "route"),
        "With a detour": (lambda usual: scenes.with_detour(usual, size), "detour"),
        "With a stop": (lambda usual: scenes.with_stop(usual, 3), "pace"),
    }
    found = {work: [] for work in changes}
    for training, usual, _ in draws(name, range(N_DRAWS)):
        detector = stck.AnomalyDetector().fit(training)
        for work, (change, _) in changes.items():
            found[work] += detector.explain(change(usual[:100]))["reason"].tolist()
    for work, (_, reason) in changes.items():
        named = np.array(found[work])
        figures, share = f"caught {np.mean(named != ''):.3f}", np.mean(named == reason)
        record(f"{work}, {source}", f"caught as {reason!r}", figures, share, at_least=0.5)


def test_labelled_anomalies(record):
    tracks, source = scenes.scene("vmt")
    if "anomaly" not in tracks.metadata:
        pytest.skip("the labels are in STCK_DATA's vmt.parquet")
    scores = stck.AnomalyDetector().fit(tracks).score_samples(tracks)
    area = roc_auc_score(tracks.metadata["anomaly"], -scores)
    record(f"Labelled anomalies, {source}", "ROC AUC", "", area, at_least=0.89)


ZONE_METHOD = """
import resource, time, stck
from benchmarks import scenes

def stage(name, work):
    start, result = time.perf_counter(), work()
    print(f"{name}: {time.perf_counter() - start:.1f} s")
    return result

warm, _ = stck.datasets.make_traffic(200, random_state=0)
stck.AnomalyDetector(stck.ZoneKernel()).fit(warm)
tracks, source = stage("read", lambda: scenes.scene("grand_central"))
kernel = stage("zones", lambda: stck.ZoneKernel().fit(tracks))
stage("strings", lambda: kernel.strings(tracks))
stage("matrix", lambda: stck.gram(tracks, kernel=kernel).shape)
stage("DivisiveClustering.fit", lambda: stck.DivisiveClustering(kernel).fit(tracks))
new = scenes.reverse(tracks)  # the detector would recognise its training tracks
for rule in ("conformal", "mse"):
    detector = stage(f"{rule}, fit", lambda: stck.AnomalyDetector(kernel, rule).fit(tracks))
    stage(f"{rule}, explain", lambda: detector.explain(new))
print(source)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB on Linux")
def test_the_zone_method_on_a_large_scene(record):
    command = [sys.executable, "-c", ZONE_METHOD]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    *stages, source, peak = output.splitlines()
    for name, seconds in (stage.split(": ") for stage in stages):
        record(f"Zone method, {source}: {name}", "", seconds, None)
    record(f"Zone method, {source}: memory", "GiB at the peak", "", float(peak), at_most=4)
