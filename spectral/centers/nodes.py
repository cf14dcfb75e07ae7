"""Where a graph's nodes lie."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import diags_array

from ...geometry.directions import have_one_length, unit_rows
from ...geometry.distances import origin_of
from ...geometry.groups import any_rows
from ...geometry.points import Points
from ...geometry.projection import Components, principal_components
from ...geometry.totals import weighted_mean
from ...neighbours.leading import FEWEST_COMPONENTS, projected
from ...runtime.arrays import Indices, Matrix
from ..graph.affinity import ranked_edges
from ..graph.coarsen import Level
from ..graph.weighted import Graph, group_means

# More rounds draw each cluster to a point, and in the end into its neighbours.
_ROUNDS, _COARSE_ROUNDS = 12, 4
# Rows are drawn in to this multiple of that quantile of their distances. Nearer would also draw in
# small far clusters.
_BULK, _REACH = 0.99, 3
_SAMPLE_ROWS = 4000  # for the principal components; more steady them, in more time
# A column is discrete if it has under so many values in so many rows. More would take in counts.
_FEW_VALUES, _DISCRETE_SAMPLE_ROWS = 20, 500
FEW_COLUMNS = 6  # in more, some neighbours are chance, and each cluster has a direction of its own


@dataclass(frozen=True)
class Positions:
    """Node i lies at `rows[order[i]]`."""

    rows: Matrix  # (nodes, columns)
    order: Indices  # (nodes,)
    neighbours: Indices  # (nodes, neighbours)

    @property
    def is_wide(self) -> bool:
        return bool(self.rows.shape[1] > FEW_COLUMNS)

    @cached_property
    def directional(self) -> bool:
        """Whether the rows are wide and of one length, as embeddings are."""
        return self.is_wide and have_one_length(self.rows)

    @cached_property
    def has_discrete_column(self) -> bool:
        """Whether a column has so few values that the graph may fall into one layer for each."""
        sample = np.sort(self.rows[any_rows(len(self.rows), _DISCRETE_SAMPLE_ROWS)], axis=0)
        steps = np.count_nonzero(sample[1:] != sample[:-1], axis=0)
        return bool(((steps > 0) & (steps < min(_FEW_VALUES, len(sample) // 10))).any())


@dataclass(frozen=True)
class Placed:
    """A `level` of a graph whose nodes have positions. `places` gives each one's node in it."""

    positions: Positions
    level: Level
    places: Indices  # (nodes of the full graph,)

    @property
    def coarse(self) -> bool:
        return len(self.level.graph) < len(self.places)

    @cached_property
    def members(self) -> Indices:
        """For each node of the level, one of the full graph's nodes that it holds."""
        members = np.empty(len(self.level.graph), np.intp)
        shuffled = np.random.default_rng(0).permutation(len(self.places))
        members[self.places[shuffled]] = shuffled
        return members

    @cached_property
    def sample(self) -> Points:
        """The members' rows, with the weights of the level's nodes: no cluster is missed."""
        rows = self.positions.rows[self.positions.order[self.members]]
        return Points(rows, self.level.graph.sizes)

    def microclusters(self, most: int, at_least: int = 0) -> tuple[Points, Graph]:
        """The means of the smoothed rows at a coarser level, and its graph."""
        level, places = self.level.coarsened_to(most, at_least)
        means = group_means(self.smoothed.rows, places, self.smoothed.weights)
        return Points(means, level.graph.sizes), level.graph

    def leading(self, rows: Matrix, count: int) -> Matrix:
        """Rows in the sample's first `count` principal components, if that is fewer columns."""
        if count >= rows.shape[1] or count > FEWEST_COMPONENTS:
            return rows
        return projected(rows, self._components, count)

    @cached_property
    def _components(self) -> Components:
        few = self.sample.take(any_rows(len(self.sample), _SAMPLE_ROWS))
        found = principal_components(Points(_drawn_in(few.rows), few.weights), FEWEST_COMPONENTS)
        return replace(found, mean=origin_of(few.rows))

    @cached_property
    def smoothed(self) -> Points:
        """The level's rows, each averaged with its neighbours again and again.

        That takes out a row's own noise and keeps what its neighbourhood shares.
        """
        edges, rows = ranked_edges(self.positions.neighbours, self.places), self.sample.rows
        if self.coarse:
            groups = np.empty_like(self.places)
            groups[self.positions.order] = self.places
            rows = group_means(self.positions.rows, groups, np.ones(len(groups)))
        rows = _drawn_in(self.leading(rows, FEWEST_COMPONENTS))
        rows -= weighted_mean(Points(rows, self.sample.weights))
        walk = (diags_array(1 / edges.sum(axis=1)) @ edges).astype(rows.dtype)
        for _ in range(_COARSE_ROUNDS if self.coarse else _ROUNDS):
            rows = walk @ rows
        return Points(unit_rows(rows) if self.positions.directional else rows, self.sample.weights)


def _drawn_in(rows: Matrix) -> Matrix:
    """The rows about their midst, at a scale of 1. Outliers are drawn in, lest they drag all."""
    offsets: Matrix = rows - origin_of(rows).astype(np.promote_types(rows.dtype, np.float32))
    lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets, dtype=np.float64))
    offsets /= np.maximum(lengths, _REACH * np.quantile(lengths, _BULK) or 1)[:, None]
    return offsets
