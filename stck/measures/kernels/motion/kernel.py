"""`Motion`: its parameters, and the way from trajectories to the convolution loop."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Tile
from stck.engine.simd import Term, pack
from stck.errors import StckError, is_auto, listing, require_choice, require_positive
from stck.measures.base import Request, require_coordinates
from stck.measures.kernels.convolution import ConvolutionKernel
from stck.measures.kernels.motion.groups import PieceKernel
from stck.measures.kernels.motion.pieces import (
    PLAY_PIECES,
    ROUTE_PIECES,
    cut_into_pieces,
    moved_to_origin,
    with_mirror_images,
)
from stck.measures.temporal import Constant, Gaussian
from stck.measures.values import KernelValues
from stck.trajectories.geography import GLOBE, is_in_degrees
from stck.trajectories.layout import Layout
from stck.trajectories.schema import Schema, fit_schema
from stck.trajectories.snapshots import Snapshots

AXES = ("x", "y", "z")
ROUTE_TIME_SIGMA, PLAY_TIME_SIGMA = 0.7, 0.5
TEMPO_WIDTH = 1.0
# Paced routes are short, so on their own scale a tracker's jitter would tell them apart.
PACED_SCALE = 5
# Added to each duration, as a share of the median one, so that a duration of 0 has a ratio.
INSTANT = 0.01


@dataclass
class _TempoValues(KernelValues):
    """The kernel times a Gaussian of two trajectories' `tempos`, which is 1 for equal ones."""

    tempos: Floats

    def finish(self, tile: Tile, block: Floats) -> Floats:
        gaps = np.subtract.outer(self.tempos[tile.rows], self.tempos[tile.columns])
        return super().finish(tile, block * np.exp(-0.5 * gaps * gaps))

    def across(self, other: Self, rows: Ints, columns: Ints, block: Floats) -> Floats:
        gaps = self.tempos[rows, None] - other.tempos[columns]
        return super().across(other, rows, columns, block * np.exp(-0.5 * gaps * gaps))


