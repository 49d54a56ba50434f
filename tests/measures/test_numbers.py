"""Awkward numbers give the right value or a clear error."""

import numpy as np
import pandas as pd
import pytest

import stck
from stck import STCK, StckError
from stck.spatial import Centroid, Counts, Distribution, Multinomial, ObjectWise
from stck.temporal import Constant, Gaussian, Triangular, Uniform
from tests import oracle
from tests.samples import assert_close, pack, plays, walks

CONTINUOUS = [STCK(), STCK(Centroid()), STCK(ObjectWise(elementary="laplacian"))]


@pytest.mark.parametrize("kernel", [*CONTINUOUS, STCK(passes=2), STCK(sampling="distance")])
@pytest.mark.parametrize("shape", [(9, 2), (9, 3, 2)])
def test_identical_still_tracks_give_ones(kernel, shape):
    assert (stck.gram([np.full(shape, 0.1)] * 3, kernel=kernel) == 1).all()


@pytest.mark.parametrize("value", [0, -1, 1e-320, np.nan, np.inf, "wide", None, True])
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("sigma", lambda v: STCK(Centroid(v))),
        ("sigma", lambda v: STCK(ObjectWise(v))),
        ("sigma_min", lambda v: STCK(Distribution(v))),
        ("sigma_min", lambda v: STCK(Distribution({"all": v}))),
        ("shrinkage", lambda v: STCK(Distribution(shrinkage=v))),
        ("n_locations", lambda v: STCK(Counts(v))),
        ("sigma", lambda v: STCK(temporal=Gaussian(v))),
        ("width", lambda v: STCK(temporal=Triangular(v))),
        ("width", lambda v: STCK(temporal=Uniform(v))),
    ],
)
def test_a_bad_width_is_named_at_fit(name, make, value):
    with pytest.raises(StckError, match=f"{name} must be"):
        make(value).fit(walks([3, 4]))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (STCK(passes=0), "passes must be"),
        (STCK(passes=1.5), "passes must be"),
        (STCK(temporal=Constant(), passes=2), "passes .* Constant"),
        (STCK(sampling="often"), "sampling must be one of"),
        (STCK(Centroid(elementary="cosine")), "elementary must be one of"),
        (STCK(Distribution(shrinkage=1.5)), "shrinkage must be at most 1"),
        (STCK(Distribution({"team": 1})), "given for 'team', but the groups are 'all'"),
        (STCK(Gaussian()), "spatial must be a kernel"),
        (STCK(temporal="gaussian"), "temporal must be a kernel"),
        (STCK(Multinomial()), "continuous"),
        (Centroid(), "kernel must be a kernel on trajectories"),
    ],
)
def test_a_bad_kernel_is_explained(kernel, message):
    with pytest.raises(StckError, match=message):
        stck.gram(walks([3, 4]), kernel=kernel)


@pytest.mark.parametrize("dims", [(2, 3), (3, 2)])
def test_different_dimensions_are_refused(dims):
    X, Y = (walks([4], n) for n in dims)
    with pytest.raises(StckError, match=f"{dims[0]}-dimensional .* {dims[1]}-dimensional"):
        stck.gram(X, Y)


@pytest.mark.parametrize("passes", [None, 2])
@pytest.mark.parametrize("lengths", [(1, 1), (1, 7), (3, 50), (10, 5)])
def test_unequal_lengths_agree_in_both_orders(lengths, passes):
    a, b = walks(lengths, 1, 2)
    expected = oracle.gram([a, b], oracle.centroid("rbf", 2.0), oracle.gaussian(), passes=passes)
    kernel = STCK(Centroid(2.0), passes=passes).fit([a, b])
    assert_close(stck.gram([a], [b], kernel), expected[0, 1])
    assert_close(stck.gram([b], [a], kernel), expected[0, 1])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(np.int16),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(">f8"),
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: a.tolist(),
        np.asfortranarray,
        read_only,
    ],
)
@pytest.mark.parametrize("shape", [(2,), (3, 2)])
def test_any_array_layout_gives_the_float64_result(convert, shape):
    tracks = [(track * 3000).round() for track in walks([5, 8, 3], *shape)]
    converted = [convert(track) for track in tracks]
    assert (stck.gram(converted) == stck.gram(tracks)).all()
    assert all(np.array_equal(*pair) for pair in zip(converted, tracks, strict=True))


@pytest.mark.parametrize("kernel", [*CONTINUOUS, STCK(passes=2)])
@pytest.mark.parametrize("shape", [(1, 2), (4, 2), (4, 3)])
def test_one_wild_fix_leaves_the_other_tracks_alone(kernel, shape):
    tracks = walks([40] * 30, *shape)
    clean = stck.gram(tracks, kernel=kernel)
    tracks[0][7, 0, 0] = 1e12
    wild = stck.gram(tracks, kernel=kernel)
    assert np.isfinite(wild).all()
    assert_close(wild[1:, 1:], clean[1:, 1:], 1e-3)


