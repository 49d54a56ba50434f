"""Vector operations that depend on the processor. The inexact ones are within 2e-14, relatively.

The C library's `exp` takes one number at a time, and hardware square roots and divisions are slow.
Each function here has a portable form, and a shorter one for AVX-512. `decay` and the roots also
take float32 lanes, and are then within 3e-7.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from stck.engine.simd.lanes import FLAGS, INT32, call_llvm, filled, like, llvm_name, on_lanes, pick

LOG2_E = 1 / math.log(2)
# Results stop at 2**-900: products with weights then stay clear of slow subnormal numbers.
LARGEST_EXPONENT = 900.0
_BIAS = 1023
_INT64 = ir.IntType(64)
_CURRENT_ROUNDING = INT32(4)


class _Precision(NamedTuple):
    whole: ir.Type  # the integer of the same size
    fraction_bits: int
    suffix: str  # of x86 instructions
    largest_exponent: float
    # Of the polynomials: for 2 ** x alone and beside a table, and to refine `rsqrt`.
    degree: int
    table_degree: int
    root_degree: int


def _precision(value: ir.Value) -> _Precision:
    if getattr(value.type, "element", value.type) == ir.FloatType():
        return _Precision(INT32, 23, "ps", 60.0, degree=5, table_degree=2, root_degree=1)
    return _Precision(_INT64, 52, "pd", LARGEST_EXPONENT, degree=10, table_degree=5, root_degree=3)


@cache
def register_lanes() -> int:
    """How many float64 values fill a vector register of the processor that Numba compiles for."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    if "+avx512f" in features.split(","):
        return 8
    return 4 if triple.startswith("x86_64") else 2


def loop_lanes(real: type = np.float64) -> int:
    """The width of the hot loops: several registers at once, to hide latency."""
    return min(4 * register_lanes(), 16) * 8 // np.dtype(real).itemsize


@register_jitable
def decay(exponent: Any) -> Any:
    """2 ** -exponent, for an exponent of at least 0."""
    return 0.5**exponent


def rsqrt(value: Any) -> Any:
    """1 / sqrt(value)."""
    return 1 / math.sqrt(value)


def rsqrt_sqrt(value: Any) -> Any:
    """1 / sqrt(sqrt(value))."""
    return value**-0.25


def scaled(value: Any, exponent: Any) -> Any:
    """value * 2 ** exponent, for a whole exponent of at most 0. Like `decay` it stops at -900."""
    return value * 2.0**exponent


def mantissa_of(value: Any) -> Any:
    """The m in [1, 2) for which a value above 0 is m * 2 ** e; 1 for 0."""
    return 2 * math.frexp(value)[0] or 1.0


def exponent_of(value: Any) -> Any:
    """That e, as a float; undefined for 0."""
    return math.frexp(value)[1] - 1.0


