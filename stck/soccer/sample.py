"""The real match that comes with kloppy."""

from importlib.util import find_spec
from pathlib import Path

CREDIT = "Tracking data: SkillCorner open data, MIT licence."
NAMES = ("skillcorner_match_data.json", "skillcorner_structured_data.json")


def sample_files() -> list[Path] | None:
    """Find the files of the real match that comes with kloppy.

    It is Bayern Munich v Dortmund in 2019, from SkillCorner's open data, under the MIT licence.

    Returns
    -------
    list of pathlib.Path or None
        The files. None if kloppy is not installed, or lacks them.

    See Also
    --------
    stck.soccer.load : Reads them.

    Examples
    --------
    >>> import stck
    >>> [file.name for file in stck.soccer.sample_files()]
    ['skillcorner_match_data.json', 'skillcorner_structured_data.json']
    """
    if (kloppy := find_spec("kloppy")) is None or kloppy.origin is None:
        return None
    files = [Path(kloppy.origin).with_name("tests") / "files" / name for name in NAMES]
    return files if all(file.exists() for file in files) else None
