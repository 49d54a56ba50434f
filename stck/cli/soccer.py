"""`stck soccer`."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from cyclopts import Parameter

import stck
from stck.cli.options import Several, accepted, flag, given_only, items, number_or_auto, row_numbers
from stck.cli.outputs import Output, check_outputs, write_report
from stck.cli.tables import TABLES, open_result
from stck.errors import StckError, naming
from stck.io.headers import reading_of
from stck.io.paths import IN_FOLDERS, format_of
from stck.io.tables import read_tables
from stck.soccer import Match, Plays, Thresholds
from stck.soccer.from_table import columns_in_use
from stck.soccer.providers import recognise

RULES: dict[str, Callable[..., Plays]] = {
    "possessions": stck.soccer.possessions,
    "initiations": stck.soccer.game_initiations,
    "opportunities": stck.soccer.scoring_opportunities,
}
USUAL = Thresholds()


def soccer(
    *files: Path,
    team: str,
    plays: Literal["possessions", "initiations", "opportunities"] = "possessions",
    output: Output = None,
    report: Path | None = None,
    n_clusters: Annotated[str | None, Parameter(name=["--n-clusters", "-k"])] = None,
    players: str | None = None,
    opponents: str | None = None,
    n_players: int | None = None,
    start: Literal["keeper", "own_third"] | None = None,
    zone: str | None = None,
    until: Literal["zone", "possession_end"] | None = None,
    name: str | None = None,
    pitch: str | None = None,
    home: str | None = None,
    frame_rate: float | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    columns: Several = None,
    skip_rows: Several = None,
    thresholds: Annotated[Thresholds, Parameter(name="*", group="Thresholds")] = USUAL,
) -> None:
    """Cut a team's plays from tracking data, in metres and attacking from left to right.

    Parameters
    ----------
    files
        A provider's files of one match, in any order; or tables, with one match in each.
    team
        home, away or a club's name.
    plays
        Whole possessions, build-ups from the keeper, or attacks that reach the zone of danger.
    output
        A Parquet or CSV file. Without it or a report, CSV goes to standard output.
    report
        An HTML file that shows the plays' clusters.
    n_clusters
        report: the number of clusters; chosen by default.
    players
        all, deepest, highest, none, or roles or ids such as defender,10. By default all for
        possessions, deepest for initiations and highest for opportunities.
    opponents
        The same for the other team; none by default.
    n_players
        How many the deepest or highest are; 4 by default.
    start
        initiations: at the keeper's pass, as is the default, or anywhere in the own third.
    zone
        opportunities: quarter, as is the default; third; box; or metres from the goal line.
    until
        opportunities: stop at the zone, as is the default, or keep the whole possession.
    name
        What the plays call the match.
    pitch
        The length and width in metres, where the files do not say; 105x68 by default.
    home
        Tables whose teams are clubs: the one at home.
    frame_rate
        Tables with frame numbers for times: frames per second.
    time_format
        Tables: a strptime format, for dates whose spelling is ambiguous.
    encoding
        Tables: of text that is neither UTF-8 nor UTF-16, such as cp1252.
    columns
        Tables without a header: a name for each column.
    skip_rows
        Tables: the rows to pass over, such as 1,2. The file's first row is 0.
    """
    if not files:
        raise StckError("Name a provider's files, or a table.")
    check_outputs(files, output, report, suffixes=TABLES)
    if n_clusters is not None and report is None:
        raise StckError("-k applies only with --report.")
    model = stck.KMedoids(number_or_auto("-k", n_clusters or "auto", int))
    options = {
        "players": _players(players),
        "opponents": _players(opponents),
        "n_players": n_players,
        "start": start,
        "zone": float(zone) if zone and re.fullmatch(r"\d+\.?\d*", zone) else zone,
        "until": until,
    }
    options = accepted(RULES[plays], f"--plays {plays}", **options) | asdict(thresholds)
    parts = []
    for_tables = given_only(
        home=home,
        frame_rate=frame_rate,
        time_format=time_format,
        encoding=encoding,
        columns=items(columns),
        skip_rows=row_numbers(skip_rows) or None,
    )
    for match in read_matches(files, name, read_pitch(pitch), for_tables):
        parts.append(part := RULES[plays](match, team, **options))
        summary = f"{len(part):,} {plays} of {match.view(team).team}; {part.describe_dropped()}"
        print(f"stck: {match.name}: {summary}.", file=sys.stderr)
    if not len(found := parts[0] if len(parts) == 1 else stck.concat(parts)):
        raise StckError("No play is left, so nothing was written.")
    if output is not None or report is None:
        write_plays(found, output)
    if report is not None:
        write_report(report, model.fit(found))


def write_plays(plays: stck.Trajectories, output: Path | None) -> None:
    with open_result(output) as result:
        result.write(plays.to_frame())


def _players(text: str | None) -> Any:
    if text is None:
        return None
    return False if text.casefold() == "none" else [word.strip() for word in text.split(",")]


def read_pitch(pitch: str | None) -> tuple[float, float] | None:
    if pitch is None:
        return None
    if not (parts := re.fullmatch(r"(\d+\.?\d*)\s*[xX×,]\s*(\d+\.?\d*)", pitch.strip())):
        raise StckError(f"--pitch must be a length and a width such as 105x68, not {pitch!r}.")
    return float(parts[1]), float(parts[2])


def read_matches(
    files: tuple[Path, ...], name: str | None, pitch: Any, for_tables: dict[str, Any]
) -> Iterator[Match]:
    if recognise(files) or not all(format_of(file) in IN_FOLDERS for file in files):
        if for_tables:
            raise StckError(f"{flag(next(iter(for_tables)))} applies only to tables.")
        yield stck.soccer.load(*files, name=name, pitch=pitch)
        return
    if name is not None and len(files) > 1:
        raise StckError("--name applies to one match; several take their files' names.")
    reading = reading_of(
        columns_in_use, *(for_tables.pop(n, None) for n in ("encoding", "columns", "skip_rows"))
    )
    for file in files:
        with naming(file):
            table = pd.concat(sheet for _, sheet in read_tables(file, reading))
            match = Match.from_frame(
                table, name or file.stem, **given_only(pitch=pitch), **for_tables
            )
        yield match
