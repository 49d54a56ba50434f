import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

import stck
from stck import Motion, StckError, Trajectories
from tests import oracle
from tests.samples import GROUPS, assert_close, pack, plays, walks, with_features

BEND = np.column_stack([np.linspace(0, 30, 40), 10 * np.linspace(0, 1, 40) ** 3])


@pytest.mark.parametrize(("dims", "directed"), [(2, True), (2, False), (3, True)])
@pytest.mark.parametrize("tempo", [False, True])
def test_routes_equal_the_oracle(dims, directed, tempo):
    tracks = walks([2, 3, 17, 60, 400], dims)
    durations = [len(track) - 1 for track in tracks] if tempo else None
    expected = oracle.motion_of_routes(tracks, directed, durations)
    assert_close(stck.gram(tracks, kernel=Motion(directed, tempo)), expected)


def test_plays_equal_the_oracle():
    tracks, times = plays((2, 7, 30))
    kernel = Motion(weights={"ball": 3}).fit(pack(tracks, times))
    term = oracle.distribution(kernel._pieces.formation_.sigma_min_)
    expected = oracle.motion_of_plays(tracks, times, GROUPS, term, {"ball": 3})
    assert_close(kernel.transform(pack(tracks, times)), expected)


@given(
    st.lists(st.integers(1, 25), min_size=3, max_size=8),
    st.integers(0, 999),
    st.sampled_from([None, 0, 0.3]),
    st.sampled_from([{}, {"directed": False}, {"tempo": 0.5}, {"origin": "start", "mirror": "y"}]),
)
def test_it_is_a_normalised_kernel_of_shapes_alone(lengths, seed, absent, options):
    tracks, times = plays(lengths, absent=absent or 0, seed=seed)
    groups = None if absent is None else GROUPS
    tracks = [track[:, 0] for track in tracks] if absent is None else tracks
    packed, kernel = Trajectories.from_arrays(tracks, times, groups), Motion(**options)
    K = stck.gram(packed, kernel=kernel)
    assert (K == K.T).all()
    assert (K.diagonal() == 1).all()
    assert np.linalg.eigvalsh(K).min() > -1e-12
    assert_close(stck.gram(packed[1:2], packed, kernel), K[1:2], 1e-13)
    moved = Trajectories.from_arrays([7 * t + 1e3 for t in tracks], [9 * t for t in times], groups)
    assert_close(stck.gram(moved, kernel=kernel), K, 1e-7)


def test_threads_change_nothing_and_single_precision_little():
    tracks = walks([30] * 300)
    K = stck.gram(tracks, kernel=Motion(), n_jobs=2)
    assert (stck.gram(tracks, kernel=Motion(), n_jobs=1) == K).all()
    assert_close(stck.gram(tracks, kernel=Motion(), backend="cpu-float32"), K, 1e-5)


def test_frame_rates_waits_bursts_and_wild_fixes_do_not_matter():
    rng, wild = np.random.default_rng(0), BEND.copy()
    wild[9] += 900
    waiting = np.insert(BEND, 20, BEND[20] + np.zeros((100, 2)), axis=0)
    jittering = np.insert(BEND, 20, BEND[20] + rng.normal(0, 0.05, (100, 2)), axis=0)
    row = stck.gram([BEND, waiting, jittering, wild, BEND[::3], BEND + 1], kernel=Motion())[0]
    assert row[1] == 1
    assert row[2:5].min() > 0.98 > 0.9 > row[5]


def test_direction_counts_unless_it_is_turned_off():
    assert stck.gram([BEND, BEND[::-1]], kernel=Motion())[0, 1] < 0.01
    assert stck.gram([BEND, BEND[::-1]], kernel=Motion(directed=False))[0, 1] > 0.99


def test_tempo_is_on_for_plays_and_off_for_routes():
    times = [np.linspace(0, 3, 40), np.linspace(0, 40, 40)]
    routes = Trajectories.from_arrays([BEND] * 2, times)
    teams = Trajectories.from_arrays([np.stack([BEND, BEND + 5], axis=1)] * 2, times)
    assert stck.gram(routes, kernel=Motion())[0, 1] == pytest.approx(1)
    assert stck.gram(teams, kernel=Motion(tempo=False))[0, 1] == pytest.approx(1)
    assert stck.gram(teams, kernel=Motion())[0, 1] < 0.05
    assert stck.gram(routes, kernel=Motion(tempo=True))[0, 1] < 0.05


