"""The package as users get it: built, and installed outside the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.samples import ROOT
from tests.test_docs import EXAMPLES

PYTHONS = os.environ.get("STCK_PYTHONS", sys.executable).split()
WAYS = ["wheel", "source", "git"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return {"wheel": next(folder.glob("*.whl")), "source": next(folder.glob("*.tar.gz"))}


def test_the_wheel_has_the_package_and_nothing_else(built):
    names = zipfile.ZipFile(built["wheel"]).namelist()
    assert {"stck/py.typed", "stck/viz/reports/templates/player.js"} <= set(names)
    assert all(name.startswith(("stck/", "stck_kernels-")) for name in names)


@pytest.mark.parametrize("way", WAYS)
def test_the_demo_and_the_readme_run(built, tmp_path, way):
    def run(program, *arguments):
        command = [tmp_path / "venv/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    python = PYTHONS[WAYS.index(way) % len(PYTHONS)]
    subprocess.run([python, "-m", "venv", tmp_path / "venv"], check=True)
    url = f"git+{ROOT.as_uri()}" if way == "git" else built[way].as_uri()
    extra = "" if way == "wheel" else "[all]"
    run("pip", "install", "--quiet", f"stck-kernels{extra} @ {url}")
    assert ("Bayern" if extra else "200 generated plays") in run("stck", "demo", "-o", "demo")
    (_, code), (_, command) = EXAMPLES["README.md"]
    assert "route" in run("python", "-c", f"{code}\nassert 'venv' in stck.__file__")
    words = command.removeprefix("$ ").split()
    run(*(words if extra else words[: words.index("--report")]))
    assert (tmp_path / "labels.csv").exists()
    assert (tmp_path / "clusters.html").exists() == bool(extra)
