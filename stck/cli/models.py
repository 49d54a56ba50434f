"""Models that were saved."""

from pathlib import Path
from typing import Any

from stck.cli.options import RunningOptions, accepted, flag
from stck.errors import StckError
from stck.learners.training import Tracks


def ready(model: Any, file: Path, kind: Any, running: RunningOptions, **frozen: Any) -> Any:
    """A model loaded from `file`, once it is checked. `frozen` are the options that a fit takes."""
    if not isinstance(model, kind) or not model.__sklearn_is_fitted__():
        raise StckError(f"{file} holds a {type(model).__name__}, and not a fitted {kind.__name__}.")
    if not isinstance(model._training, Tracks):
        raise StckError(f"{file} was fitted on a matrix, so it cannot take a file of trajectories.")
    if given := [name for name, value in frozen.items() if value is not None]:
        raise StckError(f"{flag(given[0])} does not apply to a saved model, which has its own.")
    return model.set_params(**accepted(type(model), "this model", **running.keywords()))
