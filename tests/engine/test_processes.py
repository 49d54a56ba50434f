"""Threads, forks, signals and the disk cache, in real processes."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import ROOT, python_command, run_python

LIBRARIES = Path(sys.prefix, "lib")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and rlimits")


@on_linux
@pytest.mark.parametrize("layer", ["workqueue", "omp", "tbb"])
def test_python_threads_and_forked_children_get_the_right_result(layer):
    if layer == "tbb" and not list(LIBRARIES.glob("libtbb.so*")):
        pytest.skip("the package tbb is not installed")
    code = """
        import multiprocessing
        from concurrent.futures import ThreadPoolExecutor
        tracks = walks([100] * 40)
        K = stck.gram(tracks)
        def agrees(_):
            return bool((stck.gram(tracks) == K).all())
        with ThreadPoolExecutor(4) as threads:
            print(all(threads.map(agrees, range(12))))
        with multiprocessing.get_context("fork").Pool(2) as children:
            print(all(children.map_async(agrees, range(2)).get(60)))
    """
    result = run_python(code, NUMBA_THREADING_LAYER=layer, LD_LIBRARY_PATH=str(LIBRARIES))
    # With TBB, Numba may remark on the fork in between.
    assert re.findall("True|False", result.stdout) == ["True", "True"]


@on_linux
def test_a_child_that_imports_only_after_the_fork_gets_the_right_result():
    code = """
import os, numba, numpy as np
@numba.njit(parallel=True)
def total(n):
    result = 0
    for i in numba.prange(n):
        result += i
    return result
total(99)
if os.fork():
    print(os.wait()[1])
