"""`stck demo`."""

import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import stck
from stck.cli.outputs import Output
from stck.cli.soccer import write_plays
from stck.extras import how_to_install
from stck.soccer.sample import CREDIT, sample_files
from stck.viz.findings import clusters_of
from stck.viz.reports.words import route

MOVES = ("down, side by side", "up, side by side", "down, closing in", "up, spreading out")


def demo(
    *,
    output: Output = None,
    generated: bool = False,
) -> None:
    """Study a real match from its raw files; or, without the extra soccer, generated plays.

    Parameters
    ----------
    output
        A folder for the plays, the reports and a picture. Without it, nothing is written.
    generated
        Use generated plays in any case.
    """
    files = None if generated or not find_spec("mplsoccer") else sample_files()
    if output is not None:
        output.expanduser().mkdir(parents=True, exist_ok=True)
    if files:
        _real_match(files, output)
        return
    _generated_plays(output)
    if not generated:
        print(f"To see a real match instead, {how_to_install('soccer')}")


def _real_match(files: list[Path], output: Path | None) -> None:
    print(f"Loading a match that kloppy installs. {CREDIT}", flush=True)
    # The summary and the reports say what the warnings would.
    with warnings.catch_warnings(action="ignore", category=stck.StckWarning):
        match = stck.soccer.load(*files)
        print(f"{match.name}: {len(match.tracking.clock):,} frames of broadcast tracking.")
        studies = {
            "build-ups": stck.soccer.game_initiations(match, "home"),
            "attacks": stck.soccer.scoring_opportunities(match, "home"),
        }
        models = {name: stck.KMedoids().fit(plays) for name, plays in studies.items()}
        home, away = (stck.soccer.possessions(match, side) for side in ("home", "away"))
        comparison = stck.compare(home, away, n_clusters=6)
    for name, plays in studies.items():
        model, (_, labels, medoids) = models[name], clusters_of(models[name])
        print(f"\n{len(plays)} {name} of {match.teams[0]} ({plays.describe_dropped()}).")
        print(f"cluster  plays  medoid at  the ball (silhouette {max(model.scores_.values()):.2f})")
        for label, clock in enumerate(medoids.metadata["clock"]):
            words = route(plays[labels == label], match.pitch)
            print(f"{label:7}  {np.count_nonzero(labels == label):5}  {clock:>9}  {words}")
    print(f"\nIn {len(comparison.sets)} possessions, {comparison.verdict()}")
    if output is None:
        print("For the plays, the reports and a picture: stck demo -o FOLDER")
        return
    for name, plays in studies.items():
        write_plays(plays, output / f"{name}.parquet")
        stck.report(models[name], plays, output / f"{name}.html", credit=CREDIT)
    stck.report(comparison, None, output / "comparison.html", credit=CREDIT)
    _draw(models, match.teams[0], output / "clusters.png")
    print(f"\nOpen {output / 'build-ups.html'}, attacks.html and comparison.html in a browser.")


def _draw(models: dict[str, stck.KMedoids], team: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 6.2), layout="constrained")
    for ax, (name, model) in zip(figure.subplots(1, len(models)), models.items(), strict=True):
        stck.plot.clusters(model, ax=ax).set_title(f"{team}: {len(model.labels_)} {name}")
    figure.supxlabel(CREDIT, x=0.995, ha="right", size=8)
    figure.savefig(path.expanduser(), dpi=110)


def _generated_plays(output: Path | None) -> None:
    plays, truth = stck.datasets.make_linear(n=200, noise=0.025, random_state=0)
    print(
        f"{len(plays)} generated plays of five shuffled players, at two frame rates and with noise."
    )
    model = stck.KMedoids().fit(plays)
    k = model.n_clusters_
    print(f"The silhouette chose {k} clusters, with a score of {model.scores_[k]:.2f}.\n")
    print("cluster  plays  medoid  the medoid's move")
    for label, medoid in enumerate(model.medoid_indices_):
        size = np.count_nonzero(model.labels_ == label)
        print(f"{label:7}  {size:5}  {plays.ids[medoid]:6}  {MOVES[truth[medoid]]}")
    agreement = adjusted_rand_score(truth, model.labels_)
    print(f"\nAgreement with the true moves (adjusted Rand index): {agreement:.2f}")
    if output is not None:
        write_plays(plays, output / "generated.parquet")
        if find_spec("jinja2"):
            print(f"Open {stck.report(model, plays, output / 'generated.html')} in a browser.")
    print("Now try your own file: stck cluster FILE -o labels.csv")
