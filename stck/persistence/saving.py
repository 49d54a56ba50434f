"""`save` and `load`: a zip file of JSON and plain arrays, with a version and a checksum."""

import json
import os
import zipfile
from collections.abc import Iterable
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from stck.errors import StckError
from stck.io.reading import PACKED_FORMATS
from stck.memory import require_memory
from stck.persistence.encoding import Decoder, Encoder
from stck.persistence.kinds import require_storable
from stck.trajectories import Trajectories
from stck.writing import whole_or_nothing

SUFFIX, FORMAT, VERSION = ".stck", "stck", 1
MANIFEST, CHECKSUM = "manifest.json", "sha256"


def save(obj: Any, path: str | os.PathLike[str]) -> None:
    """Store trajectories, a kernel, a learner or a comparison, whole or not at all.

    A fitted estimator's file holds its training trajectories, with their metadata.
    """
    encoder, checksum = Encoder(), sha256()
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "object": encoder.encode(require_storable(obj)),
    }
    with whole_or_nothing(Path(path)) as partial, zipfile.ZipFile(partial, "w") as archive:

        def write(name: str, content: Any) -> None:
            checksum.update(content)
            archive.writestr(zipfile.ZipInfo(name), content)

        write(MANIFEST, json.dumps(manifest, allow_nan=False, separators=(",", ":")).encode())
        for number, array in enumerate(encoder.arrays):
            np.save(content := BytesIO(), array, allow_pickle=False)
            write(f"{number}.npy", content.getvalue())
        write(CHECKSUM, checksum.hexdigest().encode())


def load(path: str | os.PathLike[str], kernels: Iterable[type] = ()) -> Any:
    """Open what `save` stored. Nothing in the file is ever run as code.

    `kernels` lists your own spatial and temporal kernel classes, if the file uses any.
    """
    with Path(path).expanduser().open("rb") as file:
        require_memory(2 * os.fstat(file.fileno()).st_size, f"Loading {path}", "free some")
        try:
            with zipfile.ZipFile(file) as archive:
                manifest, arrays = _read(archive)
            return Decoder(arrays, kernels).decode(manifest["object"])
        except StckError as error:
            raise type(error)(f"{path}: {error}") from None
        except Exception as error:  # damage shows in many ways
            raise StckError(
                f"{path}: This is not a file from stck.save, or it is cut short or damaged."
            ) from error


def _read(archive: zipfile.ZipFile) -> tuple[dict[str, Any], list[np.ndarray]]:
    # Nothing is compressed, so nothing can be larger than the file.
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
        _check_version(json.loads(archive.open(MANIFEST).read(2**26)))
        raise ValueError("compressed")
    manifest = json.loads(content := archive.read(MANIFEST))
    _check_version(manifest)
    checksum, arrays = sha256(content), []
    for number in range(len(archive.infolist()) - 2):
        checksum.update(content := archive.read(f"{number}.npy"))
        arrays.append(np.lib.format.read_array(BytesIO(content), allow_pickle=False))
    if archive.read(CHECKSUM) != checksum.hexdigest().encode():
        raise ValueError("wrong checksum")
    return manifest, arrays


def _check_version(manifest: dict[str, Any]) -> None:
    if manifest["format"] != FORMAT or manifest["version"] < 1:
        raise ValueError("another format")
    if manifest["version"] > VERSION:
        raise StckError(
            f"This is in the later format {manifest['version']}, and this stck reads up to "
            f"{VERSION}; upgrade it."
        )


def _load_trajectories(file: Path) -> Trajectories:
    if not isinstance(found := load(file), Trajectories):
        raise StckError(f"This holds a {type(found).__name__}, and not trajectories.")
    return found


PACKED_FORMATS[SUFFIX] = _load_trajectories
