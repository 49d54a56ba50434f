"""The options that the commands share, and the objects built from them."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter as Signature
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import stck
from stck.errors import StckError
from stck.io.paths import find_files
from stck.soccer.providers import recognise
from stck.viz.reports.settings import learnt_from

# Separated by commas, or with the option repeated.
Several = Annotated[list[str] | None, Parameter(negative="")]


def flag(name: str) -> str:
    return "--" + {"out": "output", "n_jobs": "jobs"}.get(name, name).replace("_", "-")


def given_only(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def build(kind: type, chosen_by: str, prefix: str = "", **options: Any) -> Any:
    return kind(**accepted(kind, chosen_by, prefix, **options))


def accepted(kind: Any, chosen_by: str, prefix: str = "", **options: Any) -> dict[str, Any]:
    """The options that were given. One that `kind` would ignore is an error."""
    known = signature(kind).parameters
    given = {name.removeprefix(prefix): value for name, value in given_only(**options).items()}
    for option in options:
        name = option.removeprefix(prefix)
        if name in given and name not in known:
            raise StckError(f"{flag(option)} does not apply to {chosen_by}.")
        if name not in given and name in known and known[name].default is Signature.empty:
            raise StckError(f"{chosen_by} needs {flag(option)}.")
    return given


def number_or_auto(option: str, text: str | None, kind: type = float) -> Any:
    try:
        return text if text in (None, "auto") else kind(text)
    except ValueError:
        expected = "a whole number" if kind is int else "a number"
        raise StckError(f"{option} must be {expected} or 'auto', not {text!r}.") from None


def items(texts: list[str] | None) -> list[str] | None:
    return texts and (",".join(texts).split(",") if any(texts) else [])


def row_numbers(texts: list[str] | None) -> list[int]:
    numbers = items(texts) or []
    if odd := [text for text in numbers if not text.strip().isdecimal()]:
        raise StckError(f"--skip-rows must list the rows' numbers, such as 1,2, not {odd[0]!r}.")
    return list(map(int, numbers))


def _read(files: tuple[Path, ...], options: dict[str, Any]) -> stck.Trajectories:
    try:
        return stck.read(files, **options)
    except StckError:
        provider = None
        with suppress(StckError):  # the first error says more about a damaged file
            provider = recognise(filter(Path.is_file, find_files(files)))
        if provider is None:
            raise
    raise StckError(
        f"This is {provider.name}'s tracking data; first cut its plays, with "
        "stck soccer FILES --team home -o plays.parquet"
    )


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    id: Several = None
    "The columns that tell trajectories apart, such as game,play; '' if a file is one trajectory."
    time: Several = None
    "The column of times, or those that make them up, such as year,month,day; '' for row order."
    position: Several = None
    "The coordinate columns, such as x,y or '*_x,*_y'; or one column of geometry or categories."
    object: str | None = None
    "The column that tells the objects of one trajectory apart."
    group: str | None = None
    "The column that gives each object's group."
    time_format: str | None = None
    "A strptime format, a unit such as ms, or excel for a spreadsheet's serial dates."
    features: Several = None
    "Columns that change along a track, for motion to compare, such as speed; speed=2 sets a width."
    columns: Several = None
    "A name for each column of a file that has no header, such as t,id,x,y."
    skip_rows: Several = None
    "The rows to pass over, such as 1,2. The file's first row is 0."
    crs: str | None = None
    "The coordinates' system, such as EPSG:4326 for longitude and latitude under other names."
    encoding: str | None = None
    "Of text that is neither UTF-8 nor UTF-16, such as cp1252."
    merge: bool = False
    "One id in several files or sheets is one trajectory."
    clean: bool = False
    "Remove the wild fixes, which leap away from a path and straight back."
    max_speed: str | None = None
    "Clean, with this as the speed above which such a leap is wild."
    split_gap: str | None = None
    "Cut wherever more than this time passes, such as 30min, or a number in the times' unit."
    split_stop: str | None = None
    "Cut out each stay of at least this long."
    split_radius: float | None = None
    "How far a track may move in such a stay."
    split_every: str | None = None
    "Cut at each multiple of this, such as day."
    split_timezone: str | None = None
    "Whose days those are; UTC by default."
    split_min_distance: float | None = None
    "Drop the pieces that never get this far from their start."

    def read(self, *files: Path) -> stck.Trajectories:
        options = given_only(**vars(self))
        cuts = {n.removeprefix("split_"): options.pop(n) for n in list(options) if "split_" in n}
        is_cleaned, max_speed = options.pop("clean"), options.pop("max_speed", None)
        options |= {name: items(texts) for name, texts in options.items() if type(texts) is list}
        if self.features:
            options["features"] = [text.rpartition("=")[0] or text for text in options["features"]]
        options["skip_rows"] = row_numbers(self.skip_rows)
        tracks = _read(files, options)
        if is_cleaned or max_speed is not None:
            tracks = tracks.clean(number_or_auto("--max-speed", max_speed or "auto"))
        if not cuts:
            return tracks
        pieces = tracks.split(**cuts)
        print(f"stck: split {len(tracks):,} trajectories into {len(pieces):,}.", file=sys.stderr)
        return pieces


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class RunningOptions:
    jobs: int | None = None
    "The number of threads; all cores by default."
    progress: bool | None = None
    "Show a progress bar; by default only on a terminal, once the work has taken 2 s."
    backend: Literal["cpu", "cpu-float32", "cuda", "cuda-float32"] | None = None
    "Where the matrix is computed; cpu by default."
    scheduler: str | None = None
    "The address of a Dask scheduler that you trust, whose workers compute the matrix."

    def keywords(self) -> dict[str, Any]:
        backend: str | None = self.backend
        if self.scheduler is not None:
            if backend not in (None, "cpu"):
                raise StckError("--scheduler and --backend both say where to compute; choose one.")
            backend = self.scheduler if "://" in self.scheduler else f"tcp://{self.scheduler}"
        return given_only(n_jobs=self.jobs, progress=self.progress, backend=backend)


def say_how_it_scaled(model: Any) -> None:
    if way := learnt_from(model):
        print(f"stck: learnt from {way}; --max-samples sets the limit.", file=sys.stderr)
