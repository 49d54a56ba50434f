import numpy as np

from stck.engine.convolution import all_pairs, compression
from stck.engine.simd import compiler
from stck.measures.spatial.elementary import describe_points
from stck.temporal import Constant, Gaussian
from tests.samples import walks


def symbols(function):
    """The names of all the compiled closures that a job holds, by their plain names."""
    source = getattr(function, "py_func", None)
    if source is None or not source.__closure__:
        return {}
    found = {source.__code__.co_qualname: source.__qualname__}
    for cell in source.__closure__:
        found |= symbols(cell.cell_contents)
    return found


def formulas(name="rbf", dims=2, temporal=Gaussian):
    points = walks([3], dims)[0].T
    return describe_points(name, points, 1.0)[0], temporal().describe(points[0])[0]


def test_each_closure_is_named_for_what_it_holds():
    variants = [formulas(), formulas("laplacian"), formulas(dims=3), formulas(temporal=Constant)]
    names = [symbols(compression._compression_job(*variant)) for variant in variants]
    for closure in ("compress", "plain_sums"):
        assert len({own[f"_compression_job.<locals>.{closure}"] for own in names}) == len(variants)
    assert symbols(compression._compression_job(*formulas())) == names[0]


def test_only_a_users_function_keeps_a_loop_out_of_the_cache():
    spatial, temporal = formulas()
    assert compiler.FOREIGN not in compiler._describe(
        all_pairs.all_pairs_job(spatial, temporal, np.float64, False)
    )
    own = type(spatial)(lambda a, b: (1.0, 0.0), 2)
    assert compiler.FOREIGN in compiler._describe(
        all_pairs.all_pairs_job(own, temporal, np.float64, False)
    )
