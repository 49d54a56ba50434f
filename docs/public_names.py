"""What counts as public, for the reference and for the check of its docstrings."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType

import stck

# Sphinx's mark. Here it is for a method or a constructor that only stck itself calls.
PRIVATE = ":meta private:"


def modules() -> list[ModuleType]:
    """The package, and the modules in its `__all__`."""
    exported = (getattr(stck, name) for name in stck.__all__)
    return [stck, *filter(inspect.ismodule, exported)]


def names_in(module: ModuleType) -> dict[str, object]:
    """The module's classes and functions, by their full names."""
    exported = {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    return {name: exported[name] for name in sorted(exported) if callable(exported[name])}


def is_property(member: object) -> bool:
    return isinstance(member, property | cached_property)


def _is_ours(member: object) -> bool:
    """scikit-learn adds methods to our classes, so ask where the function was written."""
    if is_property(member):
        member = member.fget if isinstance(member, property) else member.func
    return inspect.isroutine(member) and str(getattr(member, "__module__", "")).startswith("stck")


def documented(kind: type, name: str) -> object:
    """The member, or the one that it overrides if it inherits that one's docstring."""
    versions = (getattr(base, name) for base in kind.__mro__ if name in vars(base))
    return next((v for v in versions if _is_ours(v) and v.__doc__), getattr(kind, name))


def is_private(kind: type, name: str) -> bool:
    return PRIVATE in (documented(kind, name).__doc__ or "")


def members_of(kind: object) -> Iterator[str]:
    """The public methods and properties that stck gives a class, less those of a public base."""
    if not inspect.isclass(kind):
        return
    public = [value for module in modules() for value in names_in(module).values()]
    bases = [base for base in kind.__mro__[1:] if base in public]
    for name in dir(kind):
        if name.startswith("_") or not _is_ours(getattr(kind, name, None)):
            continue
        docstring = documented(kind, name).__doc__
        is_inherited = any(
            hasattr(base, name) and documented(base, name).__doc__ == docstring for base in bases
        )
        if not is_inherited and not is_private(kind, name):
            yield name
