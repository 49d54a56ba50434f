"""Recognising a provider's files, and handing them to kloppy's loader for it."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from stck.errors import StckError, listing
from stck.extras import import_extra
from stck.io.delimited import file_start
from stck.io.paths import in_natural_order
from stck.pitch import STANDARD_PITCH
from stck.soccer.match import Match

SAMPLE_BYTES = 2**14
ANY = ""


class Provider(NamedTuple):
    name: str
    loader: str
    # Each argument, and what its files hold near their start. The first tells the provider.
    files: dict[str, str]
    # In its own coordinates, kloppy need not convert each point in Python.
    options: dict[str, Any]
    optional: str = ""
    sized: bool = False  # whether the loader must be told the pitch's size


def _skillcorner(version: str, key: str) -> Provider:
    files = {"raw_data": rf'(?=.*"possession"\s*:)(?=.*"{key}"\s*:)', "meta_data": ANY}
    options = {"coordinates": "skillcorner", "data_version": version}
    return Provider("SkillCorner", "skillcorner.load", files, options)


PROVIDERS = (
    _skillcorner("V3", "player_data"),
    _skillcorner("V2", "data"),
    Provider(
        "TRACAB",
        "tracab.load",
        {"raw_data": r'\W*\d+:(-?\d+,){5}[\d.]+;|.*"FrameData"', "meta_data": ANY},
        {"coordinates": "tracab"},
    ),
    Provider(
        "Metrica",
        "metrica.load_tracking_csv",
        {"home_data": r"\W*,,,Home", "away_data": r"\W*,,,Away"},
        {},
    ),
    Provider(
        "Metrica EPTS",
        "metrica.load_tracking_epts",
        {"meta_data": r"\W*<.*EPTS", "raw_data": ANY},
        {},
    ),
    Provider(
        "Second Spectrum",
        "secondspectrum.load",
        {"raw_data": '.*"frameIdx"', "meta_data": ANY, "additional_meta_data": r"\W*{"},
        {"coordinates": "secondspectrum"},
        optional="additional_meta_data",
    ),
    Provider(
        "Sportec",
        "sportec.load_tracking",
        {"raw_data": ".*<Positions", "meta_data": ANY},
        {"coordinates": "sportec"},
    ),
    Provider(
        "Stats Perform",
        "statsperform.load_tracking",
        {"ma25_data": r"\W*\d+;\d+,\d+,\d+:", "ma1_data": ANY},
        {"coordinates": "sportvu"},
        sized=True,
    ),
    Provider(
        "PFF",
        "pff.load_tracking",
        {"raw_data": '.*"frameNum"', "roster_meta_data": '.*"shirtNumber"', "meta_data": ANY},
        {"coordinates": "pff"},
    ),
    Provider(
        "Hawk-Eye",
        "hawkeye.load",
        {
            "ball_feeds": r'(?=.*"heId")(?!.*"jerseyNumber")',
            "player_centroid_feeds": '.*"jerseyNumber"',
            "meta_data": ANY,
        },
        {"coordinates": "hawkeye"},
        optional="meta_data",
        sized=True,
    ),
    Provider(
        "Signality",
        "signality.load",
        {
            "raw_data_feeds": '.*"match_time"',
            "venue_information": '.*"pitch_size"',
            "meta_data": ANY,
        },
        {"coordinates": "signality"},
    ),
)


def load(
    *files: str | os.PathLike[str],
    name: str | None = None,
    pitch: tuple[float, float] | None = None,
) -> Match:
    """Load one match from a provider's files.

    The provider is recognised from their contents: SkillCorner, TRACAB, Metrica, Second Spectrum,
    Sportec, Stats Perform, PFF, Hawk-Eye or Signality. It needs the extra ``soccer``.

    Parameters
    ----------
    *files : path-like
        All the files of one match, in any order.
    name : str, default=None
        The match's name and id. None takes them from the files.
    pitch : (float, float), default=None
        The length and the width in metres, for the feeds that do not state them: Stats Perform's,
        and Hawk-Eye's without its metadata. For those, None means 105 by 68.

    Returns
    -------
    Match
        The match.

    See Also
    --------
    stck.soccer.Match.from_kloppy : For a dataset that you load with kloppy yourself.
    stck.soccer.Match.from_frame : For a table.

    Examples
    --------
    >>> import warnings
    >>> from stck import StckWarning, soccer
    >>> with warnings.catch_warnings(action="ignore", category=StckWarning):  # no ball state
    ...     match = soccer.load(*soccer.sample_files())
    >>> match.teams
    ('FC Bayern Munchen', 'Borussia Dortmund')
    """
    return Match.from_kloppy(load_dataset([Path(file).expanduser() for file in files], pitch), name)


def recognise(files: Iterable[Path]) -> Provider | None:
    starts = [_start_of(file) for file in files]
    for provider in PROVIDERS:
        if any(_holds(next(iter(provider.files.values())), start) for start in starts):
            return provider
    return None


def load_dataset(files: list[Path], pitch: tuple[float, float] | None = None) -> Any:
    import_extra("kloppy", "soccer", "Reading a provider's files")
    if (provider := recognise(files)) is None:
        raise StckError(
            f"Found no tracking data in {listing(files)}; stck knows that of "
            f"{', '.join(dict.fromkeys(provider.name for provider in PROVIDERS))}."
        )
    starts = {file: _start_of(file) for file in sorted(files, key=in_natural_order)}
    arguments = _assign(provider, starts) | provider.options
    if provider.sized:
        arguments["pitch_length"], arguments["pitch_width"] = pitch or STANDARD_PITCH
    elif pitch is not None:
        raise StckError(f"{provider.name}'s files state the pitch's size, so leave out pitch=.")
    module, function = provider.loader.split(".")
    loader = getattr(import_extra(f"kloppy.{module}", "soccer", provider.name), function)
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return loader(**arguments)
    except MemoryError:
        raise
    except Exception as error:  # its parsers let any error of a damaged file through
        raise StckError(
            f"kloppy cannot read {listing(files)} as {provider.name}'s files: "
            f"{type(error).__name__}: {error}"
        ) from error


def _start_of(file: Path) -> str:
    file.stat()  # a missing file is the system's own error
    try:
        return file_start(file, SAMPLE_BYTES).decode("utf-8", "replace")
    except OSError as error:
        raise StckError(f"{file} cannot be read: {error}") from None


def _holds(pattern: str, start: str) -> bool:
    return re.match(pattern, start, re.DOTALL) is not None


def _assign(provider: Provider, starts: dict[Path, str]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    # XML first: Second Spectrum's JSON is its metadata only where there is none.
    rest = sorted(starts, key=lambda file: not _holds(r"\W*<", starts[file]))
    for argument, pattern in provider.files.items():
        found = [file for file in rest if _holds(pattern, starts[file])]
        found = found if argument.endswith("feeds") else found[:1]
        rest = [file for file in rest if file not in found]
        if found:
            arguments[argument] = found if argument.endswith("feeds") else found[0]
        elif argument != provider.optional:
            raise StckError(
                f"{provider.name}'s {argument.replace('_', ' ')} is not among {listing(starts)}; "
                "give all the files of one match."
            )
    if rest:
        raise StckError(
            f"{listing(rest)} is more than {provider.name} has for one match; give one at a time."
        )
    return arguments
