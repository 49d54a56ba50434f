"""The options that the commands share, and the objects built from them."""

from dataclasses import dataclass
from inspect import Parameter as Signature
from inspect import signature
from pathlib import Path
from typing import Any, Literal

from cyclopts import Parameter

import stck
from stck.errors import StckError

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


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def build(kind: type, chosen_by: str, prefix: str = "", **options: Any) -> Any:
    """Call `kind` with the options that were given. One that it would ignore is an error."""
    accepted = signature(kind).parameters
    given = {
        name.removeprefix(prefix): value for name, value in options.items() if value is not None
    }
    for option in options:
        name = option.removeprefix(prefix)
        if name in given and name not in accepted:
            raise StckError(f"{flag(option)} does not apply to {chosen_by}.")
        if name not in given and name in accepted and accepted[name].default is Signature.empty:
            raise StckError(f"{chosen_by} needs {flag(option)}.")
    return kind(**given)


def number_or_auto(option: str, text: str | None, kind: type = float) -> Any:
    try:
        return text if text in (None, "auto") else kind(text)
    except ValueError:
        expected = "a whole number" if kind is int else "a number"
        raise StckError(f"{option} must be {expected} or 'auto', not {text!r}.") from None


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class Columns:
    id: str | None = None
    "The column that tells trajectories apart."
    time: str | None = None
    "The column of times: numbers or dates."
    position: str | None = None
    "The coordinate columns, such as x,y, or one column of categories."
    object: str | None = None
    "The column that tells the objects of one trajectory apart."
    group: str | None = None
    "The column that gives each object's group."
    time_format: str | None = None
    "A strptime format, for dates whose spelling is ambiguous."

    def read(self, file: Path) -> stck.Trajectories:
        position = None if self.position is None else self.position.split(",")
        return stck.read(
            file, self.id, self.time, position, self.object, self.group, self.time_format
        )


@Parameter(name="*", group="Kernel")
@dataclass(frozen=True, kw_only=True)
class KernelOptions:
    kernel: Literal["stck"] = "stck"
    "The kernel on trajectories."
    spatial: Literal["distribution", "centroid", "objectwise", "counts", "multinomial"] = (
        "distribution"
    )
    "How two snapshots are compared."
    sigma: str | None = None
    "centroid, objectwise: the width, or auto."
    elementary: Literal["rbf", "laplacian", "linear", "dirac"] | None = None
    "centroid, objectwise: the kernel between two points."
    sigma_min: str | None = None
    "distribution: a distance, auto, or one per group as ball=2,team=auto."
    shrinkage: float | None = None
    "distribution: how far covariances are pulled towards a circle."
    n_locations: int | None = None
    "counts: the number of possible locations."
    temporal: Literal["gaussian", "triangular", "uniform", "constant"] = "gaussian"
    "How the gap between two snapshots' times weighs."
    temporal_sigma: float | None = None
    "gaussian: the width, as a share of the duration."
    width: float | None = None
    "triangular, uniform: the width, as a share of the duration."
    passes: int | None = None
    "Approximate, comparing only the snapshots closest in time."
    sampling: Literal["auto", "frames", "time", "distance"] = "auto"
    "Use the frames as given, or resample evenly."
    normalize: bool = True
    "Scale the kernel so that each trajectory scores 1 with itself."

    def build(self) -> stck.STCK:
        spatial = build(
            SPATIAL[self.spatial],
            f"--spatial {self.spatial}",
            sigma=number_or_auto("--sigma", self.sigma),
            elementary=self.elementary,
            sigma_min=self._sigma_min(),
            shrinkage=self.shrinkage,
            n_locations=self.n_locations,
        )
        temporal = build(
            TEMPORAL[self.temporal],
            f"--temporal {self.temporal}",
            prefix="temporal_",
            temporal_sigma=self.temporal_sigma,
            width=self.width,
        )
        return stck.STCK(
            spatial, temporal, normalize=self.normalize, sampling=self.sampling, passes=self.passes
        )

    def _sigma_min(self) -> Any:
        if self.sigma_min is None or "=" not in self.sigma_min:
            return number_or_auto("--sigma-min", self.sigma_min)
        pairs = (item.rpartition("=") for item in self.sigma_min.split(","))
        return {group.strip(): number_or_auto("--sigma-min", value) for group, _, value in pairs}


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class Running:
    jobs: int | None = None
    "The number of threads; all cores by default."
    progress: bool | None = None
    "Show a progress bar; by default only on a terminal, once the work has taken 2 s."

    def keywords(self) -> dict[str, Any]:
        return {"n_jobs": self.jobs, "progress": "auto" if self.progress is None else self.progress}
