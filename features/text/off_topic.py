"""Texts that are off topic: those least like the tenth of the texts that are nearest to them.

That is the distance to a measure (Chazal, Cohen-Steiner and Mérigot 2011), with the means of small
clusters in place of the texts. The distance to a topic's center would not do: smoothing draws every
text towards some topic, and junk of one kind would have a center of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.directions import unit_rows
from ...geometry.groups import any_rows
from ...geometry.points import Points
from ...geometry.totals import cluster_means
from ...kmeans.plan import Plan
from ...kmeans.solve import solve
from ...kmeans.trimming.radius import last_kept
from ...labelling.centers import WithinRadius
from ...runtime.arrays import Floats, Mask, Matrix
from ...runtime.stored import require, require_shape
from ...runtime.threads import parallel_map, row_blocks

_MEANS, _SAMPLE_ROWS = 40, 10_000  # so that a tenth of the texts spans a few means
_NEAREST = 0.1  # of the texts; from 0.1 to 0.2, as much junk is found
_UNLIKE = 0.35  # of the median similarity; from 0.3 to 0.4, about two in three junk texts are found
_ROUNDING = 1e-6  # of a similarity, between the fit and `assign`

# Points and centers have length 1, so no squared distance is over 4 until a point is moved out.
_MOVED_OUT, _RADIUS = 4, 5.0


@dataclass(frozen=True)
class OffTopic:
    """`means`, (m, width), of the vectors before smoothing, each with its share of the texts."""

    means: Floats
    shares: Floats
    nearest: float
    least_similarity: float = 0.0

    @classmethod
    def fit(cls, vectors: Matrix, masses: Floats, rows: Floats, trim: float) -> "OffTopic":
        """For distinct texts, which count as `masses`. A share `trim` of their `rows` is off.

        With no such share, those are off that are far less like the others than most texts are.
        """
        chosen = any_rows(len(vectors), _SAMPLE_ROWS)
        sample = Points(vectors[chosen], masses[chosen])
        directions = Points(unit_rows(sample.rows), sample.weights, spherical=True)
        count, plan = min(_MEANS, 1 + len(sample) // 20), Plan(refine="kmeans2", max_iter=10)
        labels = solve(directions, count, plan, np.random.default_rng(0)).labels
        labels = np.unique(labels, return_inverse=True)[1]
        shares = np.bincount(labels, sample.weights) / sample.weights.sum()
        # Junk is at most `trim` of the texts, and so never most of a text's nearest.
        found = cls(cluster_means(sample, labels, len(shares)), shares, max(_NEAREST, 2 * trim))
        similarities = found.similarities(vectors)
        if trim:
            least = -last_kept(-similarities, rows, trim * rows.sum())
        else:
            least = min(usual := float(np.median(similarities)), _UNLIKE * usual)
        return replace(found, least_similarity=least - _ROUNDING)

    @property
    def rule(self) -> WithinRadius:
        return WithinRadius(_RADIUS)

    def similarities(self, vectors: Matrix) -> Floats:
        def measure(at: slice) -> Floats:
            products = vectors[at] @ self.means.T
            order = np.argsort(-products, axis=1)
            taken = np.minimum(self.shares[order].cumsum(axis=1), self.nearest)
            shares = np.diff(taken, axis=1, prepend=0) / self.nearest
            means: Floats = (shares * np.take_along_axis(products, order, 1)).sum(axis=1)
            return means

        return np.concatenate([np.zeros(0), *parallel_map(measure, row_blocks(*vectors.shape))])

    def move_out(self, points: Matrix, vectors: Matrix) -> Mask:
        """Put the points of off-topic texts beyond the radius of `rule`. Tells which."""
        is_off = self.similarities(vectors) < self.least_similarity
        points[is_off] *= _MOVED_OUT
        return is_off

    def check(self, width: int) -> None:
        require_shape(self.means, (len(self.shares), width), "off_topic")
        require_shape(self.shares, (len(self.means),), "off_topic")
        is_number = type(self.nearest) is type(self.least_similarity) is float
        require(is_number and self.nearest > 0, "its limit for off-topic texts is wrong")
