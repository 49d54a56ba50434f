"""Zip archives, which are read as folders."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from stck.errors import StckError, listing, naming
from stck.io.paths import files_in, short_names
from stck.io.tables import ALONE, as_our_errors
from stck.memory import require_memory


class Source(NamedTuple):
    file: Path
    label: str  # for errors: the path as the user knows it
    name: str  # for ids
    is_alone: bool


def unpacked(files: list[Path]) -> Iterator[Source]:
    """The files, with each archive's own in its place. Those last until the next is asked for."""
    for file, name in zip(files, short_names(files), strict=True):
        if file.suffix.lower() != ".zip":
            yield Source(file, str(file), name, len(files) == 1)
            continue
        with TemporaryDirectory() as folder:
            with naming(file):
                members = _extract(file, Path(folder))
            for member, own in zip(members, short_names(members), strict=True):
                label = f"{file}/{member.relative_to(folder).as_posix()}"
                whole = own if len(files) == 1 else name if len(members) == 1 else f"{name}/{own}"
                yield Source(member, label, whole, len(files) == len(members) == 1)


def _extract(file: Path, folder: Path) -> list[Path]:
    with as_our_errors("a zip archive"), ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_memory(size, "Unpacking it", "unpack it yourself, and read a part at a time")
        archive.extractall(folder)
        if not (members := files_in(folder, ALONE.warn)):
            raise StckError(f"No file of trajectories is among {listing(archive.namelist())}.")
    return members
