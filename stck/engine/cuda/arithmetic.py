"""The GPU's forms of the operations in `lane_math`, on one number at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import types
from numba.cuda.extending import intrinsic

from stck.engine.simd import lane_math
from stck.engine.simd.lanes import DOUBLE, FLAGS, INT32

# Double-precision arithmetic is the bottleneck, and a table spares five of twenty operations.
TABLE_BITS, DEGREE = 6, 4
_INT64 = ir.IntType(64)
_HALVES = ir.VectorType(INT32, 2)
_GLOBAL_MEMORY = 1


def _table(module: ir.Module) -> ir.GlobalVariable:
    """The bits of 2 ** (k / size), less what adding k shifted to the exponent will spill."""
    if (table := module.globals.get("stck_powers")) is None:
        steps = np.arange(2**TABLE_BITS)
        entries = np.exp2(steps / len(steps)).view(np.int64) - (steps << 52 - TABLE_BITS)
        kind = ir.ArrayType(_INT64, len(steps))
        table = ir.GlobalVariable(module, kind, "stck_powers", _GLOBAL_MEMORY)
        table.initializer, table.global_constant = kind(entries.tolist()), True
        table.linkage, table.align = "internal", 128
    return table


def _decay(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    # Comparing the upper halves as integers keeps the limit off the floating-point units.
    halves = builder.bitcast(exponent, _HALVES)
    upper = builder.extract_element(halves, INT32(1))
    limit = INT32(int(np.float64(lane_math.LARGEST_EXPONENT).view(np.int64) >> 32))
    upper = builder.select(builder.icmp_signed("<", upper, limit), upper, limit)
    exponent = builder.bitcast(builder.insert_element(halves, upper, INT32(1)), DOUBLE)
    bits, _, mantissa = lane_math.split_exponent(builder, exponent, 2**TABLE_BITS, DEGREE)
    whole = builder.trunc(bits, INT32)
    step = builder.and_(whole, INT32(2**TABLE_BITS - 1))
    entry = builder.load(builder.gep(_table(builder.module), [INT32(0), step], inbounds=True))
    halves = builder.bitcast(entry, _HALVES)
    upper = builder.extract_element(halves, INT32(1))
    upper = builder.add(upper, builder.shl(whole, INT32(20 - TABLE_BITS)))
    power = builder.bitcast(builder.insert_element(halves, upper, INT32(1)), DOUBLE)
    return builder.fmul(power, mantissa, flags=FLAGS)


def _instruction(builder: ir.IRBuilder, name: str, value: ir.Value) -> ir.Value:
    register = "d" if value.type == DOUBLE else "f"
    signature = ir.FunctionType(value.type, [value.type])
    return builder.asm(signature, f"{name} $0, $1;", f"={register},{register}", [value], False)


def _decay_single(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    return _instruction(builder, "ex2.approx.ftz.f32", builder.fsub(exponent.type(-0.0), exponent))


def _rsqrt(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    estimate = _instruction(builder, "rsqrt.approx.ftz.f64", value)  # good to about 20 bits
    return lane_math.refine_rsqrt(builder, value, estimate, n_terms=3)


def _rsqrt_single(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _instruction(builder, "rsqrt.approx.ftz.f32", value)


def _of_the_root(rsqrt: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return builder.fmul(root := rsqrt(builder, value), rsqrt(builder, root))

    return emit


def _unary(emit: Callable[..., ir.Value], real: Any = types.float64) -> Any:
    @intrinsic
    def operation(typing: Any, value: Any) -> Any:
        return real(real), lambda context, builder, signature, values: emit(builder, *values)

    return operation


@intrinsic
def _scaled(typing: Any, value: Any, exponent: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return lane_math.scaled_by_bits(builder, *values)

    return types.float64(types.float64, types.float64), emit


OPERATIONS: dict[type, dict[Any, Any]] = {
    np.float64: {
        lane_math.decay: _unary(_decay),
        lane_math.rsqrt: _unary(_rsqrt),
        lane_math.rsqrt_sqrt: _unary(_of_the_root(_rsqrt)),
        lane_math.scaled: _scaled,
        lane_math.mantissa_of: _unary(lane_math.mantissa_by_bits),
        lane_math.exponent_of: _unary(lane_math.exponent_by_bits),
    },
    np.float32: {
        lane_math.decay: _unary(_decay_single, types.float32),
        lane_math.rsqrt: _unary(_rsqrt_single, types.float32),
        lane_math.rsqrt_sqrt: _unary(_of_the_root(_rsqrt_single), types.float32),
    },
}
