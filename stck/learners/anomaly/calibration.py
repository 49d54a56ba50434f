"""Putting several measurements on one scale, and turning scores into p-values."""

from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Mask

# On the common scale, a measurement is 0 at this quantile of the training set...
USUAL = 0.75
# ...and 1 at the quantile where it would have used up its share of this rate of alarms.
REFERENCE_RATE = 0.05
# Scores this close are tied, whatever rounding did to them.
TIED = 1e-6


class Scale(NamedTuple):
    """Each array has one row per measurement."""

    zero: Floats
    unit: Floats

    def apply(self, measurements: Floats) -> Floats:
        return (measurements - self.zero) / self.unit


def _quantiles_without_each(values: Floats, level: float) -> Floats:
    order = np.argsort(values)
    ordered, rank, place = values[order], np.argsort(order), level * (len(values) - 2)
    below, above = (ordered[k + (k >= rank)] for k in (int(place), int(np.ceil(place))))
    return below + (above - below) * (place % 1)


def fit_scale(measurements: Floats, shares: Floats, floors: Floats) -> tuple[Scale, Floats]:
    """The scale, and the training set's (measurements, tracks) on it. No unit is below its floor.

    A track that helped to set a scale looks more normal on it than a new one would, so each
    training track is scaled by the others alone.
    """
    scales = []
    for quantile in (np.quantile, _quantiles_without_each):
        zero = np.vstack([quantile(row, USUAL) for row in measurements])
        rows = zip(measurements, 1 - REFERENCE_RATE * shares, strict=True)
        one = np.vstack([quantile(row, level) for row, level in rows])
        scales.append(Scale(zero, np.maximum(one - zero, floors[:, None])))
    return scales[0], scales[1].apply(measurements)


def p_values(scores: Floats, training_scores: Floats, are_training: bool = False) -> Floats:
    """The share of the training tracks, and the track itself, that score at least as high."""
    n, itself = len(training_scores), int(not are_training)
    higher = n - np.searchsorted(np.sort(training_scores), scores - TIED)
    return (higher + itself) / (n + itself)


def within_rate(p_values: Floats, rate: float) -> Mask:
    return p_values <= rate * (1 + 1e-12)


def threshold(training_scores: Floats, rate: float) -> float:
    """The score above which a new track's p-value is at most `rate`."""
    n = len(training_scores)
    n_allowed = within_rate(np.arange(1, n + 1) / (n + 1), rate).sum()
    return float(np.sort(training_scores)[-n_allowed] + TIED) if n_allowed else np.inf
