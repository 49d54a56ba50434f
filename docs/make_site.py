"""Build the manual and the reference as a site: `python -m docs.make_site FOLDER`."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from docs.public_names import is_private, is_property, members_of, modules, names_in

ROOT = Path(__file__).resolve().parents[1]
PLACE_OF_NAMES = "<!-- The site lists every public name here. -->"


def _toctree(pages: list[str]) -> str:
    return "\n```{toctree}\n:hidden:\n\n" + "\n".join(pages) + "\n```\n"


def _entry(name: str, public: object) -> str:
    """The page of one class or function."""
    module, _, short = name.rpartition(".")
    lines = [name, "=" * len(name), "", f".. currentmodule:: {module}", ""]
    if not inspect.isclass(public):
        lines.append(f".. autofunction:: {short}")
    else:
        lines.append(f".. autoclass:: {short}{'()' if is_private(public, '__init__') else ''}")
    for member in members_of(public):
        kind = "property" if is_property(getattr(public, member)) else "method"
        lines += ["", f"   .. auto{kind}:: {member}"]
    return "\n".join(lines) + "\n"


def _summary(module: ModuleType) -> str:
    """The section of api.md that lists a module's names."""
    names = list(names_in(module))
    table = ".. autosummary::\n   :signatures: none\n\n" + "".join(f"   {n}\n" for n in names)
    section = f"## {module.__name__}\n\n{module.__doc__}\n\n```{{eval-rst}}\n{table}```\n"
    return section + _toctree(
        [f"{name.removeprefix('stck.')} <reference/{name}>" for name in names]
    )


def write_sources(folder: Path) -> None:
    """Copy the pages, and add the markup that only Sphinx reads, which would clutter GitHub."""
    docs = folder / "docs"
    shutil.copytree(ROOT / "docs", docs, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    pages = sorted(page.relative_to(folder).as_posix() for page in docs.rglob("*.md"))
    shutil.copy(ROOT / "CHANGELOG.md", folder)

    # The menu follows the README's table of pages, and ends with those that it lacks.
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    linked = re.findall(r"\]\((docs/[\w/-]+\.md)", readme.partition("\n## Docs\n")[2])
    menu = _toctree([*dict.fromkeys(linked + pages), "CHANGELOG.md"])
    (folder / "index.md").write_text(readme + menu, encoding="utf-8")

    before, after = (docs / "api.md").read_text(encoding="utf-8").split(PLACE_OF_NAMES)
    summaries = "\n".join(map(_summary, modules()))
    (docs / "api.md").write_text(before + summaries + after, encoding="utf-8")
    (docs / "reference").mkdir()
    for module in modules():
        for name, public in names_in(module).items():
            (docs / "reference" / f"{name}.rst").write_text(_entry(name, public), encoding="utf-8")


def main(output: str) -> int:
    with TemporaryDirectory() as folder:
        write_sources(sources := Path(folder, "sources"))
        options = ["--fail-on-warning", "--quiet", "--doctree-dir", Path(folder, "doctrees")]
        command = [sys.executable, "-m", "sphinx", *options, "--conf-dir", ROOT / "docs"]
        return subprocess.call([*command, sources, output])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
