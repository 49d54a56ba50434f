import numpy as np
import pandas as pd
import pytest

import stck
from stck import STCK, StckError, Stream, temporal
from stck.engine.convolution import online
from stck.learners.stream import live
from tests import samples
from tests.samples import GROUPS, assert_close


def assert_equals_the_batch(kernel, references, track, times, groups=GROUPS, every=1):
    stream = Stream(
        kernel, references, None if isinstance(kernel.spatial, stck.spatial.ObjectWise) else groups
    )
    for n, (t, positions) in enumerate(zip(times, track, strict=True), 1):
        values = stream.append(t, positions)
        if n % every == 0:
            so_far = stck.Trajectories.from_arrays([track[:n]], [times[:n]], groups)
            assert_close(
                values, stream.kernel.transform(so_far)[0], 1e-10 * max(abs(values).max(), 1)
            )


@pytest.mark.parametrize(
    ("spatial", "timing", "normalize"),
    [
        ("distribution", "gaussian", True),
        ("distribution", "triangular", False),
        pytest.param("distribution", "uniform", True, marks=pytest.mark.thorough),
        ("centroid-linear", "constant", False),
        ("objectwise-rbf", "gaussian", True),
        ("counts", "gaussian", True),
        pytest.param("multinomial", "triangular", True, marks=pytest.mark.thorough),
    ],
)
def test_every_frame_equals_the_batch(spatial, timing, normalize):
    case = samples.SPATIAL[spatial]
    tracks, times = samples.plays((1, 2, 19, 45, 40), absent=0.3, on_grid=case.on_grid)
    kernel = STCK(case.kernel, samples.TEMPORAL[timing][0], normalize=normalize)
    assert_equals_the_batch(kernel, samples.pack(tracks[:-1], times[:-1]), tracks[-1], times[-1])


@pytest.mark.parametrize(
    "sigma", [pytest.param(0.01, marks=pytest.mark.thorough), 0.035, 0.1, 0.5, 40]
)
def test_long_streams_stay_exact_at_any_width(sigma):
    *references, track = samples.walks([30, 5000, 1200], 1, 2)
    times = np.random.default_rng(0).exponential(size=1200).cumsum() ** 2
    assert_equals_the_batch(
        STCK(temporal=temporal.Gaussian(sigma)), references, track, times, None, 400
    )


def test_a_live_group_may_grow_or_vanish_where_no_reference_does():
    (*references, track), times = samples.plays((9, 14, 12))
    for reference in references:
        reference[:, 5] = np.nan
    track[:4, 5] = track[7:9, 0] = np.nan
    assert_equals_the_batch(STCK(), samples.pack(references), track, times[-1])


def test_each_pair_of_snapshots_is_evaluated_once(monkeypatch):
    counts = []

    def counting(own, row, terms, count, workers):
        counts.append(count)
        return online.spatial_values(own, row, terms, count, workers)

    monkeypatch.setattr(live, "spatial_values", counting)
    stream = Stream(None, samples.walks([7, 9]))
    for t in range(10):
        stream.append(t, [t, 0])
    assert sum(counts) == 10 * 16 + 10 * 11 // 2


def test_frames_as_columns_or_by_group_at_dates():
    tracks, _ = samples.plays((6, 8, 5))
    references = samples.pack(tracks)
    by_columns, by_group = Stream(None, references), Stream(None, references.to_frame())
    for t, frame in enumerate(tracks[2]):
        named = {"team": frame[1:4], "ball": frame[0], "rivals": frame[4:]}
        values = by_group.append(pd.Timestamp("2024-03-31") + pd.Timedelta(seconds=t), named)
        assert_close(by_columns.append(t, frame), values)
    assert_close(values, stck.gram(references)[2])
    by_columns.reset()
    assert_close(by_columns.append(0, frame), stck.gram(samples.pack([frame[None]]), references)[0])


def test_categories():
    table = pd.DataFrame({"trajectory": list("aabbb"), "t": [0, 1, 0, 1, 2], "room": list("xyyzx")})
    references = stck.Trajectories.from_frame(table, position="room")
    stream = Stream(STCK(stck.spatial.Multinomial()), references)
    values = [stream.append(t, room) for t, room in enumerate("yqx")][-1]
    walk = stck.Trajectories.from_frame(table[2:].assign(room=list("yqx")), position="room")
    assert_close(values, stream.kernel.transform(walk)[0])


@pytest.mark.parametrize(
    ("t", "positions", "message"),
    [
        (0, {"ball": [0, 0]}, "must be later"),
        (np.nan, {"ball": [0, 0]}, "finite number"),
        ("2024-01-01", {"ball": [0, 0]}, "mixes numbers with dates"),
        (1, {"ball": [0, 0, 0]}, r"must be \(2,\)"),
        (1, {"ball": [np.inf, 0]}, "infinite"),
        (1, {"referee": [0, 0]}, "'referee' is not among"),
        (1, np.zeros((4, 2)), "Cannot tell which of these 4 objects"),
    ],
)
def test_a_refused_frame_changes_nothing(t, positions, message):
    tracks, _ = samples.plays((6, 2))
    stream = Stream(None, samples.pack(tracks))
    first = stream.append(0, tracks[1][0])
    with pytest.raises(StckError, match=message):
        stream.append(t, positions)
    assert_close(stream.append(0.5, np.full((6, 2), np.nan)), first)
    assert_close(stream.append(1, tracks[1][1])[1], 1)


@pytest.mark.parametrize("kernel", [stck.GAK(), STCK(passes=2), STCK(sampling="distance")])
def test_kernels_that_cannot_stream(kernel):
    with pytest.raises(StckError, match=r"(?i)stream"):
        Stream(kernel, samples.walks([3, 4]))
