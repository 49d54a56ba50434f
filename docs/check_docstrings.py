"""Check every public docstring: `python -m docs.check_docstrings`."""

import ast
import inspect
import pkgutil
import sys
from collections.abc import Iterator

from numpydoc.docscrape import get_doc_object
from numpydoc.validate import Validator, validate

from docs.public_names import documented, is_private, members_of, modules, names_in

EXTENDED_SUMMARY, SEE_ALSO, EXAMPLE, MISSING_PARAMETERS = "ES01", "SA01", "EX01", "PR01"


def _is_same(text: str, default: object) -> bool:
    try:
        value = ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text == repr(default)
    return value == default and isinstance(value, bool) == isinstance(default, bool)


def _wrong_defaults(function: object, described: dict[str, tuple[str, list[str]]]) -> Iterator[str]:
    if not described:
        return
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in described:
            continue
        kind, is_given, text = described[name][0].partition("default=")
        if kind == "None" and parameter.default is None:  # scikit-learn's "y : None"
            continue
        if parameter.default is parameter.empty:
            if is_given:
                yield f'Parameter "{name}" has no default, but is documented with {text}'
        elif not _is_same(text, parameter.default):
            yield f'Parameter "{name}" should end with "default={parameter.default!r}"'


def _exists(name: str) -> bool:
    try:
        pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError):
        return False
    return True


def _faults(used: object, source: object, waived: set[str]) -> Iterator[str]:
    """`source` holds the docstring, which `used` may inherit."""
    parsed = get_doc_object(source)
    for code, message in validate(parsed)["errors"]:
        if code not in waived:
            yield f"{code} {message}"
    docstring = Validator(parsed)
    if callable(used):
        yield from _wrong_defaults(used, docstring.doc_all_parameters)
    for name in docstring.see_also:
        if not _exists(name):
            yield f'See Also names "{name}", which is not the full name of anything'


def faults(name: str, public: object) -> Iterator[str]:
    """What is wrong with the docstrings of a function, or of a class and its members."""
    waived = {EXTENDED_SUMMARY}
    if inspect.isclass(public) and is_private(public, "__init__"):
        waived.add(MISSING_PARAMETERS)
    yield from (f"{name}: {fault}" for fault in _faults(public, public, waived))
    for member in members_of(public):
        used, source = getattr(public, member), documented(public, member)
        # numpydoc looks for a Returns section only in plain functions, unlike class methods.
        used, source = (getattr(method, "__func__", method) for method in (used, source))
        for fault in _faults(used, source, {EXTENDED_SUMMARY, SEE_ALSO, EXAMPLE}):
            yield f"{name}.{member}: {fault}"


def main() -> int:
    public = {name: value for module in modules() for name, value in names_in(module).items()}
    found = [fault for name, value in public.items() for fault in faults(name, value)]
    print(*found, f"{len(found)} faults in the docstrings of {len(public)} names", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
