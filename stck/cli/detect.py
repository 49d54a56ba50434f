"""`stck detect`."""

import sys
from pathlib import Path
from typing import Literal

import stck
from stck.cli.kernels import KernelOptions
from stck.cli.models import ready
from stck.cli.options import ReadingOptions, RunningOptions, flag, given_only, say_how_it_scaled
from stck.cli.outputs import Output, check_outputs, save_model, write_report
from stck.cli.tables import open_result
from stck.errors import StckError, listing
from stck.persistence.saving import SUFFIX


def detect(
    training: Path,
    file: Path | None = None,
    /,
    *,
    output: Output = None,
    report: Path | None = None,
    save: Path | None = None,
    save_training: bool = False,
    rule: Literal["conformal", "mse"] | None = None,
    false_alarm_rate: float | None = None,
    n_neighbors: int | None = None,
    alpha: float | None = None,
    max_samples: int | None = None,
    reading: ReadingOptions = ReadingOptions(),
    kernel: KernelOptions = KernelOptions(),
    running: RunningOptions = RunningOptions(),
) -> None:
    """Learn what is usual from one file, and say which trajectories of another are not, and why.

    Parameters
    ----------
    training
        A file, folder or pattern of mostly normal trajectories; or a saved model.
    file
        The trajectories to screen. Without it, each training one is screened against the rest.
    output
        A .csv, .parquet, .geojson or .gpkg file. Without it, CSV goes to standard output.
    report
        An HTML file that shows each abnormal trajectory beside its nearest normal one.
    save
        A .stck file to keep the fitted detector in.
    save_training
        Keep the whole training set in that file too, with its metadata.
    rule
        conformal, the default, keeps to a rate of false alarms; mse is the paper's rule.
    false_alarm_rate
        conformal: the share of normal trajectories that may raise an alarm; 0.05 by default.
    n_neighbors
        conformal: how many of the nearest training trajectories a score averages; 2 by default.
    alpha
        mse: how many of a cluster's mean squared errors count as normal; 2 by default.
    max_samples
        Learn from a sample of at most this many; 20000 by default, or 5000 for mse.
    """
    check_outputs([training, file], output, report, save)
    given = given_only(false_alarm_rate=false_alarm_rate, n_neighbors=n_neighbors, alpha=alpha)
    usual = stck.load(training) if training.suffix.lower() == SUFFIX else None
    if is_saved := usual is not None and not isinstance(usual, stck.Trajectories):
        frozen = {"rule": rule, "max_samples": max_samples, **given, **kernel.given()}
        detector = ready(usual, training, stck.AnomalyDetector, running, **frozen)
    else:
        rule = rule or "conformal"
        for name in given:
            if (name == "alpha") != (rule == "mse"):
                raise StckError(f"{flag(name)} does not apply to --rule {rule}.")
        given |= given_only(max_samples=max_samples) | running.keywords()
        detector = stck.AnomalyDetector(kernel.build(reading), rule, **given)
    with open_result(output) as result:
        usual = detector._training.members if is_saved else reading.read(training)
        new = usual if file is None else reading.read(file)
        result.check(new)
        findings = (detector if is_saved else detector.fit(usual)).explain(new)
        result.write(findings, new)
    print(
        f"stck: {findings.attrs['n_alarms']:,} of {len(new):,} trajectories are abnormal; about "
        f"{findings.attrs['n_expected']:,.1f} would be if all were like the training set.",
        file=sys.stderr,
    )
    if file is not None and len(detector.outliers_):
        worst = detector.explain(detector._training.only(detector.outliers_).members).sort_values(
            "score"
        )["trajectory"]
        print(f"stck: the training set's own outliers are {listing(worst)}.", file=sys.stderr)
    say_how_it_scaled(detector)
    save_model(save, detector, save_training)
    write_report(report, detector, new)
