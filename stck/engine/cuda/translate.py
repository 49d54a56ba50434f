"""Turning the functions that the CPU compiles into device functions, so that each is written once.

A function is copied with what it calls replaced: operations on lanes by operations on numbers, and
other compiled functions by their own translations. A view of fields becomes a small array.
"""

from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numba import cuda
from numba.extending import is_jitted

from stck.engine.simd import fields, lanes
from stck.engine.simd.compiler import Function, cached

IS_SIMULATED = bool(cuda.config.ENABLE_CUDASIM)


def device_function(function: Function, inline: str = "never") -> Any:
    """The simulator runs plain Python."""
    if IS_SIMULATED:
        return function
    return cuda.jit(device=True, forceinline=True, inline=inline)(function)


def kernel(function: Function, **bind: Any) -> Any:
    """A copy of `function` to launch, with `bind` among its globals."""
    return cached(cuda.jit, function, bind)


def _primitives(real: type, width: int) -> dict[Any, Any]:
    zero = real(-0.0)  # unlike 0.0, adding it can be left out
    table = {
        lanes.where: device_function(lanes.where),
        lanes.zero_like: device_function(lambda value: zero),
        # The built-in ones spend instructions on NaN.
        min: device_function(lambda a, b: b if b < a else a),
        max: device_function(lambda a, b: b if b > a else a),
        fields.part_of: device_function(lambda a, start, n: a[start : start + n], "always"),
    }
    if IS_SIMULATED:
        return table | {fields.scratch_like: lambda view: np.empty(width, real)}
    from stck.engine.cuda.arithmetic import OPERATIONS

    scratch = device_function(lambda view: cuda.local.array(width, real), "always")
    return table | {fields.scratch_like: scratch} | OPERATIONS[real]


def translator(real: type, width: int) -> Callable[[Function], Any]:
    """For functions that compute in the type `real`, on snapshots of at most `width` fields."""
    known = {id(original): twin for original, twin in _primitives(real, width).items()}

    def replace(value: Any) -> Any:
        if id(value) in known:
            return known[id(value)]
        return translate(value) if is_jitted(value) else value

    def translate(function: Function) -> Any:
        source = getattr(function, "py_func", function)
        code, scope = source.__code__, {"min": min, "max": max, **source.__globals__}
        used = {name: replace(scope[name]) for name in code.co_names if name in scope}
        # A Python float would widen single-precision arithmetic.
        constants = tuple(real(c) if type(c) is float else c for c in code.co_consts)
        cells = tuple(CellType(replace(cell.cell_contents)) for cell in source.__closure__ or ())
        twin = FunctionType(code.replace(co_consts=constants), scope | used, closure=cells)
        return device_function(twin)

    return translate
