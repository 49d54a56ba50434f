"""The options that choose a kernel or a distance, and the object built from them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, make_dataclass
from functools import partial
from inspect import signature
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import Parameter
from docstring_parser import Style, parse

import stck
from stck.cli.options import ReadingOptions, build, flag, given_only, number_or_auto
from stck.learners.base import default_measure
from stck.measures.base import Measure
from stck.measures.registry import MEASURES

Reader = Callable[[str, str], Any]  # from an option's name and its text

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

    def build(self, reading: ReadingOptions) -> Measure | None:
        """None leaves the choice to the command's own default."""
        options: dict[str, Any] = vars(self) | {
            "features": ",".join(reading.features or ()) or None
        }
        if not (chosen := given_only(**options)):
            return None
        # Without --kernel, an option of the default measure chooses it, and any other one STCK.
        usual = type(default_measure())
        implied = usual if chosen.keys() & signature(usual).parameters else stck.STCK
        kind = MEASURES[options.pop("kernel") or implied.name]
        for name, read in READERS.items():
            options[name] = None if options[name] is None else read(flag(name), options[name])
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


def _by_name(option: str, text: str) -> dict[str, Any]:
    """Such as ball=2,team=auto. A name alone is "auto"."""
    pairs = (
        item.rpartition("=") if "=" in item else (item, "", "auto") for item in text.split(",")
    )
    return {name.strip(): number_or_auto(option, value) for name, _, value in pairs}


def _number_or_names(option: str, text: str) -> Any:
    return _by_name(option, text) if "=" in text else number_or_auto(option, text)


def _number_or_switch(option: str, text: str) -> Any:
    switches = {"true": True, "false": False}
    return switches[text.lower()] if text.lower() in switches else number_or_auto(option, text)


def _reader(annotation: Any) -> Reader | None:
    """For a parameter that takes several types, what reads it from text."""
    kinds = [get_origin(kind) or kind for kind in get_args(annotation)]
    if Mapping in kinds:
        return _by_name
    if str not in kinds:
        return None
    return _number_or_switch if bool in kinds else partial(number_or_auto, kind=kinds[0])


def _option(annotation: Any, summaries: dict[str, list[str]]) -> Any:
    text = " ".join(f"{', '.join(names)}: {summary}" for summary, names in summaries.items())
    kind: Any = str if _reader(annotation) else annotation
    return Annotated[kind | None, Parameter(help=text)]


def _own_options() -> tuple[dict[str, Any], dict[str, Reader]]:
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
    readers = {name: read for name, kind in annotations.items() if (read := _reader(kind))}
    options = {
        name: _option(annotation, summaries[name])
        for name, annotation in annotations.items()
        if name not in _PartOptions.__annotations__ | ReadingOptions.__annotations__
    }
    choice = Parameter(
        help="How two trajectories are compared; motion by default, and stck for gram."
    )
    return {"kernel": Annotated[Literal[tuple(MEASURES)] | None, choice], **options}, readers


_OPTIONS, READERS = _own_options()
READERS["sigma_min"] = _number_or_names
_FIELDS = [(name, kind, None) for name, kind in _OPTIONS.items()]
_AllOptions: Any = make_dataclass("_AllOptions", _FIELDS, bases=(_PartOptions,), frozen=True)


@Parameter(name="*", group="Kernel")
@dataclass(frozen=True, kw_only=True)
class KernelOptions(_AllOptions):
    pass
