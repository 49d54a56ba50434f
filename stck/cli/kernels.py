"""The options that choose a kernel or a distance, and the object built from them."""

from dataclasses import dataclass
from typing import Any, Literal

from cyclopts import Parameter

import stck
from stck.cli.options import build, given_only, number_or_auto
from stck.measures.base import Measure

KERNELS = {
    "stck": stck.STCK,
    "gak": stck.GAK,
    "zones": stck.ZoneKernel,
    "dtw": stck.DTW,
    "hausdorff": stck.Hausdorff,
}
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


@Parameter(name="*", group="Kernel")
@dataclass(frozen=True, kw_only=True)
class KernelOptions:
    kernel: Literal["stck", "gak", "zones", "dtw", "hausdorff"] = "stck"
    "How two trajectories are compared. gak and zones take one object per track."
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
    passes: int | None = None
    "stck: approximate, comparing only the snapshots closest in time."
    tol: float | None = None
    "stck: approximate, with every normalised value guaranteed to within this."
    normalize: bool | None = None
    "stck: scale the kernel so that each trajectory scores 1 with itself, as is the default."
    sampling: Literal["auto", "frames", "time", "distance"] | None = None
    "stck, gak, dtw: use the frames as given, or resample evenly. For gak, distance by default."
    band: int | None = None
    "gak, zones, dtw: align only snapshots or symbols whose indices are about this close."
    log: bool | None = None
    "gak: the logarithm of the unnormalised kernel."
    n_zones: str | None = None
    "zones: how many to cut the scene into, or auto."
    zones: Literal["centroid", "dirac", "border"] | None = None
    "zones: how alike two of them are; centroid by default."
    speed_shape: bool | None = None
    "zones: also compare the speed and shape within each."

    def given(self) -> dict[str, Any]:
        return given_only(**vars(self) | {"kernel": None if self.kernel == "stck" else self.kernel})

    def build(self) -> Measure:
        options = {name: value for name, value in vars(self).items() if name != "kernel"}
        options.update(
            sigma=number_or_auto("--sigma", self.sigma),
            sigma_min=self._sigma_min(),
            n_zones=number_or_auto("--n-zones", self.n_zones, int),
        )
        if self.kernel == "stck" or (self.kernel == "dtw" and self.spatial):
            name: str = self.spatial or "distribution"
            own = ("sigma", "elementary", "sigma_min", "shrinkage", "n_locations")
            given = {option: options.pop(option) for option in own}
            options["spatial"] = build(SPATIAL[name], f"--spatial {name}", **given)
        if self.kernel == "stck":
            name = self.temporal or "gaussian"
            given = {option: options.pop(option) for option in ("temporal_sigma", "width")}
            options["temporal"] = build(TEMPORAL[name], f"--temporal {name}", "temporal_", **given)
        if self.kernel == "gak" and self.sampling in (None, "auto"):
            options["sampling"] = "distance"  # by frames it would mostly compare lengths
        return build(KERNELS[self.kernel], f"--kernel {self.kernel}", **options)

    def _sigma_min(self) -> Any:
        if self.sigma_min is None or "=" not in self.sigma_min:
            return number_or_auto("--sigma-min", self.sigma_min)
        pairs = (item.rpartition("=") for item in self.sigma_min.split(","))
        return {group.strip(): number_or_auto("--sigma-min", value) for group, _, value in pairs}
