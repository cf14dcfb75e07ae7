"""What each cluster is like: its spread, its most typical row and the columns that set it apart.

Large clusters are described from a sample, so the cost does not grow with the data.
"""

from dataclasses import dataclass

import numpy as np

from ..features.model import Model
from ..features.space import Space
from ..geometry.distances import squared_lengths
from ..geometry.groups import any_rows, members, thinned
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices

_SAMPLE_CELLS = 1 << 18
_FEWEST_SAMPLED = 64
_MOST_TRAITS = 3
_LEAST_STANDING = 0.25  # standard deviations from the mean of all rows


@dataclass(frozen=True)
class Moments:
    """Each column's weighted mean and standard deviation."""

    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, points: Points) -> "Moments":
        shares, first = points.weights / points.weights.sum(), points.at([0])[0]
        offsets = points.rows - first  # a constant column then has no deviation at all
        shift = shares @ offsets
        return cls(first + shift, np.sqrt(shares @ (offsets - shift) ** 2))

    def restored(self, space: Space) -> "Moments":
        """The same in the user's units."""
        stretch = 1 / space.unit if space.scale is None else space.scale
        return Moments(space.restore(self.mean), self.deviation * stretch)


@dataclass(frozen=True)
class Trait:
    """A column in the user's units. `standing` is in deviations from the mean of all rows."""

    column: str
    mean: float
    deviation: float
    overall_mean: float
    standing: float


@dataclass(frozen=True)
class Profile:
    """`spread` is the root mean square distance to the center; `typical_row` lies nearest to it."""

    cluster: int
    size: int
    spread: float
    typical_row: int
    traits: tuple[Trait, ...]


@dataclass(frozen=True)
class Profiler:
    """Describes clusters of `points`. `row_numbers` place them in a table with skipped rows."""

    points: Points
    row_numbers: Indices | None
    model: Model
    overall: Moments

    def profiles(self, labels: Indices, chosen: Indices) -> list[Profile]:
        """A profile of each chosen cluster that has rows."""
        centers = self.model.centers
        sizes, quotas = np.bincount(labels, minlength=len(centers)), np.zeros(len(centers))
        budget = _SAMPLE_CELLS / self.points.width
        each = budget if len(labels) <= budget else budget / len(chosen)
        quotas[chosen] = max(_FEWEST_SAMPLED, each)
        sample = thinned(labels, quotas, sizes)
        groups = members(labels[sample], len(centers))
        return [
            self._profile(cluster, int(sizes[cluster]), sample[groups[cluster]], centers[cluster])
            for cluster in chosen.tolist()
            if sizes[cluster]
        ]

    def _profile(self, cluster: int, size: int, rows: Indices, center: Floats) -> Profile:
        own = self.points.take(rows)
        distances = squared_lengths(own.rows - center)
        spread = np.sqrt(np.average(distances, weights=own.weights)) / self.model.space.unit
        typical = rows[distances.argmin()]
        typical_row = int(typical if self.row_numbers is None else self.row_numbers[typical])
        return Profile(cluster, size, float(spread), typical_row, self._traits(Moments.of(own)))

    def _traits(self, own: Moments) -> tuple[Trait, ...]:
        deviation = np.maximum(own.deviation, self.overall.deviation)
        standings = (own.mean - self.overall.mean) / np.where(deviation > 0, deviation, np.inf)
        shown, usual = own.restored(self.model.space), self.model.space.restore(self.overall.mean)
        return tuple(
            Trait(self.model.columns[j], shown.mean[j], shown.deviation[j], usual[j], standings[j])
            for j in np.argsort(-np.abs(standings), kind="stable")[:_MOST_TRAITS]
            if abs(standings[j]) >= _LEAST_STANDING
        )


def overall_moments(points: Points) -> Moments:
    """The moments of all points, or of a sample of many."""
    most = max(_FEWEST_SAMPLED, _SAMPLE_CELLS // points.width)
    return Moments.of(points.take(any_rows(len(points), most)))


def dominant_column(overall: Moments) -> tuple[int, float] | None:
    """The column that makes up nine tenths or more of the squared distances, and its share."""
    variances = overall.deviation**2
    if np.count_nonzero(variances) < 2 or variances.max() < 0.9 * variances.sum():
        return None
    return int(variances.argmax()), float(variances.max() / variances.sum())
