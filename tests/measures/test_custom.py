import math

import numpy as np
import pytest

import stck
from stck import STCK, StckError
from stck.engine.convolution import sums
from stck.spatial import SpatialKernel
from stck.temporal import TemporalKernel
from tests import oracle
from tests.samples import GROUPS, assert_close, pack, plays, run_python, walks


class Extent(SpatialKernel):
    def __init__(self, scale=2.0):
        self.scale = scale

    def features(self, positions):
        return np.ptp(positions, axis=1)

    def parameters(self):
        return (self.scale,)

    @staticmethod
    def similarity(a, b, scale):
        if a[0] == b[0]:
            return 1.0
        return math.exp(-math.hypot(a[0] - b[0], a[1] - b[1]) / scale)


class Cauchy(TemporalKernel):
    @staticmethod
    def similarity(t, s):
        return 1 / (1 + (t - s) ** 2)


@pytest.mark.parametrize("passes", [None, 3])
def test_users_kernels_match_the_oracle_and_compile_once(passes):
    tracks, times = plays(absent=0.3)
    n_loops = []
    for scale in (2.0, 5.0):

        def term(a, b, group, scale=scale):
            return Extent.similarity(np.ptp(a, axis=0), np.ptp(b, axis=0), scale)

        expected = oracle.gram(
            tracks, term, lambda t, s: float(Cauchy.similarity(t, s)), GROUPS, times, passes=passes
        )
        kernel = STCK(Extent(scale), Cauchy(), passes=passes)
        assert_close(stck.gram(pack(tracks, times), kernel=kernel), expected)
        n_loops.append(sums._loop.cache_info().currsize)
    assert n_loops[0] == n_loops[1]


def test_an_edited_kernel_gives_the_new_values_and_leaves_the_built_in_ones_alone(tmp_path):
    code = """
        from mine import Mine
        print(stck.gram([[0]], kernel=stck.STCK(None, Mine(), normalize=False))[0, 0])
    """
    environment = {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    for value in ("2.0", "3.0"):
        (tmp_path / "mine.py").write_text(
            "import stck\nclass Mine(stck.temporal.TemporalKernel):\n"
            f"    similarity = staticmethod(lambda t, s: {value})\n"
        )
        assert run_python(code, **environment).stdout.strip() == value
    (tmp_path / "mine.py").unlink()
    assert run_python("print(stck.gram([[0]])[0, 0])", **environment).stdout.strip() == "1.0"


def _raises(a, b, scale):
    if a[0] != b[0]:
        raise ValueError
    return 1.0


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"similarity": staticmethod(_raises)}, "not finite between trajectories"),
        ({"similarity": staticmethod(lambda a, b, scale: a[int(scale)])}, "not finite between"),
        ({"similarity": lambda self, a, b: 1.0}, "staticmethod"),
        ({"features": lambda self, positions: positions}, "one row per snapshot"),
        (
            {"features": lambda self, positions: positions[:, 0] * np.nan},
            "features that are not finite",
        ),
    ],
)
def test_a_faulty_kernel_is_an_error(members, message):
    with pytest.raises(StckError, match=message):
        stck.gram(walks([4, 5], 3, 2), kernel=STCK(type("Faulty", (Extent,), members)()))
