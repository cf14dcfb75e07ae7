"""A weighted sample on which any centers cost about what they cost on all points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..geometry.distances import distances_to
from ..geometry.nearest.search import Nearest
from ..geometry.points import Points
from ..geometry.totals import weighted_mean
from ..runtime.arrays import Floats, Indices


def coreset(
    points: Points, size: int, rng: np.random.Generator, rough: Nearest | None = None
) -> tuple[Points, Indices]:
    """At most `size` of the points, weighted to stand for all, and their indices.

    Rows far from their `rough` center (by default the mean) and rows of light clusters are
    favoured, so that a rare far group is kept (sensitivity sampling).
    """
    if len(points) <= size:
        return points, np.arange(len(points))
    distances = rough.distances if rough else distances_to(points.rows, weighted_mean(points))
    labels = rough.labels if rough else None
    importance = Spread.of(points.weights, distances, labels).importance(
        points.weights, distances, labels
    )
    ranks = draws(draw_key(rng)).random(len(points))
    ranks /= importance
    return lowest_ranked(points, importance, ranks, size)


def draw_key(rng: np.random.Generator) -> int:
    """The key to a stream of its own. The numbers of `rng` itself may be the data's, where that was
    simulated from the same random state, and the sample would then be one end of a column."""
    return int(rng.integers(1 << 63))


def draws(key: int, first_point: int = 0) -> np.random.Generator:
    """A stream with one uniform number for each point, from this one on."""
    return np.random.Generator(np.random.PCG64(key).advance(first_point))


class Spread(NamedTuple):
    """The cost of all points about their rough centers, and the weight of each center's points."""

    cost: float
    masses: Floats

    @classmethod
    def of(cls, weights: Floats, distances: Floats, labels: Indices | None, k: int = 0) -> "Spread":
        masses = [weights.sum()] if labels is None else np.bincount(labels, weights, k)
        return cls(float(weights @ distances), np.asarray(masses, np.float64))

    def importance(self, weights: Floats, distances: Floats, labels: Indices | None) -> Floats:
        """Of some of the points. Over all it sums to about 2."""
        importance = distances / (self.cost or 1)
        importance += 1 / self.masses.sum()
        if labels is not None:
            importance += 0.25 / np.count_nonzero(self.masses) / self.masses[labels]
        importance *= weights
        return importance


def lowest_ranked(
    points: Points, importance: Floats, ranks: Floats, size: int
) -> tuple[Points, Indices]:
    """Priority sampling, which gives a fixed size and unbiased weights.

    A rank is a uniform draw over the importance. Any points that include the `size` + 1 lowest of
    all give the same sample as all do.
    """
    cut = np.partition(ranks, size)[size]
    chosen = np.flatnonzero(ranks < cut)
    chances = np.minimum(1, cut * importance[chosen])
    return replace(points.take(chosen), weights=points.weights[chosen] / chances), chosen


def fixed_order(points: Points) -> Indices:
    """By distance from the mean, so that draws do not depend on the order of a file."""
    return np.argsort(distances_to(points.rows, weighted_mean(points)), kind="stable")
