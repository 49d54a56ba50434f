import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stck
from stck import STCK
from stck.engine.scheduling import workers
from stck.spatial import Distribution, ObjectWise
from tests.samples import SPATIAL, TEMPORAL, assert_close, pack, plays

CASES = {name: (case.kernel, case.on_grid) for name, case in SPATIAL.items()}
CASES["distribution"] = (Distribution(), False)


@st.composite
def problems(draw, name, gaps=True):
    spatial, on_grid = CASES[name]
    temporal = draw(st.sampled_from(list(TEMPORAL)))
    passes = None if temporal == "constant" else draw(st.sampled_from([None, None, 2]))
    lengths = draw(st.lists(st.integers(1, 25), min_size=3, max_size=9))
    absent, seed = draw(st.sampled_from([0, 0.3] if gaps else [0])), draw(st.integers(0, 999))
    kernel = STCK(spatial, TEMPORAL[temporal][0], passes=passes)
    return kernel, *plays(lengths, absent=absent, on_grid=on_grid, seed=seed)


def for_each_kernel(*excluded):
    def decorate(test):
        names = [name for name in CASES if name not in excluded]
        return pytest.mark.parametrize("name", names)(given(data=st.data())(test))

    return decorate


@for_each_kernel()
def test_symmetric_with_a_unit_diagonal_and_definite_if_claimed(name, data):
    kernel, tracks, times = data.draw(problems(name))
    K = stck.gram(pack(tracks, times), kernel=kernel)
    assert (K == K.T).all()
    assert (K.diagonal() == 1).all()
    # Two separate copies, so that nothing is mirrored.
    assert_close(stck.gram(pack(tracks, times), pack(tracks, times), kernel), K, 1e-13)
    if kernel.positive_semidefinite:
        assert np.linalg.eigvalsh(K).min() > -1e-12


@for_each_kernel(*(name for name, (kernel, _) in CASES.items() if isinstance(kernel, ObjectWise)))
def test_permuting_a_group_changes_nothing(name, data):
    kernel, tracks, times = data.draw(problems(name))
    orders = [[0, *data.draw(st.permutations([1, 2, 3])), 5, 4] for _ in tracks]
    permuted = [track[:, order] for track, order in zip(tracks, orders, strict=True)]
    assert_close(
        stck.gram(pack(permuted, times), kernel=kernel),
        stck.gram(pack(tracks, times), kernel=kernel),
    )


@for_each_kernel()
def test_scaling_changes_nothing_and_nor_does_shifting_if_claimed(name, data):
    # A dot product grows with the scale, while the 1 for a shared absence does not.
    kernel, tracks, times = data.draw(problems(name, gaps="linear" not in name))
    K = stck.gram(pack(tracks, times), kernel=kernel)
    for scale in (100, 1e-6):
        scaled = pack([track * scale for track in tracks], [7 * t - 50 for t in times])
        assert_close(stck.gram(scaled, kernel=kernel), K)
    shifted = stck.gram(
        pack([track + np.array([5e6, -3e6]) for track in tracks], times), kernel=kernel
    )
    # Adding 5e6 rounds the input itself at 1e-9.
    assert np.allclose(shifted, K, rtol=0, atol=1e-8) == kernel.shift_invariant


@for_each_kernel()
def test_the_thread_count_changes_no_bit(name, data):
    kernel, tracks, times = data.draw(problems(name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "WORTH_THREADS", 0)
        one, two = (stck.gram(pack(tracks, times), kernel=kernel, n_jobs=n) for n in (1, 2))
    assert (one == two).all()


def test_what_each_kernel_claims():
    claims = {
        name: STCK(temporal=kernel).positive_semidefinite for name, (kernel, _) in TEMPORAL.items()
    }
    assert claims == {"gaussian": True, "triangular": True, "uniform": False, "constant": True}
    assert not STCK(passes=2).positive_semidefinite
    assert all(STCK(kernel).positive_semidefinite for kernel, _ in CASES.values())
