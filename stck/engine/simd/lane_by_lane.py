"""Running a user's scalar function inside the vector loops."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from stck.engine.simd.fields import View, load_field
from stck.engine.simd.lanes import DOUBLE


def _per_lane(builder: ir.IRBuilder, value: ir.Value) -> Callable[[ir.Value], ir.Value]:
    """A function from a lane's number to its value. Through memory, LLVM may vectorise the loop."""
    if value.type == DOUBLE:
        return lambda lane: value
    slots = builder.bitcast(cgutils.alloca_once_value(builder, value), DOUBLE.as_pointer())
    return lambda lane: builder.load(builder.gep(slots, [lane]))


def lane_by_lane(function: Any, width: int, n_parameters: int, unpack: bool) -> Callable[..., Any]:
    """Return a compiled function of two views that calls the jitted `function` for each lane.

    `function` gets two tuples of `width` fields (two numbers, with `unpack`), and then the
    parameters, which are the first view's remaining fields. Where it raises, the lane is NaN.
    """
    snapshot = types.float64 if unpack else types.UniTuple(types.float64, width)
    argument_types = (snapshot, snapshot, *[types.float64] * n_parameters)
    function.compile(types.float64(*argument_types))
    compiled = function.overloads[argument_types]

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, views: Any) -> ir.Value:
        a, b = (
            [
                _per_lane(builder, load_field(context, builder, kind, view, cgutils.intp_t(field)))
                for field in range(width + n_parameters)
            ]
            for kind, view in zip(signature.args, views, strict=True)
        )
        context.add_linking_libs([compiled.library])
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        with cgutils.for_range(builder, cgutils.intp_t(signature.return_type.count)) as loop:
            first, second = ([field(loop.index) for field in view] for view in (a, b))
            snapshots = [
                fields[0] if unpack else context.make_tuple(builder, snapshot, fields[:width])
                for fields in (first, second)
            ]
            status, value = context.call_internal_no_propagate(
                builder, compiled.fndesc, compiled.signature, [*snapshots, *first[width:]]
            )
            slot = builder.gep(builder.bitcast(result, DOUBLE.as_pointer()), [loop.index])
            builder.store(builder.select(status.is_error, DOUBLE(float("nan")), value), slot)
        return builder.load(result)

    @intrinsic
    def apply(typing: Any, a: View, b: View) -> Any:
        return b.element(a, b), emit

    return apply
