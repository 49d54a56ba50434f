"""A fitted estimator's parameters as rows of text, with what each "auto" became."""

from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any

from sklearn.base import BaseEstimator

from stck.errors import is_auto

# These change no result.
LEFT_OUT = ("n_jobs", "progress", "backend")


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    return (
        f"{value:.4g}"
        if isinstance(value, Real) and not isinstance(value, Integral)
        else str(value)
    )


def learnt_from(estimator: BaseEstimator) -> str | None:
    """What stood in for a training set that was too large."""
    if (sample := getattr(estimator, "sample_indices_", None)) is not None:
        return f"a random sample of {len(sample):,}"
    return None if getattr(estimator, "embedding_", None) is None else "an embedding"


def settings_of(
    estimator: BaseEstimator, name: str = "method", depth: int = 0
) -> Iterator[tuple[int, str, str]]:
    """Each row's depth of nesting, name and value."""
    yield depth, name, type(estimator).__name__
    if way := learnt_from(estimator):
        yield depth + 1, "learnt from", way
    for parameter, value in estimator.get_params(deep=False).items():
        owner = getattr(estimator, "schema_", None) if parameter == "sampling" else None
        found = owner.sampling if owner else getattr(estimator, f"{parameter}_", None)
        if isinstance(found, BaseEstimator):
            yield from settings_of(found, parameter, depth + 1)
        elif parameter not in LEFT_OUT and value is not None:
            is_chosen = is_auto(value) and found is not None
            yield depth + 1, parameter, f"{_text(found)} (auto)" if is_chosen else _text(value)
