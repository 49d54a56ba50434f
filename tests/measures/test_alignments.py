"""GAK, DTW and Hausdorff."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import stck
from stck import DTW, GAK, Hausdorff, StckError, StckWarning, ZoneKernel, spatial
from stck.engine.alignment import bundles, farthest
from stck.engine.scheduling import scheduler, workers
from stck.engine.scheduling.tiles import Side
from stck.measures import widths
from tests import oracle, samples
from tests.samples import assert_close, walks

SHORT = walks([1, 2, 6, 3, 5, 5, 4])
RAGGED = walks(np.random.default_rng(0).integers(1, 60, 45))
MEASURES = [GAK(), DTW(), DTW(band=3), Hausdorff(), ZoneKernel(9), ZoneKernel(9, "border", True)]
every_measure = pytest.mark.parametrize("measure", MEASURES, ids=repr)
may_not_align = pytest.mark.filterwarnings("ignore:.*differ in length")


def squared(p, q):
    return np.sum((p - q) ** 2)


@may_not_align
@pytest.mark.parametrize("band", [None, 1, 2, 3, 7])
def test_gak_sums_every_alignment(band):
    expected = oracle.table_of(oracle.gak, SHORT, lambda p, q: np.exp(-squared(p, q) / 18), band)
    assert_close(stck.gram(SHORT, kernel=GAK(3, band)), oracle.normalised(expected), 1e-13)
    logs = stck.gram(SHORT[:3], SHORT, GAK(3, band, log=True))
    np.testing.assert_allclose(np.exp(logs), expected[:3], rtol=1e-12)


@pytest.mark.parametrize("band", [None, 1, 2])
def test_dtw_takes_the_best_alignment(band):
    expected = oracle.table_of(oracle.dtw, SHORT, squared, band)
    assert_close(stck.distances(SHORT, metric=DTW(band=band)), expected, 1e-13)


@pytest.mark.parametrize("name", ["distribution", "objectwise-rbf", "counts"])
def test_dtw_on_a_spatial_kernel(name):
    case = samples.SPATIAL[name]
    tracks, times = samples.plays((1, 4, 5, 3), absent=0.3, on_grid=case.on_grid)
    term = case.make_term(tracks)
    plays = [
        oracle.snapshots(*play, case.oracle_groups) for play in zip(tracks, times, strict=True)
    ]
    expected = oracle.table_of(
        oracle.dtw, plays, lambda p, q: 2 - 2 * oracle.mean_over_groups(term, p[1], q[1]), 1
    )
    D = stck.distances(samples.pack(tracks, times), metric=DTW(case.kernel, band=1))
    assert_close(D**2, expected**2)
    assert not D.diagonal().any()


@given(st.integers(0, 999), st.sampled_from([(2,), (3, 2), (13,)]))
def test_hausdorff_is_the_farthest_nearest_point(seed, shape):
    tracks = walks(np.random.default_rng(seed).integers(1, 150, 5), *shape, seed=seed)
    tracks.append(tracks[0][::-1] + 1e-3)  # so near that no search stops early
    expected = oracle.table_of(oracle.hausdorff, tracks)
    assert_close(stck.distances(tracks, metric=Hausdorff()), expected, 1e-12)


@pytest.mark.parametrize(("a", "b", "expected"), oracle.HARD_LOG_GAK)
def test_gak_holds_where_rescaling_rows_fails(a, b, expected):
    assert_close(stck.gram([a], [b], GAK(1, log=True)), expected, 1e-6)
    assert_close(stck.gram([b], [a], GAK(1, log=True)), expected, 1e-6)


@given(st.integers(0, 999), st.integers(-9, 2))
def test_the_logarithm_of_gak_is_right_at_any_width(seed, power):
    tracks = walks(np.random.default_rng(seed).integers(1, 14, 3), seed=seed)
    expected = oracle.table_of(oracle.log_gak, tracks, 10.0**power)
    actual = stck.gram(tracks, kernel=GAK(10.0**power, log=True))
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-12)


def test_gak_is_right_on_both_sides_of_the_limit_of_plain_floats():
    # Each of these tracks is farther from the first, and the last passes 2 ** -2000.
    tracks = [np.full((1 + step % 5, 1), step / 2) for step in range(60)]
    actual = stck.gram(tracks, kernel=GAK(1, log=True))
    np.testing.assert_allclose(
        actual[[0, 4, 59]],
        [[oracle.log_gak(tracks[row], b, 1) for b in tracks] for row in (0, 4, 59)],
        rtol=1e-13,
        atol=1e-13,
    )
    assert (stck.gram(tracks[4:5], tracks, GAK(1, log=True)) == actual[4]).all()


@pytest.mark.parametrize("length", [410, 2000, 20_000])
def test_gak_of_a_smooth_track_with_itself_is_one(length):
    track = np.sin(np.linspace(0, 6, length))[:, None] * [1, 2]
    band = 500 if length > 2000 else None  # the cells still pass 2 ** 40,000
    assert stck.gram([track], [track], GAK(band=band)).item() == 1


def test_gak_of_a_huge_jump_is_zero():
    assert stck.gram([[0, 1e8, 0]], [[0, 0, 0]], GAK(1)).item() == 0
    assert stck.gram([[0, 1e59, 0]], [[0, 0, 0]], GAK(1e-120)).item() == 0


def test_a_band_warns_of_the_pairs_that_it_cannot_align():
    tracks = walks([10, 5, 6, 11])
    with pytest.warns(StckWarning, match="3 of 6 pairs differ in length"):
        K = stck.gram(tracks, kernel=GAK(band=5))
    assert np.count_nonzero(K == 0) == 6
    with pytest.warns(StckWarning, match="3 of 8 pairs"):
        assert (stck.gram(tracks[:2], tracks, GAK(band=5)) == K[:2]).all()
    assert stck.gram(tracks, kernel=GAK(band=7)).all()


def test_the_auto_width_is_the_median_distance_times_the_root_of_the_length():
    points = np.concatenate(RAGGED)
    gaps = np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(len(points), 1)]
    assert len(gaps) > widths.N_PAIRS
    expected = np.median(gaps) * np.sqrt(np.median([len(track) for track in RAGGED]))
    assert GAK().fit(RAGGED).sigma_ == pytest.approx(expected, rel=2e-3)
    assert GAK().fit([[0, 1], [3, 7]]).sigma_ == pytest.approx(3.5 * np.sqrt(2))


@every_measure
def test_tiles_bundles_and_threads_change_no_bit(monkeypatch, measure):
    measure = stck.measures.base.fitted(measure, RAGGED)
    whole = stck.distances(RAGGED, metric=measure)
    assert (whole == whole.T).all()
    assert (stck.distances(RAGGED, RAGGED[7:9], measure) == whole[:, 7:9]).all()
    for loop in bundles.Alignment, farthest.Farthest:
        monkeypatch.setattr(loop, "side", Side(19, 10**6))
    monkeypatch.setattr(bundles, "ROW_SPAN", 70)
    monkeypatch.setattr(farthest, "SPAN", 70)
    monkeypatch.setattr(scheduler, "CACHED_SIDE", 4)
    monkeypatch.setattr(workers, "WORTH_THREADS", 0)
    monkeypatch.setattr(workers, "LONG_JOB", 0)
    assert (stck.distances(RAGGED, metric=measure) == whole).all()
    assert (measure.fit(RAGGED).transform(RAGGED[:3]) == measure.fit_transform(RAGGED)[:3]).all()


@every_measure
def test_units_origin_and_order_change_nothing(measure):
    D = stck.distances(RAGGED, metric=measure)
    unit = 1 if measure.positive_semidefinite else 1e-6
    assert_close(stck.distances([t * 1e-6 for t in RAGGED], metric=measure) / unit, D, 1e-9)
    assert_close(stck.distances([t + 5e6 for t in RAGGED], metric=measure), D, 1e-6)
    assert_close(stck.distances(RAGGED[::-1], metric=measure)[::-1, ::-1], D, 1e-9)


@every_measure
def test_a_wild_fix_leaves_the_other_tracks_alone(measure):
    wild = [*RAGGED[:-1], np.vstack([RAGGED[-1], [1e12, 0]])]
    D = stck.distances(wild, metric=measure)
    assert np.isfinite(D).all()
    assert_close(D[:-1, :-1], stck.distances(RAGGED, metric=measure)[:-1, :-1], 1e-3)


@pytest.mark.parametrize(
    "kernel", [GAK(), ZoneKernel(), ZoneKernel("auto", "border", True)], ids=repr
)
def test_tracks_that_stand_still_are_alike(kernel):
    assert (stck.gram([np.ones((4, 2))] * 3, kernel=kernel) == 1).all()


@may_not_align
@given(st.integers(0, 999), st.sampled_from([None, 3]))
def test_what_is_declared_positive_semidefinite_is(seed, band):
    tracks = walks(np.random.default_rng(seed).integers(1, 25, 25), seed=seed)
    zones = [ZoneKernel(12, name, seed % 2, band) for name in ("centroid", "dirac", "border")]
    for kernel in GAK(band=band), *zones:
        assert kernel.positive_semidefinite
        assert np.linalg.eigvalsh(stck.gram(tracks, kernel=kernel)).min() > -1e-12


@pytest.mark.parametrize(
    ("measure", "data", "message"),
    [
        (GAK(0), SHORT, "sigma must be"),
        (GAK(band=0), SHORT, "band must be"),
        (GAK(log=True), SHORT, "have no distance"),
        (DTW(band=1.5), SHORT, "band must be"),
        (DTW(GAK()), SHORT, "spatial must be"),
        (DTW(spatial.Centroid(elementary="linear")), SHORT, "'linear'"),
        (ZoneKernel(band=0), SHORT, "band must be"),
        (ZoneKernel(zones="grid"), SHORT, "zones must be one of"),
        (ZoneKernel(10**6), SHORT, "at most 5,000"),
        (ZoneKernel(27), SHORT, "only 26 distinct positions"),
        *(
            (kind(), walks([3, 4], 2, 2), "use STCK, or DTW with a spatial")
            for kind in (GAK, DTW, ZoneKernel)
        ),
    ],
)
def test_mistakes_are_named(measure, data, message):
    with pytest.raises(StckError, match=message):
        stck.distances(data, metric=measure)


def test_a_distance_is_no_kernel():
    with pytest.raises(StckError, match="is a distance and not a kernel"):
        stck.gram(SHORT, kernel=DTW())


def test_dtw_refuses_a_spatial_kernel_that_scores_above_one():
    class Generous(spatial.SpatialKernel):
        def features(self, positions):
            return positions[:, 0]

        @staticmethod
        def similarity(a, b):
            return 1.5 if a[0] == b[0] == 2 else 0.5

    assert stck.distances([[0, 1]], [[2]], DTW(Generous())).item() == pytest.approx(np.sqrt(2))
    with pytest.raises(StckError, match="scored above 1"):
        stck.distances([[0, 1, 2, 3]], [[2, 5, 6]], DTW(Generous()))


def test_a_grid_search_tunes_gak():
    tracks, routes = stck.datasets.make_traffic(72, random_state=0)
    pipeline = make_pipeline(GAK(sampling="time"), SVC(kernel="precomputed"))
    search = GridSearchCV(pipeline, {"gak__sigma": [0.01, "auto"]}, cv=2).fit(tracks, routes)
    assert (search.best_params_, search.best_score_) == ({"gak__sigma": "auto"}, 1)


@pytest.mark.filterwarnings("ignore:.*no alignment")
@pytest.mark.parametrize("band", [None, 1, 3, 40, 500])
@pytest.mark.parametrize(
    "make", [stck.DTW, partial(stck.GAK, 9.0, log=True), partial(stck.GAK, 0.05, log=True)]
)
def test_a_wavefront_gives_the_values_of_a_bundle(monkeypatch, make, band):
    tracks = walks([1, 2, 17, 383, 384, 385, 386, 400, 768, 769, 771, 1000])
    measure = make(band=band).fit(tracks)
    for name in ("WAVE_CELL", "WAVE", "WORTH_WAVES"):
        monkeypatch.setattr(bundles, name, np.inf if name == "WORTH_WAVES" else 0)
    bundled = measure.transform(tracks[3:]), measure.transform(measure.trajectories_)
    monkeypatch.setattr(bundles, "WORTH_WAVES", 0)
    np.testing.assert_array_equal(measure.transform(tracks[3:]), bundled[0])
    np.testing.assert_array_equal(measure.transform(measure.trajectories_), bundled[1])
