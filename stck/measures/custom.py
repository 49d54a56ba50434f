"""Turning a user's `similarity` into a formula for the compiled loops."""

import inspect
from typing import Any

import numpy as np

from stck.arrays import Floats
from stck.engine.simd import Formula, user_formula
from stck.errors import StckError


def custom_formula(kernel: Any, features: Floats, unpack: bool) -> tuple[Formula, Floats]:
    """Return the formula, and the (fields, snapshots) features with the parameters appended."""
    name = type(kernel).__name__
    if not inspect.isfunction(getattr(kernel.similarity, "py_func", kernel.similarity)):
        raise StckError(f"{name} must define similarity as a @staticmethod.")
    parameters = np.array(kernel.parameters(), dtype=np.float64).reshape(-1, 1)
    formula = user_formula(kernel.similarity, len(features), len(parameters), unpack)
    return formula, np.vstack([features, np.repeat(parameters, features.shape[1], axis=1)])
