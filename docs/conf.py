"""Sphinx's settings. `make_site.py` writes the sources."""

import re

import stck

project, release = "stck", stck.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]

myst_heading_anchors = 4  # so that links to sections work as on GitHub
default_role = "py:obj"  # so that `stck.gram` in a docstring is a link
autodoc_typehints = "none"  # the docstrings give the types in words
highlight_language = "none"  # a block that names no language is a formula
smartquotes = False  # "auto" must look as it is typed
autosummary_generate = False
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"stck {release}"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False


def _escape_shapes(app, what, name, obj, options, lines):
    """reST would read the attribute in "of shape (n_clusters_,)" as a link."""
    lines[:] = [re.sub(r"(?<=\w)_\b", r"\\_", s) if "of shape (" in s else s for s in lines]


def setup(app):
    app.connect("autodoc-process-docstring", _escape_shapes, priority=900)  # after numpydoc
