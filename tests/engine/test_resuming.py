import errno
import shutil
import signal
import subprocess

import numpy as np
import pytest

import stck
from stck import STCK, StckError
from stck.engine.convolution import sums
from stck.engine.scheduling import matrix_file, tiles
from stck.engine.scheduling.output import open_matrix
from tests.samples import ROOT, python_command, walks

TRACKS = walks([9] * 40)
N_TILES = 15


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(sums.Convolution, "side", tiles.Side(8, 999))
    monkeypatch.setattr(matrix_file, "CHECKPOINT_SECONDS", 0)
    return tmp_path / "gram.npy"


@pytest.fixture
def run(path, monkeypatch):
    """Fail at a tile if told to, and return the number of tiles computed."""
    fill = sums.Convolution.fill

    def run(*data, fail_at=None, error=KeyboardInterrupt, **options):
        done = []

        def counted(self, tile, workers):
            if len(done) == fail_at:
                raise error
            done.append(tile)
            return fill(self, tile, workers)

        with monkeypatch.context() as patch:
            patch.setattr(sums.Convolution, "fill", counted)
            stck.gram(*data or [TRACKS], out=path, **options)
        return len(done)

    return run


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize(
    ("data", "dtype"), [([TRACKS], "float64"), ([TRACKS[:24], TRACKS], "float32")]
)
def test_a_stopped_run_is_no_matrix_and_resumes(run, path, monkeypatch, error, data, dtype):
    path.write_text("old")
    with pytest.raises(type(error)):
        run(*data, fail_at=10, error=error, dtype=dtype)
    assert path.read_text() == "old"
    with pytest.raises(ValueError, match="pickle"):
        np.load(f"{path}.partial")
    # On another machine, tiles may have another size.
    monkeypatch.setattr(sums.Convolution, "side", tiles.Side(3, 999))
    assert run(*data, dtype=dtype) == N_TILES - 8
    assert (np.load(path, mmap_mode="r") == stck.gram(*data, dtype=dtype)).all()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "options",
    [
        {"data": [[*TRACKS[:-1], TRACKS[-1] + 1e-9]]},
        {"kernel": STCK(temporal=stck.temporal.Gaussian(0.50001))},
        {"kernel": STCK().fit(TRACKS[:30])},
        {"dtype": "float32"},
        {"backend": "cpu-float32"},
    ],
)
def test_other_data_or_parameters_do_not_resume(run, options):
    with pytest.raises(KeyboardInterrupt):
        run(fail_at=10)
    with pytest.raises(StckError, match="unfinished matrix of other data or parameters"):
        run(*options.get("data", []), **{k: v for k, v in options.items() if k != "data"})
    assert run() < N_TILES


def test_an_edited_formula_does_not_resume(run, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        run(fail_at=10)
    monkeypatch.setattr(stck.temporal.Gaussian, "describe", stck.temporal.Constant.describe)
    with pytest.raises(StckError, match="no longer gives"):
        run()


def test_damaged_and_foreign_files_are_left_alone(run, path):
    with pytest.raises(KeyboardInterrupt):
        run(fail_at=10)
    partial = path.with_name("gram.npy.partial")
    for content, message in ((partial.read_bytes()[:-8], "is damaged"), (b"notes", "is not an")):
        partial.write_bytes(content)
        with pytest.raises(StckError, match=message):
            run()
        assert partial.read_bytes() == content


def test_a_mistake_or_too_small_a_disk_leaves_no_file(path):
    with pytest.raises(StckError, match="passes"):
        stck.gram(TRACKS, kernel=STCK(passes=0), out=path)
    with (
        pytest.raises(StckError, match="but the disk"),
        open_matrix(path, (10**8, 10**8), "float64", lambda _: b""),
    ):
        pass
    assert not list(path.parent.iterdir())


def test_a_killed_process_resumes(run, path):
    code = f"""
        import os, signal
        from stck.engine.convolution import sums
        from stck.engine.scheduling import matrix_file
        from stck.engine.scheduling import tiles
        sums.Convolution.side, matrix_file.CHECKPOINT_SECONDS = tiles.Side(8, 999), 0
        write = matrix_file.MatrixFile.write

        def dying(self, rows, columns, block):
            write(self, rows, columns, block)
            if columns.start == 32:
                os.kill(os.getpid(), signal.SIGKILL)

        matrix_file.MatrixFile.write = dying
        stck.gram(walks([9] * 40), out={str(path)!r})
    """
    assert subprocess.run(python_command(code), cwd=ROOT).returncode == -signal.SIGKILL
    assert not path.exists()
    assert run() == N_TILES - 9
    assert (np.load(path) == stck.gram(TRACKS)).all()


def test_a_second_run_with_one_name_is_refused_and_harms_nothing(path, monkeypatch):
    reached, refusals = matrix_file.MatrixFile.reached, []

    def intrude(self, n_tiles):
        reached(self, n_tiles)
        for write in (
            lambda: stck.gram(TRACKS[::-1], out=path),
            lambda: stck.save(stck.Hausdorff(), path),
        ):
            with pytest.raises(StckError, match=r"Another run is writing .*gram\.npy") as refusal:
                write()
            refusals.append(refusal)

    monkeypatch.setattr(matrix_file.MatrixFile, "reached", intrude)
    assert (stck.gram(TRACKS, out=path) == stck.gram(TRACKS)).all()
    assert len(refusals) == 2 * N_TILES
    assert list(path.parent.iterdir()) == [path]


def test_an_unfinished_matrix_of_format_1_resumes(run, path):
    shutil.copy(ROOT / "tests/engine/unfinished/1.partial", f"{path}.partial")
    assert run() == N_TILES - 8
    np.testing.assert_allclose(np.load(path), stck.gram(TRACKS), rtol=0, atol=1e-12)
