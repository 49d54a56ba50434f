"""The largest sizes that stck takes, beyond which it would stall before it ran out of memory."""

from stck.errors import StckError

MAX_DIMENSIONS = 4096
MAX_OBJECTS_AT_ONCE = 10_000
# Each group is a term of the kernel, and for ObjectWise so is each object.
MAX_TERMS = 1000
# A covariance has dims² entries, and comparing two takes dims³ steps.
MAX_COVARIANCE_DIMENSIONS = 64
MAX_ZONES = 5000
MAX_STARTS = 10_000
MAX_PERMUTATIONS = 1_000_000


def require_within(what: str, count: int, most: int, remedy: str) -> None:
    if count > most:
        raise StckError(f"There are {count:,} {what}, and the limit is {most:,}; {remedy}.")