@pytest.mark.parametrize("jitter", [0, 1e-6])
def test_a_shared_resting_place_does_not_make_the_trips_wild(jitter):
    rests = walks([30] * 8, seed=1)
    tracks = [
        np.vstack([jitter * rest, trip]) for rest, trip in zip(rests, walks([20] * 8), strict=True)
    ]
    expected = np.sqrt(np.vstack(tracks).var(axis=0).sum()) / 2
    assert STCK(Centroid()).fit(tracks).spatial_.sigma_ == pytest.approx(expected)
    tracks[0][3] = 1e12
    assert STCK(Centroid()).fit(tracks).spatial_.sigma_ == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("formation", [[[0, 0], [1, 1], [2, 2]], [[1, 1]] * 3])
def test_a_line_or_a_spot_is_no_discontinuity(formation):
    flat, other = np.array([formation] * 4, dtype=float), walks([6], 3, 2)[0]
    nudged = flat + 1e-7 * walks([4], 3, 2, seed=1)[0]
    K = stck.gram([flat, nudged, other])
    assert K[0, 2] > 0.01
    assert_close(K[0], K[1], 1e-6)


def test_an_unseen_group_is_an_error_that_lists_both_sets():
    tracks = walks([4], 2, 2)
    kernel = STCK().fit(stck.Trajectories.from_arrays(tracks, groups=["ball", "team"]))
    with pytest.raises(StckError, match=r"'ball', 'referee'.*'ball', 'team'"):
        kernel.transform(stck.Trajectories.from_arrays(tracks, groups=["ball", "referee"]))


def test_groups_are_matched_by_name_and_a_missing_one_is_empty():
    tracks, _ = plays()
    kernel = STCK().fit(pack(tracks))
    reordered = stck.Trajectories.from_arrays(
        [t[:, [5, 4, 0]] for t in tracks], groups=["rivals", "rivals", "ball"]
    )
    for track in tracks:
        track[:, 1:4] = np.nan
    assert_close(kernel.transform(reordered), kernel.transform(pack(tracks)))


def test_club_names_as_groups_point_to_roles():
    matches = [
        stck.Trajectories.from_arrays(
            walks([4], 3, 2), groups=["ball", f"club {n}", f"club {n + 1}"]
        )
        for n in range(0, 12, 2)
    ]
    with pytest.raises(StckError, match="'attack' and 'defence'"):
        stck.gram(stck.concat(matches))


def test_objectwise_needs_the_same_objects():
    two, three = walks([4], 2, 2), walks([4], 3, 2)
    for X, Y in [(two + three, None), (two, three), (three, two)]:
        with pytest.raises(StckError, match=r"differs from the rest in '2'.*Distribution"):
            stck.gram(X, Y, STCK(ObjectWise()))


@pytest.mark.parametrize("track", [[[0, 0], [0, 0]], [[1e-90, 0]], [[0.1, 0], [0.2, 0], [-0.3, 0]]])
def test_a_zero_norm_is_an_error(track):
    kernel = STCK(Centroid(elementary="linear"), Constant())
    with pytest.raises(StckError, match="'1' has a norm of zero"):
        stck.gram([[[1, 2]], track], kernel=kernel)


def zones(*tracks):
    rows = [
        (number, t, str(member), zone)
        for number, track in enumerate(tracks)
        for t, snapshot in enumerate(track.split())
        for member, zone in enumerate(snapshot)
    ]
    frame = pd.DataFrame(rows, columns=["trajectory", "t", "object", "zone"])
    return stck.Trajectories.from_frame(frame, position="zone")


@pytest.mark.parametrize(
    ("spatial", "expected"),
    [
        (Counts(), 2 / 4),
        (Multinomial(), np.sqrt(2 / 9) + 1 / 3),
        (ObjectWise(elementary="dirac"), 2 / 3),
    ],
)
def test_categories_are_matched_by_name(spatial, expected):
    kernel = STCK(spatial, normalize=False).fit(zones("bbd", "acc"))
    # "bcd" against "bbd": the counts agree at a and at d.
    assert_close(kernel.transform(zones("bcd"))[0, 0], expected)


def test_a_new_location_matches_nothing_but_counts_must_be_told_of_it():
    train, test = zones("a", "b"), zones("z")
    assert (stck.gram(test, train, STCK(Multinomial())) == 0).all()
    with pytest.raises(StckError, match="n_locations="):
        stck.gram(test, train, STCK(Counts()))
    assert_close(stck.gram(test, train, STCK(Counts(10))), 0.8)


@pytest.mark.parametrize("spatial", [Distribution(), Centroid(), Centroid(elementary="dirac")])
def test_categories_are_never_treated_as_coordinates(spatial):
    with pytest.raises(StckError, match="Counts"):
        stck.gram(zones("ab", "cd"), kernel=STCK(spatial))