@pytest.mark.parametrize("origin", ["start", "center"])
def test_origin_and_mirror(origin):
    tracks = [BEND, BEND + np.array([50, -70]), BEND * [1, -1], BEND * [-1, 1]]
    for options, is_alike in (
        ({}, [0, 0, 0]),
        ({"origin": origin}, [1, 0, 0]),
        ({"mirror": "y"}, [0, 1, 0]),
        ({"origin": origin, "mirror": "y"}, [1, 1, 0]),
        ({"origin": origin, "mirror": "x"}, [1, 0, 1]),
    ):
        assert (stck.gram(tracks, kernel=Motion(**options))[0, 1:] > 1 - 1e-9).tolist() == is_alike


def test_one_shape_is_alike_anywhere_on_earth():
    def placed(east, north):
        bearings, metres = np.degrees(np.arctan2(*BEND.T)), 100 * np.hypot(*BEND.T)
        where = Geod(ellps="WGS84").fwd(np.full(40, east), np.full(40, north), bearings, metres)
        return Trajectories.from_arrays([np.column_stack(where[:2])], crs="EPSG:4326")

    kernel = Motion(origin="start").fit(placed(-3.7, 40.4))
    assert kernel.transform(placed(174.8, -41.3)).item() > 0.999


def test_features_count_by_their_widths():
    tracks = Trajectories.from_arrays([np.column_stack([np.arange(33), np.zeros(33)])] * 4)
    hill = np.abs(np.arange(33.0) - 16)
    loads = np.concatenate([np.zeros(33), np.full(33, 2), hill, np.where(hill > 3, 0, np.nan)])
    tracks = with_features(tracks, load=loads)
    assert (stck.gram(tracks, kernel=Motion()) == 1).all()
    row = stck.gram(tracks, kernel=Motion(features={"load": 2}))[0]
    assert row[1] == pytest.approx(np.exp(-0.5))
    assert row[2] < row[1] < row[3]  # a straight route keeps a feature's ups and downs
    automatic = Motion(features=["load"]).fit(tracks)
    given = Motion(features=automatic.features_)
    assert_close(automatic.transform(tracks), stck.gram(tracks, kernel=given), 0)
    with pytest.raises(StckError, match="no feature 'load'; read it with features="):
        automatic.transform([BEND])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tempo": 0}, "tempo must be"),
        ({"origin": "end"}, "origin must be one of"),
        ({"mirror": "z"}, "mirror must be one of 'x', 'y',"),
        ({"directed": "no"}, "directed must be"),
        ({"weights": {"keeper": 2}}, "dict by the groups 'ball', 'rivals', 'team'"),
        ({"weights": {"ball": -1}}, "weight of 'ball' must be"),
        ({"features": {"load": 0}}, "width of 'load' must be"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(StckError, match=message):
        Motion(**options).fit(pack(*plays()))


def test_a_kernel_of_routes_refuses_teams():
    with pytest.raises(StckError, match="fitted on single objects"):
        Motion().fit([BEND]).transform(walks([5], 3, 2))


@pytest.mark.parametrize("kernel", [Motion(), stck.STCK()])
def test_explain_finds_the_group_and_the_moment_that_are_shared(kernel):
    rng = np.random.default_rng(0)
    a = BEND[:, None] + rng.normal(0, 1, (len(GROUPS), 2))
    b = a + np.array([0, 500])
    b[20:, 0] = a[20:, 0]
    pair = pack([a, b])
    kernel = kernel.fit(pack([a, a + 3]))
    table = kernel.explain(pair[0], pair[1])
    assert table["share"].sum() == pytest.approx(1)
    assert table.attrs["similarity"] == pytest.approx(stck.gram(pair, kernel=kernel)[0, 1], 1e-14)
    assert table["share"][(table["group"] == "ball") & (table["moment"] > 0.4)].sum() > 0.95


def test_the_shares_are_those_of_the_oracle():
    (a, b), term = walks([4, 6]), oracle.centroid("rbf", 2.0)
    s, t = np.linspace(0, 1, 4), np.linspace(0, 1, 6)
    pairs = [
        [term(a[i, None], b[j, None], "all") * oracle.gaussian()(s[i], t[j]) for j in range(6)]
        for i in range(4)
    ]
    table = stck.STCK(stck.spatial.Centroid(2.0)).explain(a, b)
    assert_close(table[["moment", "share"]], np.column_stack([s, np.sum(pairs, 1) / np.sum(pairs)]))
    with pytest.raises(StckError, match="a must be one trajectory, not 2"):
        Motion().explain(Trajectories.from_arrays([a, b]), b)
