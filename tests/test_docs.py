"""The docs' examples run, each page from top to bottom, and the reference is complete."""

import dataclasses
import inspect
import re
import shlex
import shutil
from collections import Counter

import pytest

import stck
from docs import make_site
from docs.public_names import members_of
from stck.cli import main
from stck.soccer import providers
from tests.samples import ROOT

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLES = {name: EXAMPLE.findall(page.read_text(encoding="utf-8")) for name, page in PAGES.items()}


@pytest.mark.filterwarnings("ignore:The feed has no ball state")
@pytest.mark.parametrize("name", [name for name in PAGES if EXAMPLES[name]])
def test_examples_run(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    matches, load = {}, providers.load_dataset

    def load_once(files, pitch):
        key = *sorted(file.stat().st_size for file in files), pitch
        return matches[key] if key in matches else matches.setdefault(key, load(files, pitch))

    monkeypatch.setattr(providers, "load_dataset", load_once)  # a page may load one match thrice
    namespace = {"__name__": "__main__"}
    for language, code in EXAMPLES[name]:
        if language == "python":
            exec(compile(code, name, "exec"), namespace)
        else:
            for command in re.findall(r"^\$ stck (.*)", code, re.MULTILINE):
                assert main(shlex.split(command)) == 0


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", PAGES[name].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_reference_has_every_public_name(tmp_path):
    make_site.write_sources(tmp_path)
    listed = (tmp_path / "docs/api.md").read_text(encoding="utf-8").split()
    for module in (stck, stck.spatial, stck.temporal, stck.datasets, stck.soccer, stck.plot):
        for name in module.__all__:
            if not inspect.ismodule(getattr(module, name)):
                assert f"{module.__name__}.{name}" in listed
                assert (tmp_path / f"docs/reference/{module.__name__}.{name}.rst").exists()


def test_public_members_are_ours_and_for_users():
    assert {"fit", "transform", "shift_invariant"} <= set(members_of(stck.STCK))
    assert {"get_params", "set_output", "set_fit_request"}.isdisjoint(members_of(stck.KMedoids))
    assert {"from_frame", "view"} & set(members_of(stck.soccer.Match)) == {"from_frame"}
    assert list(members_of(stck.temporal.TemporalKernel)) == ["parameters"]
    assert {"describe_dropped", "split"} & set(members_of(stck.soccer.Plays)) == {
        "describe_dropped"
    }


@pytest.mark.parametrize(
    ("public", "old", "new", "fault"),
    [
        (stck.datasets.make_linear, "default=200", "default=100", '"default=200"'),
        (stck.datasets.make_linear, ", default=200", "", '"default=200"'),
        (stck.datasets.make_linear, "noise : ", "nose : ", "PR01"),
        (stck.datasets.make_linear, "make_traffic", "make_tea", "See Also names"),
        (stck.datasets.make_linear, "Examples\n", "Notes\n", "EX01"),
        (stck.temporal.Uniform, "width : float", "width : float, default=1", "has no default"),
        (stck.temporal.Uniform, "See Also\n", "Notes\n", "SA01"),
        (stck.soccer.Match.window, "default=False", "default=0", '"default=False"'),
        (stck.soccer.Match.from_frame.__func__, "Returns\n", "Notes\n", "RT01"),
    ],
)
def test_the_check_finds_a_spoiled_docstring(public, old, new, fault, monkeypatch):
    pytest.importorskip("numpydoc", reason="make lint installs it")
    from docs.check_docstrings import faults

    owner = stck.soccer.Match if "." in public.__qualname__ else public
    assert list(faults("name", owner)) == []
    spoiled = public.__doc__.replace(old, new)
    monkeypatch.setattr(public, "__doc__", re.sub(r"(Notes\n *)-+", r"\1-----", spoiled))
    assert fault in "\n".join(faults("name", owner))


def test_no_folder_has_more_than_16_modules():
    sizes = Counter(module.parent for module in ROOT.glob("stck/**/*.py"))
    assert {folder: size for folder, size in sizes.items() if size > 16} == {}


def test_each_threshold_is_explained_in_the_help(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert main(["soccer", "--help"]) == 0
    shown = capsys.readouterr().out
    for field in dataclasses.fields(stck.soccer.Thresholds):
        assert re.search(rf"--{field.name.replace('_', '-')}( FLOAT)? +[A-Z][a-z ]", shown)


@pytest.mark.parametrize(
    "command", ["cluster", "detect", "search", "find", "compare", "gram", "soccer", "demo"]
)
def test_the_reference_has_every_option(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert main([command, "--help"]) == 0
    options = set(re.findall(r"--(?!no-|empty-)([a-z-]+)", capsys.readouterr().out))
    listed = re.findall(
        r"--(?:no-)?([a-z-]+)", PAGES["command-line.md"].read_text(encoding="utf-8")
    )
    assert options
    assert options <= set(listed)
