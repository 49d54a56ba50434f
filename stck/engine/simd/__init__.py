"""Vector types, and compiling formulas for them."""

from stck.engine.simd.compiler import Function, announcing_compilation, compiled, inline
from stck.engine.simd.fields import part_of, scratch_like
from stck.engine.simd.formula import PADDING, Formula, Term, pack, user_formula
from stck.engine.simd.lane_math import LARGEST_EXPONENT, LOG2_E, decay, rsqrt, rsqrt_sqrt
from stck.engine.simd.lanes import where, zero_like

__all__ = [
    "LARGEST_EXPONENT",
    "LOG2_E",
    "PADDING",
    "Formula",
    "Function",
    "Term",
    "announcing_compilation",
    "compiled",
    "decay",
    "inline",
    "pack",
    "part_of",
    "rsqrt",
    "rsqrt_sqrt",
    "scratch_like",
    "user_formula",
    "where",
    "zero_like",
]
