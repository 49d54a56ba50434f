"""Running a formula's loops while compiling, where LLVM would leave nested ones rolled.

The formula's Python runs once on stand-ins that emit an instruction for each operation.
"""

import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from stck.engine.simd.compiler import Function
from stck.engine.simd.fields import View, load_field
from stck.engine.simd.lane_math import rsqrt
from stck.engine.simd.lanes import DOUBLE, widen


def unrolled(function: Function) -> Callable[..., Any]:
    """The compiled form of a formula of sums, products and `rsqrt`, for views of a known width."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, views: Any) -> ir.Value:
        vector = signature.args[1].element

        def vector_of(value: Any) -> ir.Value:
            if isinstance(value, StandIn):
                return value.value
            return widen(context, builder, DOUBLE(value), types.float64, vector)

        def emitting(operation: Function) -> Function:
            def call(*values: Any) -> "StandIn":
                lower = context.get_function(operation, vector(*[vector] * len(values)))
                return StandIn(lower(builder, list(map(vector_of, values))))

            return call

        class StandIn:
            __add__ = __radd__ = emitting(operator.add)
            __mul__ = __rmul__ = emitting(operator.mul)
            __sub__ = emitting(operator.sub)

            def __init__(self, value: ir.Value) -> None:
                self.value = value

        def fields(kind: View, view: Any) -> list[StandIn]:
            numbers = map(cgutils.intp_t, range(kind.width or 0))
            loaded = (load_field(context, builder, kind, view, number) for number in numbers)
            return [StandIn(widen(context, builder, v, kind.element, vector)) for v in loaded]

        names = {
            name: getattr(item, "py_func", item) for name, item in function.__globals__.items()
        }
        names |= {"rsqrt": emitting(rsqrt), "scratch_like": list}
        results = FunctionType(function.__code__, names)(*map(fields, signature.args, views))
        return context.make_tuple(builder, signature.return_type, list(map(vector_of, results)))

    @intrinsic
    def apply(typing: Any, a: View, b: View) -> Any:
        return types.UniTuple(b.element, 2)(a, b), emit

    return apply
