import numpy as np
import pytest

import stck
from stck import STCK, StckError, memory
from stck.engine.convolution import sums
from stck.engine.scheduling import tiles, workers
from stck.spatial import Centroid
from tests import oracle
from tests.samples import assert_close, walks

TRACKS = walks(np.random.default_rng(0).integers(1, 40, 37))


@pytest.mark.parametrize("passes", [None, 2])
def test_tiles_jobs_and_batches_change_no_bit(monkeypatch, passes):
    kernel = STCK(passes=passes).fit(TRACKS)

    def matrices():
        pairs = [
            (TRACKS, None),
            (TRACKS[:1], TRACKS),
            (TRACKS, TRACKS[:2]),
            (TRACKS[:20], TRACKS[10:]),
        ]
        return [stck.gram(X, Y, kernel) for X, Y in pairs]

    whole = matrices()
    monkeypatch.setattr(sums.Convolution, "side", tiles.Side(5, 90))
    monkeypatch.setattr(sums, "SPAN", 7)
    monkeypatch.setattr(workers, "BATCH_SECONDS", 1e-9)
    assert all((cut == uncut).all() for cut, uncut in zip(matrices(), whole, strict=True))


def test_pieces_of_long_tracks_add_up(monkeypatch):
    monkeypatch.setattr(sums, "PIECE", 6)
    K = stck.gram(TRACKS, kernel=STCK(Centroid(2.0), normalize=False))
    assert_close(K, oracle.rbf_gram(TRACKS, 2.0), 1e-13)


def test_pieces_of_a_band_add_up(monkeypatch):
    whole = stck.gram(TRACKS, kernel=STCK(passes=3))
    monkeypatch.setattr(sums, "BAND_PIECE_PAIRS", 20)
    assert_close(stck.gram(TRACKS, kernel=STCK(passes=3)), whole, 1e-13)


def test_equal_tracks_are_at_distance_zero():
    (long,), (team,) = walks([1500]), walks([9], 5, 2)
    assert stck.distances([long, TRACKS[0], long])[0, 2] == 0
    assert stck.distances([team, team[:, ::-1], team + 1])[0, 1] == 0


def test_float32_is_the_rounded_float64_result():
    K = stck.gram(TRACKS, dtype="float32")
    assert K.dtype == np.float32
    assert (stck.gram(TRACKS).astype(np.float32) == K).all()


def test_out_is_an_array_or_a_file(tmp_path):
    K, array = stck.gram(TRACKS), np.zeros((37, 37), order="F")
    assert stck.gram(TRACKS, out=array) is array
    assert (array == K).all()
    assert (stck.gram(TRACKS, out=tmp_path / "gram.npy") == K).all()
    assert (np.load(tmp_path / "gram.npy") == K).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": "int32"}, "dtype must be"),
        ({"dtype": "nonsense"}, "dtype must be"),
        ({"out": np.zeros((2, 2))}, r"shape \(37, 37\)"),
        ({"out": np.zeros((37, 37), int)}, "dtype must be"),
        ({"out": "gram.csv"}, "ends in .npy"),
        ({"out": "missing/gram.npy"}, "does not exist"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"progress": "yes"}, "progress must be"),
        ({"backend": "tpu"}, "backend must be"),
        ({"Y": STCK()}, "by name"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(StckError, match=message):
        stck.gram(TRACKS, **options)


def test_a_matrix_that_cannot_fit_is_refused_with_the_ways_out(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    many = np.zeros((20_000, 1, 2))
    with pytest.raises(MemoryError, match=r"20,000 x 20,000 .* 2\.98 GiB .* out=.* dtype="):
        stck.gram(many)
    with pytest.raises(
        stck.MatrixTooLargeError, match=r"HDBSCAN on 7,000 trajectories needs 1\.10 GiB"
    ):
        stck.HDBSCAN().fit(many[:7000])


@pytest.mark.parametrize(
    ("line", "folder", "limit", "used"),
    [
        ("0::/a/b", "a", "memory.max", "anon"),
        ("4:memory:/a", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_counts(monkeypatch, tmp_path, line, folder, limit, used):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / limit).write_text("5000\n")
    (tmp_path / folder / "memory.stat").write_text(f"file 999\n{used} 1000\n")
    (tmp_path / "own").write_text(f"2:cpu:/\n{line}\n")
    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    assert memory.available_memory() == 4000


def test_progress_goes_to_standard_error_when_asked(capsys):
    stck.gram(TRACKS)
    assert "%" not in capsys.readouterr().err
    stck.gram(TRACKS, progress=True)
    output = capsys.readouterr()
    assert "100%" in output.err
    assert not output.out
