"""`report`: choosing the page, and writing it."""

import os
from pathlib import Path
from typing import Any

from stck.errors import StckError
from stck.extras import import_extra
from stck.learners.anomaly import AnomalyDetector
from stck.learners.comparison import Comparison
from stck.trajectories import TrajectoriesLike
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
    trajectories: TrajectoriesLike | str | os.PathLike[str] | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    credit: str = "",
) -> Path:
    """Write a model's clusters or alarms as one HTML page that works offline.

    Each medoid or abnormal track can be played. The page also lists the members and the settings,
    and holds the positions of the trajectories that it shows. It needs the extra ``plot``.

    Parameters
    ----------
    model : clusterer, AnomalyDetector or Comparison
        A fitted model, or the result of `stck.compare`.
    trajectories : trajectory-like, default=None
        The trajectories to show. None means the training set; others are predicted or screened.
    path : path-like, default=None
        The file to write, whose name ends in ``.html``. It is required, and may come second if
        `trajectories` is left out.
    title : str, default=None
        The heading. None gives one that describes the contents.
    credit : str, default=""
        Text for the foot of the page, such as the source of the data.

    Returns
    -------
    pathlib.Path
        The file that was written.

    See Also
    --------
    stck.plot.clusters : A still picture of the clusters.
    stck.plot.anomalies : A still picture of the alarms.

    Examples
    --------
    >>> import tempfile
    >>> import stck
    >>> tracks, _ = stck.datasets.make_traffic(n=24, random_state=0)
    >>> model = stck.KMedoids(n_clusters=4).fit(tracks)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     stck.report(model, path=f"{folder}/routes.html").name
    'routes.html'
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
