"""`report`: choosing the page, and writing it."""

import os
from pathlib import Path
from typing import Any

from stck.errors import StckError
from stck.extras import import_extra
from stck.learners.anomaly import AnomalyDetector
from stck.learners.comparison import Comparison
from stck.viz import colours
from stck.viz.reports.contents import anomaly_page, cluster_page
from stck.viz.reports.settings import settings_of
from stck.writing import whole_or_nothing


def require_report(path: str | os.PathLike[str]) -> Any:
    """Check the name, and return jinja2."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise StckError(f"A report's name must end in .html, unlike {str(path)!r}.")
    return import_extra("jinja2", "plot", "A report")


def report(
    model: Any,
    trajectories: Any = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    credit: str = "",
) -> Path:
    """Write a page with each medoid or abnormal track playable, the members and the settings.

    Parameters
    ----------
    model : a fitted clusterer or `AnomalyDetector`, or the result of `compare`.
    trajectories : by default the training set. Others are predicted or screened.
    path : the HTML file. It holds the positions of the trajectories that it shows.
    title, credit : text for the top of the page, and for its foot.
    """
    if path is None and isinstance(trajectories, str | os.PathLike):
        trajectories, path = None, trajectories
    if path is None:
        raise StckError("report needs a path, such as 'report.html'.")
    jinja2 = require_report(path)
    with whole_or_nothing(Path(path)) as partial:
        is_detector = isinstance(model, AnomalyDetector)
        contents = (anomaly_page if is_detector else cluster_page)(model, trajectories)
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        page = templates.get_template("anomalies.html" if is_detector else "clusters.html").render(
            contents | ({"title": title} if title else {}),
            settings=settings_of(model.model if isinstance(model, Comparison) else model),
            credit=credit,
            colours=colours,
        )
        partial.write_text(page, encoding="utf-8")
    return Path(path)
