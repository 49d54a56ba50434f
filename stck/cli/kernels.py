"""The options that choose a kernel or a distance, and the object built from them."""

from collections import defaultdict
from dataclasses import dataclass, make_dataclass
from inspect import signature
from typing import Annotated, Any, Literal, get_args

from cyclopts import Parameter
from docstring_parser import Style, parse

import stck
from stck.cli.options import build, flag, given_only, number_or_auto
from stck.measures.base import Measure
from stck.measures.registry import MEASURES

SPATIAL = {
    "distribution": stck.spatial.Distribution,
    "centroid": stck.spatial.Centroid,
    "objectwise": stck.spatial.ObjectWise,
    "counts": stck.spatial.Counts,
    "multinomial": stck.spatial.Multinomial,
}
TEMPORAL = {
    "gaussian": stck.temporal.Gaussian,
    "triangular": stck.temporal.Triangular,
    "uniform": stck.temporal.Uniform,
    "constant": stck.temporal.Constant,
}


@dataclass(frozen=True, kw_only=True)
class _PartOptions:
    """The options of a measure's spatial and temporal parts."""

    kernel: str | None = None
    spatial: Literal["distribution", "centroid", "objectwise", "counts", "multinomial"] | None = (
        None
    )
    "stck, dtw: how two snapshots are compared. For stck, distribution by default."
    sigma: str | None = None
    "gak, centroid, objectwise: the width, or auto."
    elementary: Literal["rbf", "laplacian", "linear", "dirac"] | None = None
    "centroid, objectwise: the kernel between two points."
    sigma_min: str | None = None
    "distribution: a distance, auto, or one per group as ball=2,team=auto."
    shrinkage: float | None = None
    "distribution: how far covariances are pulled towards a circle."
    n_locations: int | None = None
    "counts: the number of possible locations."
    temporal: Literal["gaussian", "triangular", "uniform", "constant"] | None = None
    "stck: how the gap between two snapshots' times weighs; gaussian by default."
    temporal_sigma: float | None = None
    "gaussian: the width, as a share of the duration."
    width: float | None = None
    "triangular, uniform: the width, as a share of the duration."

    def given(self) -> dict[str, Any]:
        return given_only(**vars(self))

    def build(self) -> Measure | None:
        """None leaves the choice to the command's own default."""
        options = vars(self) | {"sigma_min": self._sigma_min()}
        if not self.given():
            return None
        kind = MEASURES[options.pop("kernel") or "stck"]
        for name, number in NUMBERS_OR_AUTO.items():
            options[name] = number_or_auto(flag(name), options[name], number)
        defaults = kind()._defaults()
        if "spatial" in defaults or (self.spatial and "spatial" in signature(kind).parameters):
            name = self.spatial or "distribution"
            own = ("sigma", "elementary", "sigma_min", "shrinkage", "n_locations")
            given = {option: options.pop(option) for option in own}
            options["spatial"] = build(SPATIAL[name], f"--spatial {name}", **given)
        if "temporal" in defaults:
            name = self.temporal or "gaussian"
            given = {option: options.pop(option) for option in ("temporal_sigma", "width")}
            options["temporal"] = build(TEMPORAL[name], f"--temporal {name}", "temporal_", **given)
        return build(kind, f"--kernel {kind.name}", **options)._for_routes()

    def _sigma_min(self) -> Any:
        if self.sigma_min is None or "=" not in self.sigma_min:
            return number_or_auto("--sigma-min", self.sigma_min)
        pairs = (item.rpartition("=") for item in self.sigma_min.split(","))
        return {group.strip(): number_or_auto("--sigma-min", value) for group, _, value in pairs}


def _option(annotation: Any, summaries: dict[str, list[str]]) -> Any:
    """A parameter's type as an option's. A number that may be "auto" is read as text."""
    if str in get_args(annotation):
        annotation = str
    text = " ".join(f"{', '.join(names)}: {summary}" for summary, names in summaries.items())
    return Annotated[annotation | None, Parameter(help=text)]


def _own_options() -> tuple[dict[str, Any], dict[str, type]]:
    """An option for each parameter of each measure, explained by its docstring's first sentence."""
    annotations, summaries = {}, defaultdict[str, dict[str, list[str]]](dict)
    for kind in MEASURES.values():
        for described in parse(kind.__doc__ or "", Style.NUMPYDOC).params:
            if parameter := signature(kind).parameters.get(described.arg_name):
                summary = " ".join((described.description or "").split()).partition(". ")[0]
                annotations[parameter.name] = parameter.annotation
                summaries[parameter.name].setdefault(f"{summary.rstrip('.')}.", []).append(
                    kind.name
                )
    numbers = {name: get_args(a)[0] for name, a in annotations.items() if str in get_args(a)}
    options = {
        name: _option(annotation, summaries[name])
        for name, annotation in annotations.items()
        if name not in _PartOptions.__annotations__
    }
    choice = Parameter(help="How two trajectories are compared; stck by default.")
    return {"kernel": Annotated[Literal[tuple(MEASURES)] | None, choice], **options}, numbers


_OPTIONS, NUMBERS_OR_AUTO = _own_options()
_FIELDS = [(name, kind, None) for name, kind in _OPTIONS.items()]
_AllOptions: Any = make_dataclass("_AllOptions", _FIELDS, bases=(_PartOptions,), frozen=True)


@Parameter(name="*", group="Kernel")
@dataclass(frozen=True, kw_only=True)
class KernelOptions(_AllOptions):
    pass
