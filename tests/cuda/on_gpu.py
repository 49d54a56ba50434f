"""Checks on a real GPU. `make test-gpu` runs them, and they fail where there is none."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import stck
from stck.engine.cuda import alignment, convolution, device
from stck.engine.scheduling.tiles import Side
from tests import oracle
from tests.cuda.cases import cases, matrix
from tests.samples import assert_close, walks

pytestmark = pytest.mark.filterwarnings("ignore:.*differ in length")

CASES = cases([1, 2, 3, 300, 1100, *np.random.default_rng(0).integers(4, 70, 150)])


@pytest.mark.parametrize("name", CASES)
def test_the_gpu_agrees_with_the_cpu(name):
    measure, data = CASES[name]
    for X, Y in (data, None), (data[:3], data), (data, data[5:9]):
        actual, expected = matrix(measure, X, Y, backend="cuda"), matrix(measure, X, Y)
        np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("stck")])
def test_single_precision_is_close(name):
    assert_close(matrix(*CASES[name], backend="cuda-float32"), matrix(*CASES[name]), 1e-5)


@pytest.mark.parametrize("name", ["stck", "stck-distribution", "gak", "gak-band", "dtw-band"])
def test_tiles_and_launches_change_no_bit(monkeypatch, name):
    whole = matrix(*CASES[name], backend="cuda")
    monkeypatch.setattr(device, "MAX_SCRATCH", 2**17)
    for module, loop in (
        (convolution, convolution.CudaConvolution),
        (alignment, alignment.CudaAlignment),
    ):
        monkeypatch.setattr(module, "LAUNCH_WORK", 2**22 if module is convolution else 2**30)
        monkeypatch.setattr(loop, "side", Side(60, 2000))
    assert (matrix(*CASES[name], backend="cuda") == whole).all()


@pytest.mark.parametrize(("a", "b", "expected"), oracle.HARD_LOG_GAK)
def test_gak_neither_overflows_nor_underflows(a, b, expected):
    assert_close(stck.gram([a], [b], stck.GAK(1, log=True), backend="cuda"), expected, 1e-6)


@pytest.mark.parametrize("backend", ["cuda", "cuda-float32"])
@pytest.mark.parametrize(
    "metric", [stck.STCK(), stck.GAK(), stck.DTW(), stck.ZoneKernel()], ids=repr
)
def test_equal_tracks_are_at_distance_zero_beside_a_wild_fix(metric, backend):
    tracks = walks([1500, 7, 33, 20])
    tracks[3][5] = 1e12
    D = stck.distances([*tracks, tracks[0]], metric=metric, backend=backend)
    assert D[0, -1] == D.diagonal().max() == 0
    np.testing.assert_allclose(D, stck.distances([*tracks, tracks[0]], metric=metric), rtol=1e-4)


def test_learners_use_the_gpu(monkeypatch):
    tracks, _ = stck.datasets.make_traffic(120, random_state=0)
    expected = stck.AnomalyDetector().fit(tracks[:80]).p_values(tracks[80:])
    monkeypatch.setattr(stck.engine.scheduling.workers.Workers, "run", None)
    actual = stck.AnomalyDetector(backend="cuda").fit(tracks[:80]).p_values(tracks[80:])
    assert (actual == expected).all()


def test_python_threads_share_the_gpu():
    whole = matrix(*CASES["stck"], backend="cuda")
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(lambda _: matrix(*CASES["stck"], backend="cuda"), range(12))
        assert all((result == whole).all() for result in results)


@pytest.mark.parametrize("kernel", [stck.STCK(), stck.GAK()], ids=repr)
def test_ctrl_c_stops_a_huge_pair_and_the_gpu_carries_on(kernel):
    small = stck.gram(walks([9, 9]), kernel=kernel, backend="cuda")
    # Uninterrupted, this would take minutes.
    tracks = stck.Trajectories.from_arrays(
        walks([100_000 if isinstance(kernel, stck.GAK) else 2_000_000] * 8)
    )
    fitted = stck.measures.base.fitted(kernel, tracks[:1])
    step = device.Pace.step

    def interrupt_at_once(self, share):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        device.Pace.step = step

    device.Pace.step = interrupt_at_once
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        stck.gram(tracks, kernel=fitted, backend="cuda")
    assert (stck.gram(walks([9, 9]), kernel=kernel, backend="cuda") == small).all()
