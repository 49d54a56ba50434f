import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stck
from stck import STCK
from stck.spatial import Centroid, Distribution
from tests import oracle
from tests.samples import GROUPS, SPATIAL, TEMPORAL, assert_close, pack, plays, walks

APPROXIMATIONS = [(name, 3) for name in TEMPORAL if name != "constant"]


def combinations():
    """Each compiles a loop. The quick ones have every spatial kernel and every temporal one."""
    for spatial in SPATIAL:
        for temporal, passes in [*((name, None) for name in TEMPORAL), *APPROXIMATIONS]:
            is_quick = spatial == "centroid-rbf"
            is_quick |= temporal == "gaussian" and (passes is None or spatial == "distribution")
            yield pytest.param(
                spatial, temporal, passes, marks=[] if is_quick else pytest.mark.thorough
            )


@pytest.mark.parametrize(("spatial", "temporal", "passes"), list(combinations()))
def test_every_combination(spatial, temporal, passes):
    case, (in_time, time_oracle) = SPATIAL[spatial], TEMPORAL[temporal]
    tracks, times = plays(absent=0.3, on_grid=case.on_grid)
    times[3] = np.arange(11)  # gaps of exactly the uniform kernel's width
    raw = oracle.gram(
        tracks, case.make_term(tracks), time_oracle, case.oracle_groups, times, False, passes
    )
    kernel, X = STCK(case.kernel, in_time, normalize=False, passes=passes), pack(tracks, times)
    own = raw.diagonal()
    assert_close(stck.gram(X, kernel=kernel), raw)
    assert_close(stck.gram(X[:2], X, kernel), raw[:2])
    assert_close(stck.distances(X, metric=kernel) ** 2, (own[:, None] + own - 2 * raw).clip(0))
    kernel.set_params(normalize=True)
    assert_close(stck.gram(X, kernel=kernel), raw / np.sqrt(np.outer(own, own)))


@pytest.mark.parametrize(("dims", "passes"), [(1, None), (3, None), (3, 2), (5, None), (14, None)])
def test_any_number_of_dimensions(dims, passes):
    tracks, times = plays((2, 7, 9), dims, absent=0.2)
    expected = oracle.gram(
        tracks, oracle.distribution(5.0), oracle.gaussian(), GROUPS, times, passes=passes
    )
    assert expected.min() > 1e-4
    assert_close(
        stck.gram(pack(tracks, times), kernel=STCK(Distribution(5.0), passes=passes)), expected
    )


def test_default_on_single_objects_is_the_rbf_with_the_auto_width():
    tracks = walks([1, 3, 50, 10, 5], 1, 2)
    expected = oracle.gram(
        tracks, oracle.centroid("rbf", oracle.auto_sigma(tracks)), oracle.gaussian()
    )
    assert_close(stck.gram(tracks), expected)
    assert_close(stck.distances(tracks) ** 2, 2 - 2 * expected)


def test_auto_sigma_min_is_the_spacing_and_a_ball_takes_the_nearest_teams():
    tracks, _ = plays(absent=0.2)
    for track in tracks:
        track[:, 4:] = 3 * track[:, 4:] + 20
    team, rivals = oracle.mean_spacing(tracks, [1, 2, 3]), oracle.mean_spacing(tracks, [4, 5])
    assert STCK().fit(pack(tracks)).spatial_.sigma_min_ == pytest.approx(
        {"ball": team, "team": team, "rivals": rivals}
    )
    for track in tracks:
        track[:, 0] += 20
    assert STCK().fit(pack(tracks)).spatial_.sigma_min_["ball"] == pytest.approx(rivals)


def test_a_group_that_was_lone_at_fit_may_grow():
    train, test = walks([4, 6], 3, 2), walks([5], 3, 2, seed=1)
    for track in train:
        track[:, 1:] = np.nan
    expected = oracle.gram(test + train, oracle.distribution(2.0), oracle.gaussian())
    assert_close(STCK(Distribution(2.0)).fit(train).transform(test), expected[:1, 1:])


def test_tracks_longer_than_a_job():
    tracks = walks([4500, 3, 513, 1100, 512])
    kernel = STCK(Centroid(9.0), normalize=False)
    assert_close(stck.gram(tracks, kernel=kernel), oracle.rbf_gram(tracks, 9.0), 1e-13)


def test_narrow_widths_keep_their_relative_accuracy():
    tracks = walks([9, 9, 9])
    K = stck.gram(tracks, kernel=STCK(Centroid(0.02), normalize=False))
    assert K.min() < 1e-20
    np.testing.assert_allclose(K, oracle.rbf_gram(tracks, 0.02), rtol=1e-10, atol=1e-250)


STEPS = {
    "even": lambda rng, n: np.ones(n),
    "dropped frames": lambda rng, n: rng.choice([1, 1, 1, 2], n),
    "random": lambda rng, n: rng.exponential(size=n),
    "clumped": lambda rng, n: rng.choice([1, 1, 1, 1, 1, 1, 5000], n),
}


@settings(max_examples=120)
@given(
    shapes=st.lists(
        st.tuples(st.integers(1, 45), st.sampled_from(list(STEPS))), min_size=2, max_size=3
    ),
    passes=st.integers(1, 30),
    seed=st.integers(0, 999),
)
def test_passes_buy_the_pairs_closest_in_time(shapes, passes, seed):
    rng = np.random.default_rng(seed)
    tracks = walks([n for n, _ in shapes], 1, 2, seed=seed)
    times = [STEPS[steps](rng, n).cumsum() for n, steps in shapes]
    expected = oracle.gram(
        tracks, oracle.centroid("rbf", 3.0), oracle.gaussian(), times=times, passes=passes
    )
    X = stck.Trajectories.from_arrays(tracks, times)
    assert_close(stck.gram(X, kernel=STCK(Centroid(3.0), passes=passes)), expected)


def test_passes_keep_the_longest_length_of_the_fit():
    tracks = walks([20, 30, 30, 8, 12], 1, 2)
    expected = oracle.gram(
        tracks, oracle.centroid("rbf", 3.0), oracle.gaussian(), passes=4, longest=12
    )
    kernel = STCK(Centroid(3.0), passes=4).fit(tracks[3:])
    assert_close(stck.gram(tracks, kernel=kernel), expected)


def test_as_many_passes_as_frames_give_the_exact_kernel():
    tracks = walks([7, 12, 3])
    assert_close(stck.gram(tracks, kernel=STCK(passes=12)), stck.gram(tracks), 1e-14)


@pytest.mark.parametrize("steps", ["even", "dropped frames"])
def test_ties_survive_the_rounding_of_epoch_seconds(steps):
    rng, tracks = np.random.default_rng(0), walks([21, 21, 21, 41])
    frames = [STEPS[steps](rng, len(track)).cumsum() for track in tracks]
    by_frame, by_epoch = (
        stck.gram(stck.Trajectories.from_arrays(tracks, times), kernel=STCK(passes=3))
        for times in (frames, [1.7e9 + 0.04 * numbers for numbers in frames])
    )
    assert_close(by_epoch, by_frame, 1e-7)
