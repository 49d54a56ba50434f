"""The kernel of place, heading and tempo."""

from stck.measures.kernels.motion.kernel import Motion

__all__ = ["Motion"]
