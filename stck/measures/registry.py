"""Every measure. One import here puts it in the package, saved files, commands and shared tests."""

from stck.measures.base import Measure as _Measure
from stck.measures.distances.dtw import DTW as DTW
from stck.measures.distances.hausdorff import Hausdorff as Hausdorff
from stck.measures.kernels.gak import GAK as GAK
from stck.measures.kernels.motion import Motion as Motion
from stck.measures.kernels.stck import STCK as STCK
from stck.measures.kernels.zones import ZoneKernel as ZoneKernel

MEASURES: dict[str, type[_Measure]] = {
    kind.name: kind
    for name, kind in list(globals().items())
    if not name.startswith("_") and isinstance(kind, type) and issubclass(kind, _Measure)
}
