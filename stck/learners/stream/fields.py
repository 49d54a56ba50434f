"""The spatial kernel's fields of the references, and of live frames to match them.

Which formulas a kernel picks depends on all that it describes at once. So a frame is described
beside a few witnesses: snapshots that force the choices so far. If it changes one, all is redone.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stck.arrays import Floats, offsets_of
from stck.engine.simd import PADDING, Term, pack
from stck.learners.stream.frames import Frame
from stck.measures.spatial import SpatialKernel
from stck.trajectories.layout import Labels
from stck.trajectories.snapshots import Snapshots


def _shapes(terms: Sequence[Term]) -> list[object]:
    return [(term.formula, term.fields.shape[:2]) for term in terms]


def _columns(terms: Sequence[Term], run: slice) -> list[Term]:
    return [
        Term(formula, *(pack(list(a[:, :, run])) for a in arrays)) for formula, *arrays in terms
    ]


def _doubled(array: Floats) -> Floats:
    return np.pad(array, [(0, 0), (0, 0), (0, array.shape[2])], "edge")


class LiveFields:
    live: list[Term]
    _witnesses: list[Frame]

    def __init__(self, kernel: SpatialKernel, references: Snapshots, labels: Labels) -> None:
        self._kernel, self._template, self._names = kernel, references, labels.names
        layout = references.layout
        self._references = Frame(layout.positions, labels.codes), np.diff(layout.row_offsets)
        self.frames: list[Frame] = []
        self._describe_all([], layout.categories)

    def describe(self, frame: Frame, categories: tuple[str, ...] | None) -> None:
        """Give `live` the fields of the frame that would follow `frames`."""
        row = len(self.frames)
        if self._kernel.describes_alone:
            frames = [*self._witnesses, frame]
            snapshots = self._as_snapshots(frames, [len(f.codes) for f in frames], categories)
            terms, _ = self._kernel.terms(snapshots)
            if _shapes(terms) == _shapes(self.live):
                if row + PADDING >= self.live[0].fields.shape[2]:
                    self.live = [Term(f, *map(_doubled, arrays)) for f, *arrays in self.live]
                for own, new in zip(self.live, terms, strict=True):
                    own.fields[:, :, row] = new.fields[:, :, len(frames) - 1]
                    own.weights[:, :, row] = new.weights[:, :, len(frames) - 1]
                return
        self._describe_all([*self.frames, frame], categories)

    def _describe_all(self, frames: list[Frame], categories: tuple[str, ...] | None) -> None:
        whole, sizes = self._references
        all_sizes = np.append(sizes, np.array([len(frame.codes) for frame in frames], np.int64))
        snapshots = self._as_snapshots([whole, *frames], all_sizes, categories)
        terms, self.n_groups = self._kernel.terms(snapshots)
        self.references, self.live = terms, _columns(terms, slice(len(sizes), len(all_sizes) + 1))
        chosen = set()
        for members in self._kernel.split(snapshots) if self._kernel.describes_alone else ():
            if members.is_present.any():
                chosen.add(np.flatnonzero(members.is_present)[np.diff(members.offsets).argmax()])
            chosen.add(members.is_present.argmin())
        layout = snapshots.layout
        runs = (slice(*layout.row_offsets[index : index + 2]) for index in chosen)
        self._witnesses = [
            Frame(layout.positions[r].copy(), layout.groups.codes[r].copy()) for r in runs
        ]

    def _as_snapshots(
        self,
        frames: Sequence[Frame],
        sizes: Sequence[int] | np.ndarray,
        categories: tuple[str, ...] | None,
    ) -> Snapshots:
        """As one trajectory. Spatial kernels read no times, and only one kind of name."""
        positions, codes = map(np.concatenate, zip(*frames, strict=True))
        layout = replace(
            self._template.layout,
            ids=np.array(["live"]),
            never_seen=np.array([frozenset(self._names)]),
            offsets=np.array([0, len(sizes)]),
            times=np.zeros(len(sizes)),
            row_offsets=offsets_of(sizes),
            positions=positions,
            objects=Labels(self._names, codes),
            groups=Labels(self._names, codes),
            categories=categories,
            features={},
        )
        return Snapshots(layout, self._template.clock, self._template.origin)