def _polynomial(builder: ir.IRBuilder, x: ir.Value, coefficients: list[float]) -> ir.Value:
    result = filled(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = builder.fadd(
            builder.fmul(result, x, flags=FLAGS), filled(x, coefficient), flags=FLAGS
        )
    return result


def _limited(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    limit = filled(exponent, _precision(exponent).largest_exponent)
    return builder.select(builder.fcmp_ordered("<", exponent, limit), exponent, limit)


def split_exponent(
    builder: ir.IRBuilder, exponent: ir.Value, steps: int, degree: int
) -> tuple[Any, ...]:
    """Write -exponent as whole / steps + rest. Return whole's bits, whole / steps and 2**rest."""
    # Floats this large are spaced 1 / steps apart, so the subtraction does the rounding.
    rounder = filled(exponent, 1.5 * 2 ** _precision(exponent).fraction_bits / steps)
    shifted = builder.fsub(rounder, exponent)
    rounded = builder.fsub(shifted, rounder)
    excess = builder.fadd(exponent, rounded)
    # Interpolation at Chebyshev nodes is nearly minimax. The constant term keeps decay(0) at 1.
    nodes = np.cos(np.pi * (np.arange(degree) + 0.5) / degree) * 0.5 / steps
    slope = np.polynomial.polynomial.polyfit(nodes, np.expm1(-nodes / LOG2_E) / nodes, degree - 1)
    return _bits(builder, shifted), rounded, _polynomial(builder, excess, [1.0, *slope.tolist()])


def _avx512_name(instruction: str, vector: ir.Value) -> str:
    return f"llvm.x86.avx512.{instruction}.{_precision(vector).suffix}.512"


def _all_lanes(vector: ir.Value) -> ir.Value:
    return ir.IntType(vector.type.count)(-1)


def _masked(builder: ir.IRBuilder, instruction: str, *values: ir.Value) -> ir.Value:
    """An AVX-512 instruction that LLVM offers only with a mask."""
    first = values[0]
    name = _avx512_name(f"mask.{instruction}", first)
    return call_llvm(builder, name, *values, first, _all_lanes(first), _CURRENT_ROUNDING)


def _decay_portable(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    precision = _precision(exponent)
    bits, _, mantissa = split_exponent(builder, _limited(builder, exponent), 1, precision.degree)
    power = builder.shl(bits, filled(bits, precision.fraction_bits))
    return builder.bitcast(builder.add(_bits(builder, mantissa), power), exponent.type)


def _decay_avx512(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    """A table, held in two registers, halves the polynomial."""
    steps, degree = 2 * exponent.type.count, _precision(exponent).table_degree
    bits, rounded, mantissa = split_exponent(builder, _limited(builder, exponent), steps, degree)
    low, high = map(exponent.type, np.exp2(np.arange(steps) / steps).reshape(2, -1).tolist())
    entry = call_llvm(builder, _avx512_name("vpermi2var", exponent), low, bits, high)
    return builder.fmul(_masked(builder, "scalef", entry, rounded), mantissa, flags=FLAGS)


def _rsqrt_portable(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    root = call_llvm(builder, llvm_name("sqrt", value), value)
    return builder.fdiv(filled(value, 1.0), root)


def refine_rsqrt(
    builder: ir.IRBuilder, value: ir.Value, estimate: ir.Value, n_terms: int
) -> ir.Value:
    """Correct a processor's estimate with the series of 1 / sqrt(1 - error)."""
    product = builder.fmul(builder.fmul(value, estimate), estimate, flags=FLAGS)
    error = builder.fsub(filled(value, 1.0), product, flags=FLAGS)
    return builder.fmul(
        estimate, _polynomial(builder, error, [1.0, 1 / 2, 3 / 8, 5 / 16][:n_terms])
    )


def _estimate_rsqrt(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return call_llvm(builder, _avx512_name("rsqrt14", value), value, value, _all_lanes(value))


def _rsqrt_avx512(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    estimate = _estimate_rsqrt(builder, value)
    return refine_rsqrt(builder, value, estimate, _precision(value).root_degree + 1)


def _rsqrt_sqrt_portable(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _rsqrt_portable(builder, call_llvm(builder, llvm_name("sqrt", value), value))


def _rsqrt_sqrt_avx512(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Two estimates, and one correction by the series of (1 - error) ** -0.25."""
    root = _estimate_rsqrt(builder, value)
    estimate = builder.fmul(root, _estimate_rsqrt(builder, root))
    square = builder.fmul(estimate, estimate)
    product = builder.fmul(builder.fmul(value, square), square, flags=FLAGS)
    error = builder.fsub(filled(value, 1.0), product, flags=FLAGS)
    series = [1.0, 1 / 4, 5 / 32, 15 / 128][: _precision(value).root_degree + 1]
    return builder.fmul(estimate, _polynomial(builder, error, series), flags=FLAGS)


def _bits(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.bitcast(value, like(value, _precision(value).whole))


def _raised(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    """Intel processors take a hundred times as long over a result that underflows."""
    least = filled(exponent, -LARGEST_EXPONENT)
    return builder.select(builder.fcmp_ordered(">", exponent, least), exponent, least)


def scaled_by_bits(builder: ir.IRBuilder, value: ir.Value, exponent: ir.Value) -> ir.Value:
    exponent = _raised(builder, exponent)
    # Adding 2**52 leaves a whole number in the lowest bits.
    biased = _bits(builder, builder.fadd(exponent, filled(exponent, 2.0**52 + _BIAS)))
    power = builder.bitcast(builder.shl(biased, filled(biased, 52)), value.type)
    return builder.fmul(value, power, flags=FLAGS)


def _scaled_avx512(builder: ir.IRBuilder, value: ir.Value, exponent: ir.Value) -> ir.Value:
    return _masked(builder, "scalef", value, _raised(builder, exponent))


def mantissa_by_bits(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    bits = _bits(builder, value)
    fraction = builder.and_(bits, filled(bits, 2**52 - 1))
    return builder.bitcast(builder.or_(fraction, filled(bits, _BIAS << 52)), value.type)


def _mantissa_avx512(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _masked(builder, "getmant", value, INT32(0))


def exponent_by_bits(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    bits = _bits(builder, value)
    biased = builder.or_(builder.lshr(bits, filled(bits, 52)), filled(bits, (_BIAS + 52) << 52))
    return builder.fsub(builder.bitcast(biased, value.type), filled(value, 2.0**52 + _BIAS))


def _exponent_avx512(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _masked(builder, "getexp", value)


def _best_of(portable: Callable[..., Any], avx512: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        count = values[0].type.count
        in_register = 512 // _precision(values[0]).whole.width
        if register_lanes() < 8 or count < in_register:
            return portable(builder, *values)
        if count == in_register:
            return avx512(builder, *values)
        lanes = list(range(count))
        low, high = (
            emit(builder, *(pick(builder, value, value, half) for value in values))
            for half in (lanes[: count // 2], lanes[count // 2 :])
        )
        return pick(builder, low, high, lanes)

    return emit


def permute(builder: ir.IRBuilder, vector: ir.Value, order: ir.Value) -> ir.Value:
    """Lane k of the result is lane order[k] of `vector`. `order` holds floats that are in range."""
    count = vector.type.count
    if count == register_lanes() == 8:
        indices = builder.fptosi(order, ir.VectorType(_INT64, count))
        return call_llvm(builder, "llvm.x86.avx512.permvar.df.512", vector, indices)
    result = vector
    for lane in range(count):
        is_wanted = builder.fcmp_ordered("==", order, filled(order, float(lane)))
        result = builder.select(is_wanted, pick(builder, vector, vector, [lane] * count), result)
    return result


on_lanes(decay, 1, _best_of(_decay_portable, _decay_avx512))
on_lanes(scaled, 2, _best_of(scaled_by_bits, _scaled_avx512))
on_lanes(mantissa_of, 1, _best_of(mantissa_by_bits, _mantissa_avx512))
on_lanes(exponent_of, 1, _best_of(exponent_by_bits, _exponent_avx512))
on_lanes(rsqrt, 1, _best_of(_rsqrt_portable, _rsqrt_avx512))
on_lanes(rsqrt_sqrt, 1, _best_of(_rsqrt_sqrt_portable, _rsqrt_sqrt_avx512))
