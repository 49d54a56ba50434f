"""The string kernel of Brun, Saggese and Vento: a scene's zones, and the strings through them."""

from stck.measures.kernels.zones.kernel import ZoneKernel

__all__ = ["ZoneKernel"]
