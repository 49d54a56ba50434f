"""Where the loops run."""

from collections.abc import Callable
from typing import NamedTuple

from stck.engine.alignment import Alignment
from stck.engine.convolution import Convolution
from stck.engine.scheduler import Raw
from stck.errors import require_choice

BACKENDS = ("cpu",)


class Backend(NamedTuple):
    name: str
    convolution: Callable[..., Raw]
    alignment: Callable[..., Raw]


def open_backend(name: str) -> Backend:
    require_choice("backend", name, BACKENDS)
    return Backend(name, Convolution, Alignment)
