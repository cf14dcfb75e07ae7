"""Candidates for a graph's k clusters, and the score that chooses among them."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..runtime.arrays import Floats, Indices, Mask
from .centers.agglomerate import nats
from .centers.mixture import Mixture
from .centers.nodes import Placed
from .centers.valleys import highest_saddles
from .graph.borders import redrawn
from .graph.weighted import Graph

# These were chosen together, on the tuning half of the scoreboard and on generated shapes.
# Cuts below a floor are about equally good. It is higher where a thin cut may mean nothing: at the
# fringe of a network or of topics, and between the values of a discrete column.
_FLOOR, _FRINGE_FLOOR, _DISCRETE_FLOOR = 1e-5, 1e-3, 5e-3
_DISCRETE_NODES = 3000  # past these, all cuts get thinner, and that floor sinks with them
_SADDLE_WEIGHT, _LIKELIHOOD_WEIGHT = 2, 0.6  # more would let centers cut through shapes
_MODULARITY_WEIGHT = 10  # less gives clusters to the fringes; more slices uneven shapes
_SMOOTHING_CREDIT = 0.8  # smoothed topics cut up to twice as much as the graph's, yet are truer


class Way(StrEnum):
    """How a candidate came about, in words for the summary."""

    PIECES = "the graph's separate pieces, the nearest of which are joined if there are too many"
    THIN_CUTS = "cutting the graph where it is thinnest"
    COMMUNITIES = "communities: groups with more links inside than chance would give"
    MIXTURE = "a mixture of round clusters, each with its own size and spread"
    KMEANS = "k-means, as the clusters are round"
    SMOOTHED = "k-means, after each row was averaged with its neighbours"
    EIGENVECTORS = "k-means on the graph's eigenvectors"


@dataclass(frozen=True)
class Candidate:
    """(nodes,) labels from 0 without gaps. `mixture`, if any, labels the rows of finer levels."""

    way: Way
    labels: Indices
    iterations: int = 0
    converged: bool = True
    mixture: Mixture | None = None


def best_candidate(
    candidates: list[Candidate],
    graph: Graph,
    placed: Placed | None = None,
    kept: Mask | None = None,
) -> Candidate:
    """The lowest log(share of weight cut + floor), plus what else speaks against it.

    That is its misfit to the rows that are `kept`. Networks and topics are no round clouds, and
    there it is a want of modularity.
    """
    if placed and not placed.positions.directional:
        cuts = [graph.cut_share(own.labels) + _floor(placed) for own in candidates]
        faults = _misfits(candidates, placed, np.ones(len(graph), bool) if kept is None else kept)
    else:
        # The borders of k-means are ragged, and a few rows would make much of their cut.
        labellings = [redrawn(graph, own.labels) if placed else own.labels for own in candidates]
        cuts = [graph.cut_share(labels) + _FRINGE_FLOOR for labels in labellings]
        faults = -_MODULARITY_WEIGHT * np.array(list(map(graph.modularity, labellings)))
        faults -= [_SMOOTHING_CREDIT * (own.way is Way.SMOOTHED) for own in candidates]
    return candidates[int((np.log(cuts) + faults).argmin())]


def _floor(placed: Placed) -> float:
    if not placed.positions.has_discrete_column:
        return _FLOOR
    return float(_DISCRETE_FLOOR * min(1, _DISCRETE_NODES / len(placed.places)) ** 0.5)


def _misfits(candidates: list[Candidate], placed: Placed, kept: Mask) -> Floats:
    """High saddles between the clusters, and up to a nat a row of lost likelihood.

    The graph's own clusters may have any shape, so they get no credit for valleys along a line.
    """
    points, k = placed.sample.take(kept), max(int(own.labels.max()) for own in candidates) + 1
    saddles = [
        1
        if own.way in (Way.PIECES, Way.THIN_CUTS)
        else highest_saddles(points, own.labels[kept], k).mean()
        for own in candidates
    ]
    costs = np.array([nats(points, own.labels[kept]) for own in candidates])
    lost = np.minimum(costs - costs.min(), 1)
    misfits: Floats = _SADDLE_WEIGHT * np.array(saddles) + _LIKELIHOOD_WEIGHT * lost
    return misfits
