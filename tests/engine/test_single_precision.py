import numpy as np
import pytest

import stck
from stck import STCK
from stck.spatial import Centroid, Distribution
from stck.temporal import Constant, Gaussian
from tests import oracle
from tests.samples import GROUPS, SPATIAL, TEMPORAL, assert_close, pack, plays, walks

SINGLE = "cpu-float32"


def error_of(tracks, kernel=None):
    single, double = (stck.gram(tracks, kernel=kernel, backend=name) for name in (SINGLE, "cpu"))
    return abs(single - double).max()


@pytest.mark.parametrize(
    ("spatial", "temporal"),
    [
        ("distribution", "gaussian"),
        pytest.param("objectwise-rbf", "triangular", marks=pytest.mark.thorough),
        ("centroid-laplacian", "constant"),
    ],
)
def test_it_is_close_to_the_oracle(spatial, temporal):
    case, (in_time, time_oracle) = SPATIAL[spatial], TEMPORAL[temporal]
    tracks, times = plays((1, 2, 5, 11, 37), absent=0.3)
    expected = oracle.gram(tracks, case.make_term(tracks), time_oracle, case.oracle_groups, times)
    packed, kernel = pack(tracks, times), STCK(case.kernel, in_time)
    K = stck.gram(packed, kernel=kernel, backend=SINGLE)
    assert K.dtype == np.float64
    assert (stck.gram(packed, kernel=kernel) != K).any()
    assert_close(K, expected, 1e-6)


@pytest.mark.parametrize("dims", [3, 14])
def test_in_more_dimensions(dims):
    tracks, times = plays((2, 7, 9), dims)
    expected = oracle.gram(tracks, oracle.distribution(5.0), oracle.gaussian(), GROUPS, times)
    packed, kernel = pack(tracks, times), STCK(Distribution(5.0))
    K = stck.gram(packed, kernel=kernel, backend=SINGLE)
    assert (stck.gram(packed, kernel=kernel) != K).any()
    assert_close(K, expected, 1e-6)


def test_the_worst_cases_stay_within_the_documented_error():
    random = np.random.default_rng(0)
    at_the_limit = [side + random.normal(size=(1, 2)) for side in [-295, 295] * 200]
    assert error_of(at_the_limit, STCK(Centroid(1.0))) < 3e-5
    still = [np.tile(point, (1000, 1)) for point in random.normal(size=(10, 2))]
    assert error_of(still, STCK(temporal=Constant())) < 3e-5


@pytest.mark.parametrize(
    "kernel",
    [
        STCK(Centroid(0.01)),
        STCK(temporal=Gaussian(0.001)),
        STCK(Centroid(elementary="linear")),
        STCK(temporal=TEMPORAL["uniform"][0]),
        STCK(tol=1e-3),
        STCK(passes=2),
        stck.GAK(),
    ],
)
def test_what_rounding_would_spoil_stays_in_double_precision(kernel):
    assert error_of(walks([40, 50, 60]), kernel) == 0


def test_a_wild_fix_overflows_nothing():
    tracks = walks([5, 6, 7], 4, 2)
    tracks[0][2, 1] = 1e40
    assert error_of(tracks) == 0


def test_equal_tracks_score_one_and_threads_change_nothing():
    tracks = walks([150, 3, 77] * 8)
    tracks.append(tracks[0])
    K = stck.gram(tracks, backend=SINGLE, n_jobs=2)
    assert K[0, -1] == 1
    assert (stck.gram(tracks, backend=SINGLE, n_jobs=1) == K).all()


def test_an_embedding_keeps_its_bound():
    tracks, _ = stck.datasets.make_traffic(300, random_state=0)
    embedding = stck.Embedding(backend=SINGLE).fit(tracks)
    features, residuals = embedding.transform(tracks), embedding.residuals_
    errors = abs(features @ features.T - stck.gram(tracks))
    assert_close((errors - np.sqrt(np.outer(residuals, residuals))).clip(0), 0, 1e-9)
