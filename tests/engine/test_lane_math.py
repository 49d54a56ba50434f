from functools import partial

import numpy as np
import pytest
from numba import njit

from stck.engine.simd.fields import viewer
from stck.engine.simd.lane_math import decay, exponent_of, mantissa_of, rsqrt, rsqrt_sqrt, scaled


def on_vectors(function, lanes, values, real=np.float64):
    view = viewer(1, lanes, real)

    @njit
    def apply(array):
        for start in range(0, array.shape[2], lanes):
            view(array, 0, start)[0] = function(view(array, 0, start)[0])

    array = np.array(values, dtype=real).reshape(1, 1, -1)
    apply(array)
    return array.ravel()


# Four lanes take the portable form on every processor.
@pytest.mark.parametrize("lanes", [4, 16])
def test_decay_and_rsqrt_are_accurate(lanes):
    exponents = np.concatenate([np.linspace(0, 2, 8000), np.linspace(0, 900, 8000)])
    np.testing.assert_allclose(on_vectors(decay, lanes, exponents), 0.5**exponents, rtol=2e-14)
    values = np.geomspace(1e-3, 1e250, 16000)
    np.testing.assert_allclose(on_vectors(rsqrt, lanes, values), values**-0.5, rtol=2e-15)
    np.testing.assert_allclose(on_vectors(rsqrt_sqrt, lanes, values), values**-0.25, rtol=4e-15)
    assert on_vectors(decay, lanes, [0, 901, 1e300, np.inf] * 4)[:4].tolist() == [
        1,
        *[2.0**-900] * 3,
    ]


@pytest.mark.parametrize("lanes", [4, 32])
def test_they_are_accurate_in_single_precision(lanes):
    exponents = np.linspace([0, 0], [2, 60], 8000, dtype=np.float32).ravel().astype(float)
    assert_close = partial(np.testing.assert_allclose, rtol=3e-7)
    assert_close(on_vectors(decay, lanes, exponents, np.float32), 0.5**exponents)
    values = np.geomspace(1e-3, 1e30, 16000, dtype=np.float32).astype(float)
    assert_close(on_vectors(rsqrt, lanes, values, np.float32), values**-0.5)
    assert_close(on_vectors(rsqrt_sqrt, lanes, values, np.float32), values**-0.25)
    ends = on_vectors(decay, lanes, [0, 61, 1e30, np.inf] * 8, np.float32)
    assert ends[:4].tolist() == [1, *[2.0**-60] * 3]


@pytest.mark.parametrize("lanes", [4, 16])
def test_numbers_are_taken_apart_and_scaled_exactly(lanes):
    values = np.geomspace(1e-300, 1e300, 1600)
    mantissas, exponents = np.frexp(values)
    assert (on_vectors(mantissa_of, lanes, values) == 2 * mantissas).all()
    assert (on_vectors(exponent_of, lanes, values) == exponents - 1).all()
    shifts = np.append(-np.arange(1599.0), -1e300)
    scale = njit(lambda exponent: scaled(1.5, exponent))
    assert (on_vectors(scale, lanes, shifts) == 1.5 * 2 ** np.maximum(shifts, -900)).all()