class Motion(ConvolutionKernel):
    """A kernel of place, heading and tempo, for one object or for teams.

    It is the default of the learners. Each trajectory is cut into a few even pieces, and the
    kernel is the mean, over all pairs of pieces, of how alike they are in place, in heading and in
    how early they come. It is positive semi-definite, and each trajectory scores 1 with itself.

    Parameters
    ----------
    directed : bool, default=True
        Tell a route from the same route travelled the other way.
    tempo : bool, float or "auto", default="auto"
        Whether the duration matters, or the width of the Gaussian of its logarithm.
        True is a width of 1, so twice the duration scores 0.79. "auto" is True for plays of several
        objects, and False for single objects.
    weights : dict, default=None
        How much each group counts, such as ball=3. A group that is not named has the weight 1.
    features : dict or list, default=None
        Values along the tracks to compare too, each with the width of its Gaussian. Give a dict of
        widths by name, or a list of names to take each one's standard deviation. They are read
        with ``features=``; a missing value counts as the median.
    origin : {"start", "center"}, default=None
        Move each trajectory so that this point is at 0, and compare the shapes.
    mirror : {"x", "y", "z"}, default=None
        Make a trajectory alike with its mirror image, in which this coordinate has the other sign.
    paced : bool or "auto", default="auto"
        Whether it matters where a single object was fast and where it was slow.
        Its pieces are then even in time, as those of plays always are, and not along its path,
        and `sigma_` is five times as large.
        "auto" is True in `stck.find`, and False elsewhere.

    Attributes
    ----------
    sigma_ : float
        The scale of places: half their root mean square distance from their mean.
    tempo_ : float or None
        The width in use; None if the duration does not matter.
    features_ : dict
        Each feature's width.
    schema_ : Schema
        The space, groups, units and map that later input is held to.
    trajectories_ : Trajectories
        The training set.

    See Also
    --------
    stck.STCK : The paper's convolution kernel, which compares places alone.
    stck.GraphClustering : Find the routes in a set, and how many there are.

    Examples
    --------
    >>> import stck
    >>> east, west = [[0, 0], [9, 0]], [[9, 0], [0, 0]]
    >>> stck.gram([east], [west], stck.Motion()).round(2).item()
    0.0
    >>> stck.gram([east], [west], stck.Motion(directed=False)).round(2).item()
    1.0
    """

    name, positive_semidefinite = "motion", True
    _stored = (*ConvolutionKernel._stored, "tempo_", "temporal_", "_pieces", "_instant")

    def __init__(
        self,
        directed: bool = True,
        tempo: bool | float | str = "auto",
        weights: Mapping[str, float] | None = None,
        features: Mapping[str, float | str] | Sequence[str] | None = None,
        origin: Literal["start", "center"] | None = None,
        mirror: Literal["x", "y", "z"] | None = None,
        *,
        paced: bool | str = "auto",
    ) -> None:
        self.directed = directed
        self.tempo = tempo
        self.weights = weights
        self.features = features
        self.origin = origin
        self.mirror = mirror
        self.paced = paced

    @property
    def shift_invariant(self) -> bool:
        """Whether moving all trajectories by one vector leaves the values unchanged."""
        return self.mirror is None or self.origin is not None

    @property
    def sigma_(self) -> float:
        """The scale of places."""
        return self._pieces.sigma_

    @property
    def features_(self) -> dict[str, float]:
        """Each feature's width."""
        return dict(self._pieces.feature_widths_)

    @property
    def _is_paced(self) -> bool:
        return not is_auto(self.paced) and bool(self.paced)

    @property
    def _skips_jumps(self) -> bool:
        return self._pieces.is_route

    @property
    def _packs_apart(self) -> bool:
        return self._pieces.is_route and len(self.schema_.groups) == 1

    def _fit_schema(self, layout: Layout) -> tuple[Schema, Snapshots]:
        if self.origin is not None:
            require_choice("origin", self.origin, ("start", "center"))
        if self.mirror is not None:
            require_choice("mirror", self.mirror, AXES[: layout.positions.shape[1]])
        if not isinstance(self.directed, bool | np.bool_):
            raise StckError(f"directed must be True or False, not {self.directed!r}.")
        if not isinstance(self.paced, bool | np.bool_) and not is_auto(self.paced):
            raise StckError(f"paced must be True, False or 'auto', not {self.paced!r}.")
        schema, snapshots = fit_schema(layout, "frames")
        require_coordinates(self, snapshots)
        if self.origin is not None and is_in_degrees(layout.crs):
            # Shapes from anywhere may follow, and no flat map would keep them all.
            schema = schema.on_globe()
            snapshots = schema.conform(layout)
        is_route = layout.is_single
        n_pieces = ROUTE_PIECES if is_route and not self._is_paced else PLAY_PIECES
        self._pieces = PieceKernel(n_pieces, is_route, bool(self.directed), self._widths())
        return schema, self._cut(snapshots)

    def _widths(self) -> dict[str, float | None]:
        features = [self.features] if isinstance(self.features, str) else self.features
        given = features if isinstance(features, Mapping) else dict.fromkeys(features or (), "auto")
        return {
            str(name): None if is_auto(width) else require_positive(f"The width of {name!r}", width)
            for name, width in given.items()
        }

    def _conform(self, schema: Schema, layout: Layout) -> Snapshots:
        snapshots = schema.conform(layout, is_timed=self.tempo_ is not None)
        if self._pieces.is_route and not layout.is_single:
            raise StckError(
                "The kernel was fitted on single objects, but these trajectories have several; "
                "give each object an id of its own, or fit again."
            )
        return self._cut(snapshots)

    def _cut(self, snapshots: Snapshots) -> Snapshots:
        layout, names = snapshots.layout, list(self._pieces.widths)
        if missing := [n for n in names if not np.isfinite(layout.features.get(n, [])).any()]:
            raise StckError(
                f"These trajectories have no feature {listing(missing)}; read it with features=."
            )
        dims, origin = len(snapshots.origin), snapshots.origin
        pieces = cut_into_pieces(layout, self._pieces.is_route, self._is_paced, names)
        if self.origin is not None:
            pieces, origin = moved_to_origin(pieces, dims, self.origin), 0 * origin
        if self.mirror is not None:
            if layout.crs == GLOBE and self.origin is None:
                raise StckError("The globe has no line to mirror in; give origin='start' too.")
            pieces = with_mirror_images(pieces, dims, AXES.index(self.mirror))
        n_pieces = self._pieces.n_pieces
        times = np.tile(np.linspace(0, 1, n_pieces), len(pieces.times) // n_pieces)
        origin = np.append(origin, np.zeros(dims + len(names)))
        return Snapshots(pieces, snapshots.clock._replace(times=times), origin)

    def _fit(self, snapshots: Snapshots) -> None:
        is_route, durations = self._pieces.is_route, snapshots.clock.durations
        tempo = not is_route if is_auto(self.tempo) else self.tempo
        if isinstance(tempo, bool | np.bool_):
            self.tempo_ = TEMPO_WIDTH if tempo else None
        else:
            self.tempo_ = require_positive("tempo", tempo)
        self._instant = INSTANT * float(np.median(durations) or durations.max() or 1)
        sigma = ROUTE_TIME_SIGMA if is_route else PLAY_TIME_SIGMA
        self.temporal_ = Gaussian(sigma) if self.directed else Constant()
        self._weights(snapshots)
        self._pieces.fit(snapshots).check_training_set(snapshots)
        if is_route and self._is_paced:
            self._pieces.sigma_ *= PACED_SCALE

    def _weights(self, snapshots: Snapshots) -> dict[str, float]:
        groups, given = snapshots.layout.groups.names, self.weights or {}
        if not isinstance(given, Mapping) or not set(map(str, given)) <= set(groups):
            raise StckError(
                f"weights must be a dict by the groups {listing(groups)}, not {self.weights!r}."
            )
        named = {str(g): require_positive(f"The weight of {g!r}", w) for g, w in given.items()}
        return dict.fromkeys(groups, 1.0) | named

    def _terms_by_group(self, snapshots: Snapshots) -> Iterator[tuple[str, list[Term]]]:
        weights = self._weights(snapshots)
        for group, terms in self._pieces._terms_by_group(snapshots):
            root = math.sqrt(weights[group] / max(weights.values()))
            yield group, [term._replace(weights=term.weights * root) for term in terms]

    def _pack(self, snapshots: Snapshots, request: Request) -> KernelValues:
        layout, (temporal, time_fields) = (
            snapshots.layout,
            self.temporal_.describe(snapshots.clock.times),
        )
        terms = [term for _, terms in self._terms_by_group(snapshots) for term in terms]
        loop = request.backend.convolution(
            terms, temporal, pack([time_fields]), np.array(layout.offsets)
        )
        parts = loop, 1.0, layout.ids, 0.0, True, True, request.as_distance
        if self.tempo_ is None:
            return KernelValues(*parts)
        return _TempoValues(*parts, np.log(snapshots.clock.durations + self._instant) / self.tempo_)
