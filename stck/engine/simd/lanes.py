"""A SIMD vector that compiled code uses like a float.

LLVM's own vectoriser gives up silently on small changes to a loop. With an explicit vector type a
formula is vectorised by construction, and the same Python source still runs on plain floats.
LLVM splits a vector that is wider than a register, which interleaves independent work and so hides
the latency of the exponential's polynomial.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

DOUBLE = ir.DoubleType()
INT32 = ir.IntType(32)
# No reassociation: sums keep their order, and the rounding trick in `decay` survives.
FLAGS = ("contract", "nsz")


class Lanes(types.Type):
    """`count` floats of the type `real`, or the `count` outcomes of comparing them."""

    def __init__(self, count: int, real: type = np.float64, is_mask: bool = False) -> None:
        self.count, self.real, self.is_mask = count, real, is_mask
        self.number = from_dtype(real)
        super().__init__(f"{'Mask' if is_mask else 'Lanes'}{count}{self.number}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = ir.IntType(1) if lanes.is_mask else manager[lanes.number].get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def filled(model: ir.Value, value: float) -> ir.Constant:
    """A constant of the same type as `model`, which is a vector or a number."""
    is_vector = isinstance(model.type, ir.VectorType)
    return ir.Constant(model.type, [value] * model.type.count if is_vector else value)


def like(model: ir.Value, element: ir.Type) -> ir.Type:
    """The type that has as many lanes as `model`, of another element."""
    is_vector = isinstance(model.type, ir.VectorType)
    return ir.VectorType(element, model.type.count) if is_vector else element


def pick(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, lanes: list[int]) -> ir.Value:
    """The given lanes of two vectors laid end to end."""
    indices = ir.Constant(ir.VectorType(INT32, len(lanes)), lanes)
    return builder.shuffle_vector(first, second, indices)


def call_llvm(builder: ir.IRBuilder, name: str, *arguments: ir.Value) -> ir.Value:
    """Call an LLVM intrinsic whose result has the type of its first argument."""
    signature = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def llvm_name(operation: str, vector: ir.Value) -> str:
    return f"llvm.{operation}.v{vector.type.count}{vector.type.element.intrinsic_name}"


def widen(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: Any, to: Lanes) -> ir.Value:
    """Copy a number into every lane; a vector stays as it is."""
    if isinstance(kind, Lanes):
        return value
    number = context.cast(builder, value, kind, to.number)
    blank = ir.Constant(ir.VectorType(number.type, to.count), ir.Undefined)
    return pick(builder, builder.insert_element(blank, number, INT32(0)), blank, [0] * to.count)


def on_lanes(function: Any, arity: int, emit: Callable[..., Any], is_mask: bool = False) -> None:
    """Teach Numba `function` for arguments of which at least one is a vector."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            vectors = [kind for kind in arguments if isinstance(kind, Lanes)]
            if not vectors or len(arguments) != arity:
                return None
            result = Lanes(vectors[0].count, vectors[0].real, is_mask)
            return result(*map(types.unliteral, arguments))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        pairs = zip(values, signature.args, strict=True)
        return emit(
            builder, *(widen(context, builder, *pair, signature.return_type) for pair in pairs)
        )

    for numbers in range(2**arity - 1):
        kinds = [types.Number if numbers >> place & 1 else Lanes for place in range(arity)]
        lower_builtin(function, *kinds)(lower)


def _arithmetic(instruction: str) -> Callable[..., ir.Value]:
    return lambda builder, *values: getattr(builder, instruction)(*values, flags=FLAGS)


def _comparison(symbol: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _extreme(symbol: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, b, a), b, a)


def _elementwise(name: str) -> Callable[..., ir.Value]:
    return lambda builder, a: call_llvm(builder, llvm_name(name, a), a)


for _name in ("add", "sub", "mul", "truediv"):
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name)):
        on_lanes(_function, 2, _arithmetic("f" + _name.removeprefix("true")))
on_lanes(operator.lt, 2, _comparison("<"), is_mask=True)
on_lanes(operator.eq, 2, _comparison("=="), is_mask=True)
on_lanes(min, 2, _extreme("<"))
on_lanes(max, 2, _extreme(">"))
on_lanes(abs, 1, _elementwise("fabs"))
on_lanes(math.sqrt, 1, _elementwise("sqrt"))
on_lanes(math.floor, 1, _elementwise("floor"))


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression, lane by lane."""
    return if_true if condition else if_false


def zero_like(value: Any) -> Any:
    """The start of a sum that has the type of `value`."""
    return 0.0


on_lanes(where, 3, lambda builder, *values: builder.select(*values))
on_lanes(zero_like, 1, lambda builder, value: filled(value, 0.0))


@intrinsic
def lane_numbers(typing: Any, model: Lanes) -> Any:
    """0.0, 1.0, 2.0 and so on."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return ir.Constant(values[0].type, [float(lane) for lane in range(model.count)])

    return model(model), emit


def _reduction(combine: Callable[..., ir.Value]) -> Any:
    """The compiled function that combines a vector's lanes, always in the same order."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        (rest,) = values
        while half := rest.type.count // 2:
            low, high = list(range(half)), list(range(half, 2 * half))
            rest = combine(builder, pick(builder, rest, rest, low), pick(builder, rest, rest, high))
        return builder.extract_element(rest, INT32(0))

    @intrinsic
    def reduce(typing: Any, vector: Lanes) -> Any:
        return vector.number(vector), emit

    return reduce


sum_lanes = _reduction(_arithmetic("fadd"))
min_lanes = _reduction(_extreme("<"))
max_lanes = _reduction(_extreme(">"))
