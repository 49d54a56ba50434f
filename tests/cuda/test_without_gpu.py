"""What can be checked of the GPU's loops anywhere. Each needs a process of its own."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.cuda.cases import cases
from tests.samples import ROOT, run_python

needs_the_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs numba-cuda")
NAMES = list(cases((3, 4)))
ATTEMPT = """
    def attempt(work):
        try:
            work()
        except stck.StckError as error:
            print(error)
"""


def run_module(name, **environment):
    command = [sys.executable, "-m", f"tests.cuda.{name}"]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@needs_the_extra
def test_the_simulator_agrees_with_the_cpu():
    assert run_module("simulate", NUMBA_ENABLE_CUDASIM="1") == NAMES


@needs_the_extra
def test_every_kernel_compiles_to_ptx():
    assert run_module("compile_to_ptx") == NAMES


@needs_the_extra
def test_what_has_no_gpu_loop_is_refused_by_name():
    code = """
    class Mine(stck.spatial.SpatialKernel):
        def features(self, positions):
            return positions[:, 0]
        similarity = staticmethod(lambda a, b: 1.0)
    for metric in stck.STCK(passes=2), stck.Hausdorff(), stck.STCK(Mine()), stck.DTW(Mine()):
        attempt(lambda: stck.distances(walks([3, 9]), metric=metric, backend="cuda"))
    """
    lines = run_python(ATTEMPT + code, NUMBA_ENABLE_CUDASIM="1").stdout.splitlines()
    names = ["STCK with passes", "Hausdorff", "STCK(spatial=Mine())", "DTW(spatial=Mine())"]
    for line, name in zip(lines, names, strict=True):
        assert line.startswith(name)
        assert "does not run on the GPU" in line


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("stck.engine.backends.find_spec = lambda name: None", 'pip install ".[cuda]"'),
        pytest.param("np.__version__ = '2.5.0'", "NumPy below 2.5", marks=needs_the_extra),
        pytest.param("pass", "found no NVIDIA GPU", marks=needs_the_extra),
    ],
)
def test_a_missing_part_gives_one_message_and_the_cpu_still_works(condition, message):
    code = f"""
    import sys
    print(stck.gram(walks([3, 4]))[0, 0], "numba.cuda.dispatcher" in sys.modules)
    {condition}
    attempt(lambda: stck.gram(walks([3, 4]), backend="cuda"))
    print(stck.gram(walks([3, 4]))[0, 0])
    """
    before, error, after = run_python(ATTEMPT + code, CUDA_VISIBLE_DEVICES="").stdout.splitlines()
    assert (before, after) == ("1.0 False", "1.0")
    assert message in error
