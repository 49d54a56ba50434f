"""`save` and `load`: a zip file of JSON and plain arrays, with a version and a checksum."""

import json
import os
import zipfile
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from stck.errors import StckError
from stck.io.reading import PACKED_FORMATS
from stck.memory import require_memory
from stck.persistence.encoding import Decoder, Encoder, built
from stck.persistence.kinds import build, name_and_state, require_storable
from stck.persistence.migrations import VERSION, migrate
from stck.persistence.pruning import Pruner
from stck.trajectories import Trajectories
from stck.writing import whole_or_nothing

SUFFIX, FORMAT = ".stck", "stck"
MANIFEST, CHECKSUM = "manifest.json", "sha256"


def save(obj: Any, path: str | os.PathLike[str], training: bool = False) -> None:
    """Store trajectories, a measure, a learner or a comparison, whole or not at all.

    Parameters
    ----------
    obj : Trajectories, estimator or Comparison
        What to store. Trajectories are always stored with their metadata.
    path : str or path-like
        The file, whose usual suffix is ".stck".
    training : bool, default=False
        Whether a model keeps its whole training set, with the metadata. By default it keeps only
        the trajectories that it compares new ones with, such as its medoids, and their ids.

    See Also
    --------
    stck.load : Open the file again.

    Examples
    --------
    >>> import pathlib, tempfile, stck
    >>> plays, _ = stck.datasets.make_linear(n=20, random_state=0)
    >>> path = pathlib.Path(tempfile.mkdtemp(), "model.stck")
    >>> stck.save(stck.KMedoids(4).fit(plays), path)
    >>> stck.load(path).predict(plays[:3]).shape
    (3,)
    """
    is_whole = training or isinstance(obj, Trajectories)
    encoder, checksum = Encoder(name_and_state if is_whole else Pruner(obj)), sha256()
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "object": encoder.encode(require_storable(obj)),
    }
    with whole_or_nothing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:

        def write(name: str, content: Any) -> None:
            checksum.update(content)
            archive.writestr(zipfile.ZipInfo(name), content)

        write(MANIFEST, json.dumps(manifest, allow_nan=False, separators=(",", ":")).encode())
        for number, array in enumerate(encoder.arrays):
            np.save(content := BytesIO(), array, allow_pickle=False)
            write(f"{number}.npy", content.getvalue())
        write(CHECKSUM, checksum.hexdigest().encode())


def load(path: str | os.PathLike[str], kernels: Iterable[type] = ()) -> Any:
    """Open what `save` stored, in this or any earlier release.

    Nothing in the file is ever run as code.

    Parameters
    ----------
    path : str or path-like
        The file.
    kernels : list of type, default=()
        Your own spatial and temporal kernel classes, if the file uses any.

    Returns
    -------
    Trajectories, estimator or Comparison
        What was stored.

    See Also
    --------
    stck.save : Write such a file.

    Examples
    --------
    >>> import pathlib, tempfile, stck
    >>> path = pathlib.Path(tempfile.mkdtemp(), "kernel.stck")
    >>> stck.save(stck.GAK(sigma=2), path)
    >>> stck.load(path)
    GAK(sigma=2)
    """
    with Path(path).expanduser().open("rb") as file:
        require_memory(2 * os.fstat(file.fileno()).st_size, f"Loading {path}", "free some")
        try:
            with zipfile.ZipFile(file) as archive:
                manifest, arrays = _read(archive)
            root = (decoder := Decoder(arrays)).decode(manifest["object"])
            migrate(list(decoder.objects.values()), manifest["version"])
            return built(root, partial(build, own_kernels={k.__name__: k for k in kernels}))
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
