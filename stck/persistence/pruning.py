"""Leaving out of a saved model the data that it does not need for its answers."""

from dataclasses import replace
from typing import Any

from stck.learners.base import Model
from stck.learners.comparison import Comparison
from stck.learners.training import Tracks
from stck.measures.base import Measure
from stck.persistence.kinds import State, name_and_state
from stck.trajectories import Trajectories


class Pruner:
    """`name_and_state` for the parts of one model."""

    def __init__(self, model: Any) -> None:
        # A bare measure answers with a column for each training trajectory.
        needs_all = isinstance(model, Measure) or (
            isinstance(model, Model) and model.__sklearn_is_fitted__() and model._needed() is None
        )
        self._whole = getattr(model, "trajectories_", None) if needs_all else None

    def __call__(self, value: Any) -> tuple[str, State]:
        name, state = name_and_state(value)
        if isinstance(value, Trajectories):
            # A subset lists the objects of the whole set, and those may be people.
            layout = replace(value.layout, objects=value.layout.objects.pruned())
            state = {"layout": layout, "metadata": None}
        elif isinstance(value, Comparison):
            state["trajectories"] = None
        elif (
            isinstance(value, Measure)
            and state.get("trajectories_", self._whole) is not self._whole
        ):
            state["trajectories_"] = None
        elif isinstance(value, Model) and not value.__sklearn_is_fitted__():
            state = {"parameters": state["parameters"]}  # a fit that failed may have left its data
        elif isinstance(value, Model) and isinstance(training := value._training, Tracks):
            digest = training.digest or training.members.layout.digest()
            state["_training"] = replace(training.only(value._needed()), digest=digest)
        return name, state
