"""`stck find`."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from cyclopts import Parameter

import stck
from stck.cli.kernels import KernelOptions
from stck.cli.options import ReadingOptions, Several, flag, given_only, items
from stck.cli.outputs import Output, check_outputs
from stck.cli.search import places_of
from stck.cli.soccer import read_matches, read_pitch, write_plays
from stck.cli.tables import TABLES, open_result
from stck.errors import StckError, StckWarning, listing, naming, require_count
from stck.learners.search.finding import NoRoomError, as_query, search, table_of_hits
from stck.learners.search.windows import cut
from stck.soccer import Match
from stck.soccer.clock import read_clock
from stck.trajectories.exporting import start_and_end

PLAY_COLUMNS = ["match", "period", "clock", "mirrored"]


def find(
    query: Path,
    /,
    *recordings: Path,
    like: str | None = None,
    start: str | None = None,
    end: str | None = None,
    groups: Several = None,
    n_hits: Annotated[int, Parameter(name=["--n-hits", "-n"])] = 10,
    max_gap: str | None = None,
    output: Output = None,
    clips: Path | None = None,
    team: str | None = None,
    mirror_play: bool | None = None,
    in_possession: bool | None = None,
    pitch: str | None = None,
    home: str | None = None,
    frame_rate: float | None = None,
    jobs: int | None = None,
    reading: ReadingOptions = ReadingOptions(),
    kernel: KernelOptions = KernelOptions(),
) -> None:
    """Find a moment in long recordings, and write the columns trajectory, start, end, distance.

    Parameters
    ----------
    query
        The file that holds the query.
    recordings
        The files to search. With --team they are matches: a table or a folder for each, or one
        provider's files.
    like
        The query's id, if its file has several trajectories.
    start
        Take the query from this time on: a number, a date, or a match clock such as 47:12.
    end
        Take the query up to this time.
    groups
        Compare only these groups, such as ball.
    n_hits
        How many to find, at most.
    max_gap
        The longest step in time that a hit may hold, such as 30s, or a number in the times' unit.
    output
        A .csv, .parquet, .geojson or .gpkg file. Without it, CSV goes to standard output.
    clips
        A .csv or .parquet file for the hits' own positions.
    team
        Search matches for this team's plays: home, away or a club's name.
    mirror_play
        Matches: also find the same move on the other wing, as is the default.
    in_possession
        Matches: search only while the team has the ball, as is the default.
    pitch
        Matches: the length and width in metres, where the files do not say; 105x68 by default.
    home
        Matches as tables whose teams are clubs: the one at home.
    frame_rate
        Matches as tables with frame numbers for times: frames per second.
    jobs
        The number of threads; all cores by default.
    """
    if not recordings:
        raise StckError("Name the recordings to search, after the query's file.")
    check_outputs([query, *recordings], output)
    check_outputs([query, *recordings], clips, suffixes=TABLES)
    if clips is not None and output is not None and clips.resolve() == output.resolve():
        raise StckError("--output and --clips must each name a file of its own.")
    for_tables = given_only(home=home, frame_rate=frame_rate)
    for_plays = given_only(mirror_play=mirror_play, in_possession=in_possession, pitch=pitch)
    if team is None and (unused := for_tables | for_plays):
        raise StckError(f"{flag(next(iter(unused)))} applies only to matches, with --team.")
    if team is not None and max_gap is not None:
        raise StckError("--max-gap does not apply to matches.")
    count, metric = require_count("-n", n_hits), kernel.build(reading)
    with open_result(output) as result:
        wanted = _between(_chosen(reading.read(query), like, query), start, end)
        wanted = wanted.select(*names) if (names := items(groups)) else wanted
        if team is None:
            layout, hits = search(wanted, reading.read(*recordings), metric, count, max_gap, jobs)
            table, found = table_of_hits(layout, hits), cut(layout, hits.windows)
        else:
            options = given_only(mirror=mirror_play, in_possession=in_possession)
            options |= {"metric": metric, "n_jobs": jobs}
            matches = _matches(recordings, read_pitch(pitch), for_tables)
            table, found = _in_matches(matches, wanted, team, count, options)
        result.check(found)
        result.write(table, found)
    if clips is not None:
        write_plays(stck.concat([found]), clips)  # which gives the hits of one recording new ids


def _chosen(tracks: stck.Trajectories, like: str | None, file: Path) -> stck.Trajectories:
    if like is None and len(tracks) > 1:
        raise StckError(
            f"{file} has {len(tracks):,} trajectories, such as {listing(tracks.ids[:3])}; "
            "choose the query with --like."
        )
    return tracks if like is None else tracks[places_of([like], tracks, file)]


def _between(query: stck.Trajectories, start: str | None, end: str | None) -> stck.Trajectories:
    times = query.layout.times
    first = times[0] if start is None else _instant("--start", start, times)
    last = times[-1] if end is None else _instant("--end", end, times)
    if len(kept := np.flatnonzero((first <= times) & (times <= last))) < 2:
        raise StckError(
            f"The query needs two snapshots from {first} to {last}; "
            f"its times run from {times[0]} to {times[-1]}."
        )
    return as_query(
        stck.Trajectories(cut(query.layout, kept[None, [0, -1]]).layout, query.metadata)
    )


def _instant(option: str, text: str, times: np.ndarray) -> Any:
    """A date without a zone is in UTC, as those of the query are."""
    try:
        if times.dtype.kind == "M":
            return pd.to_datetime(text, utc=True, format="ISO8601").to_datetime64()
        return read_clock(option, text) if ":" in text else float(text)
    except ValueError:
        raise StckError(f"{option} must be a time like {times[0]}, not {text!r}.") from None


def _matches(files: tuple[Path, ...], pitch: Any, for_tables: dict[str, Any]) -> Iterator[Match]:
    """One at a time, so that a season takes the memory of a match."""
    if loose := tuple(file for file in files if not file.is_dir()):
        yield from read_matches(loose, None, pitch, for_tables)
    for folder in filter(Path.is_dir, files):
        inside = sorted(file for file in folder.iterdir() if file.is_file())
        inside = [file for file in inside if not file.name.startswith(".")]
        if not inside:
            raise StckError(f"{folder} holds no file of a match.")
        yield from read_matches(tuple(inside), None, pitch, for_tables)


def _in_matches(
    matches: Iterator[Match], play: stck.Trajectories, team: str, n: int, options: dict[str, Any]
) -> tuple[pd.DataFrame, stck.Trajectories]:
    parts = []
    for match in matches:
        try:
            with naming(match.name):
                parts.append(match.find(play, team, n, **options))
        except NoRoomError as error:
            warnings.warn(str(error), StckWarning, stacklevel=2)
    if not sum(map(len, parts)):
        raise StckError("No match has room for a hit, so nothing was written.")
    found = stck.concat(parts)
    found = found[np.argsort(found.metadata["distance"].to_numpy(), kind="stable")[:n]]
    table = pd.DataFrame({"trajectory": found.ids, **start_and_end(found.layout)})
    return table.join(found.metadata[["distance", *PLAY_COLUMNS]]), found
