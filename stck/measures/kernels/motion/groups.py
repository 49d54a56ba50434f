"""The spatial part of `Motion`: a term for each group of a piece."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from stck.arrays import Floats
from stck.measures.kernels.motion.likeness import (
    heading_fields,
    heavy_tail,
    smoothed,
    times_gaussian,
)
from stck.measures.spatial import Distribution, SpatialKernel
from stck.measures.spatial.base import Description
from stck.measures.spatial.elementary import HALVING_SIGMAS
from stck.measures.spatial.moments import centroids
from stck.trajectories.snapshots import Members, Snapshots

# As a share of its group's usual step, the step at which a heading begins to count.
SLOW = 0.2
# The width of the Gaussian of two unit headings. A ball turns too often for a narrow one.
ROUTE_HEADING_SIGMA, PLAY_HEADING_SIGMA = 0.5, 1.5


class PieceKernel(SpatialKernel):
    """`features` gives each feature's width, or None for an automatic one."""

    positive_semidefinite = True
    _stored = ("sigma_", "slow_steps_", "feature_widths_", "feature_medians_", "formation_")

    def __init__(
        self, n_pieces: int, is_route: bool, is_directed: bool, widths: Mapping[str, float | None]
    ) -> None:
        self.n_pieces = n_pieces
        self.is_route = is_route
        self.is_directed = is_directed
        self.widths = widths

    def _places(self, pieces: Snapshots) -> Snapshots:
        dims = (len(pieces.origin) - len(self.widths)) // 2
        layout = replace(pieces.layout, positions=pieces.layout.positions[:, :dims])
        return Snapshots(layout, pieces.clock, pieces.origin[:dims])

    def fit(self, snapshots: Snapshots) -> Self:
        places = self._places(snapshots)
        dims, self.sigma_ = len(places.origin), places.auto_sigma
        self.formation_ = None if self.is_route else Distribution().fit(places)
        self.slow_steps_ = {}
        for members in snapshots.groups:
            steps = self._steps(members, centroids(members, snapshots.origin)[dims : 2 * dims])
            usual = np.linalg.norm(steps, axis=0).mean(axis=1)
            moving = usual[usual > 1e-9 * self.sigma_]
            self.slow_steps_[members.name] = SLOW * float(
                np.median(moving) if len(moving) else self.sigma_
            )
        self.feature_widths_, self.feature_medians_ = {}, {}
        for (name, width), values in zip(
            self.widths.items(), snapshots.layout.positions[:, 2 * dims :].T, strict=True
        ):
            values = values[np.isfinite(values)]
            low, self.feature_medians_[name], high = np.quantile(values, [0.01, 0.5, 0.99]).tolist()
            self.feature_widths_[name] = (
                width or float(values.clip(low, high).std() or values.std()) or 1.0
            )
        return self

    def _steps(self, members: Members, steps: Floats) -> Floats:
        """The group's (dims, trajectories, pieces) smoothed steps; 0 where it is absent."""
        dense = np.zeros((len(steps), len(members.is_present)))
        dense[:, members.is_present] = steps
        return smoothed(dense.reshape(len(steps), -1, self.n_pieces))

    def describe(self, members: Members, snapshots: Snapshots) -> Description:
        places = self._places(snapshots)
        dims, positions = len(places.origin), members.positions
        if self.widths:
            positions = positions.copy()
            values = positions[:, 2 * dims :]
            np.copyto(values, list(self.feature_medians_.values()), where=~np.isfinite(values))
        means = centroids(members._replace(positions=positions), snapshots.origin)
        if self.formation_ is None:
            own = Description(heavy_tail(dims), means[:dims] / self.sigma_)
        else:
            in_place = members._replace(positions=np.ascontiguousarray(positions[:, :dims]))
            own = self.formation_.describe(in_place, places)
        steps = self._steps(members, means[dims : 2 * dims]).reshape(dims, -1)[
            :, members.is_present
        ]
        sigma = ROUTE_HEADING_SIGMA if self.is_route else PLAY_HEADING_SIGMA
        headings = heading_fields(steps, self.slow_steps_[members.name], self.is_directed)
        more = [headings / (HALVING_SIGMAS * sigma)]
        for name, values in zip(self.widths, means[2 * dims :], strict=True):
            more.append(
                (values[None] - self.feature_medians_[name])
                / (HALVING_SIGMAS * self.feature_widths_[name])
            )
        fields = np.vstack([own.fields, *more])
        formula = times_gaussian(own.formula, len(own.fields), len(fields) - len(own.fields))
        return Description(formula, fields, own.weights)