else:
    import stck
    tracks = np.random.default_rng(0).normal(size=(40, 100, 2))
    os._exit(int((stck.gram(tracks, n_jobs=2) != stck.gram(tracks, n_jobs=1)).any()))
    """
    environment = os.environ | {"NUMBA_THREADING_LAYER": "omp"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"0\n"


@on_linux
def test_ctrl_c_stops_a_single_huge_pair_and_the_process_carries_on():
    # Uninterrupted, this would take many minutes.
    code = """
        import signal
        from stck.engine.scheduling.workers import Workers
        signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
        launch = Workers._launch
        def announce(*arguments):
            launch(*arguments)
            print("running", flush=True)
        Workers._launch = staticmethod(announce)
        try:
            stck.gram(walks([2_000_000] * 2))
        except KeyboardInterrupt:
            print(stck.gram(walks([300] * 9))[0, 0])
    """
    with subprocess.Popen(
        python_command(code), stdout=subprocess.PIPE, text=True, cwd=ROOT
    ) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0].endswith("1.0\n")
        finally:
            process.kill()


@on_linux
@pytest.mark.parametrize("metric", ["GAK(1)", "DTW()", "Hausdorff()"])
def test_ctrl_c_reaches_into_one_huge_alignment(metric):
    # Uninterrupted, each would outlast the timeout of `run_python`.
    code = f"""
        import signal
        from stck.engine.scheduling.workers import Workers
        (track,), metric, launch = walks([4_000_000]), stck.{metric}, Workers._launch
        small = stck.distances(walks([300] * 9), metric=metric)
        def interrupt_soon(*arguments):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            Workers._launch = staticmethod(launch)
            launch(*arguments)
        Workers._launch = staticmethod(interrupt_soon)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            stck.distances([track], [track], metric)
        except KeyboardInterrupt:
            print((stck.distances(walks([300] * 9), metric=metric) == small).all())
    """
    assert run_python(code).stdout == "True\n"


@on_linux
@pytest.mark.parametrize("long_job", [2**24, 0], ids=["in the caller", "watched from aside"])
def test_no_interrupt_is_lost_between_batches(long_job):
    code = f"""
        import signal
        from stck.engine.scheduling import workers
        tracks = stck.Trajectories.from_arrays(walks([60] * 4000))
        kernel = stck.STCK().fit(tracks)
        stck.gram(tracks[:100], kernel=kernel)
        def interrupt_soon(self, *arguments, run=workers.Workers.run):
            signal.setitimer(signal.ITIMER_REAL, delay)
            workers.Workers.run = run
            run(self, *arguments)
        workers.LONG_JOB = {long_job}
        workers.BATCH_SECONDS = 1e-9  # so that most of the time goes to starting batches
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for delay in np.linspace(0.001, 0.004, 100):
            workers.Workers.run = interrupt_soon
            try:
                stck.gram(tracks, kernel=kernel)
            except KeyboardInterrupt:
                continue
            print("lost")
            break
    """
    assert run_python(code).stdout == ""


@on_linux
def test_an_address_space_limit_counts():
    code = """
        import psutil, resource
        room = psutil.Process().memory_info().vms + 2**29
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
        try:
            stck.gram(np.zeros((12_000, 1, 2)))
        except stck.MatrixTooLargeError as error:
            print(error)
    """
    assert re.search("needs 1.07 GiB.*out=.*dtype=.*Embedding", run_python(code).stdout)


def test_only_the_first_process_compiles_and_it_says_so(tmp_path):
    code = """
        from numba.core.event import install_recorder
        tracks = walks([200] * 20, 3, 2)
        stck.gram(tracks)
        with install_recorder("numba:compile") as recorder:
            for n in range(1, 21):
                parts = stck.spatial.Distribution(n, 1 / n), stck.temporal.Gaussian(n)
                kernel = stck.STCK(*parts, normalize=n % 2)
                stck.distances(tracks[:n], tracks, kernel, dtype="float32")
        print(len(recorder.buffer))
    """
    first, second = (run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("compiling") == 1
    assert second.stderr == ""
    assert first.stdout == second.stdout == "0\n"


def test_an_edit_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    shutil.copytree(ROOT / "stck", tmp_path / "stck", ignore=shutil.ignore_patterns("__pycache__"))
    code = (
        "import stck; kernel = stck.STCK(None, stck.temporal.Constant(), normalize=False); "
        "print(stck.gram([[0]], kernel=kernel)[0, 0])"
    )
    command, source = [sys.executable, "-B", "-c", code], tmp_path / "stck/measures/temporal.py"
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "1.0\n"
    source.write_text(source.read_text().replace("return 1.0, 0.0", "return 2.0, 0.0"))
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "2.0\n"


def test_a_read_only_install_without_a_home_works_uncached(tmp_path):
    # A file in each folder's place keeps even root from writing there.
    shutil.copytree(ROOT / "stck", tmp_path / "stck", ignore=shutil.ignore_patterns("__pycache__"))
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    before, home = set(tmp_path.rglob("*")), str(tmp_path / "stck/py.typed/home")
    homeless = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], home)
    command = [sys.executable, "-c", "import stck; print(stck.gram([[0, 1], [3]])[0, 0])"]
    result = subprocess.run(command, cwd=tmp_path, env=homeless, capture_output=True, text=True)
    assert (result.stdout, "compiling" in result.stderr) == ("1.0\n", True)
    assert set(tmp_path.rglob("*")) == before


@on_linux
def test_a_full_disk_leaves_no_output_and_no_traceback(tmp_path):
    code = f"""
        import resource, signal
        from stck.cli import main
        stck.gram(stck.read("data/plays.csv"))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        for command in ("gram -o a.npy", "gram -o a.csv", "cluster --save a.stck"):
            *words, name = command.split()
            assert main([*words, "{tmp_path}/" + name, "data/plays.csv"]) == 2
    """
    named = re.findall(r"/(\S+): File too large", run_python(code).stderr)
    assert [Path(path).name for path in named] == ["a.npy", "a.csv", "a.stck"]
    assert list(tmp_path.iterdir()) == []


def test_importing_loads_no_solver_no_extra_and_no_command_line():
    late = "hdbscan kmedoids cyclopts tqdm kloppy matplotlib jinja2 distributed pyproj gpxpy"
    code = f"import sys; print(set({late.split()}) & set(sys.modules))"
    assert run_python(code).stdout == "set()\n"


@on_linux
def test_long_alignments_read_no_freed_memory():
    code = """
        far_apart = [np.zeros(20_000), np.ones(20_000)]
        print(stck.distances(far_apart, metric=stck.DTW())[0, 1] ** 2)
    """
    spoiling = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"
    assert float(run_python(code, GLIBC_TUNABLES=spoiling).stdout) == pytest.approx(20_000)
