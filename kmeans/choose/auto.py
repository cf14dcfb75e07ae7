"""`-k auto`: apply the rule over a range that grows while the evidence does."""

import numpy as np

from ...geometry.distances import squared_distances
from ...geometry.groups import any_rows
from ...geometry.points import Points
from ...runtime.arrays import Indices
from ..coreset import coreset
from ..solution import Solution
from ..trimming.radius import trusted_rows
from .embeddings import best_silhouette, is_embedding
from .evidence import FEWEST_ROWS_EACH, Support, measure_support, recommend
from .sweep import SWEEP_ROWS, merge_down, split_up
from .view import View, leading_view

AUTO_ROWS = 30_000  # the most that `choose_k` uses, which it does only for very many clusters
_ALWAYS_UP_TO = 128  # a grid of clusters looks like one cloud until k nears their number
_STRIDE = 1 / 16  # of the clusters are merged at a time; the best k's surroundings are revisited
_PROBES, _FEWEST_MATES = 100, 5  # with fewer mates, chance gaps along a line would count
_JUMP = 1.5  # from one neighbour's distance to the next; a cloud seldom has one so large
_SURPLUS = 1.3  # seeds for each such cluster; fewer leave some without, more take longer to merge
_PILOTED_K = 20  # rows are trimmed before k is known, as if for this many


def choose_k(points: Points, rng: np.random.Generator, trim: float = 0) -> int:
    """The number of clusters that the points show, which is 1 for a single cloud."""
    points = coreset(points, AUTO_ROWS, rng)[0]
    if trim:
        points = points.take(trusted_rows(points, _PILOTED_K, trim, rng))
    view = leading_view(sample := coreset(points, SWEEP_ROWS, rng)[0])
    if (small := _small_clusters(view)) and sample is not points:
        view = leading_view(sample := points)
    sweep = _Sweep(view)
    top = max(2, len(view.points) // FEWEST_ROWS_EACH)
    for solution in split_up(view.points, top, int(_SURPLUS * small)):
        sweep.assess(solution)
        if small and not sweep.is_distinct:  # some clusters are cut up already
            break
        if len(solution.centers) >= max(_ALWAYS_UP_TO, _past(sweep.best)):
            break
    if embedded := sweep.best > 1 and is_embedding(sample):
        sweep.merge(_ALWAYS_UP_TO, 2, _STRIDE)
    if embedded and sweep.best <= _ALWAYS_UP_TO:
        return best_silhouette(sample.take(view.rows), sweep.backed())
    # The splits skip most k. Merging down from too many clusters mends bad splits too.
    sweep.merge(max(_past(sweep.best), int(_SURPLUS * small)), 2, _STRIDE)
    stride = _STRIDE
    while (gap := int(stride * sweep.best * 1.2)) > 1:
        stride /= 4
        sweep.merge(sweep.best + gap, sweep.best - gap, stride)
    return sweep.best


class _Sweep:
    """The cheapest solution so far for each k, and its support."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._solutions: dict[int, Solution] = {}
        self._supports: dict[int, Support] = {}

    @property
    def best(self) -> int:
        return recommend(self._supports) or 1

    @property
    def is_distinct(self) -> bool:
        """Whether the most clusters so far all stand clear."""
        return self._supports[max(self._supports)].distinctness > 0.95

    def backed(self) -> dict[int, Indices]:
        return {k: self._solutions[k].labels for k, own in self._supports.items() if own.backed}

    def assess(self, solution: Solution) -> None:
        k, best = len(solution.centers), self.best
        if k not in self._solutions or solution.cost < self._solutions[k].cost:
            to_beat = self._supports[best].merit(best) if k != best > _ALWAYS_UP_TO else -np.inf
            self._solutions[k] = solution
            self._supports[k] = measure_support(self._view, solution.labels, to_beat)

    def merge(self, top: int, bottom: int, stride: float) -> None:
        """From the first k that reaches `top`, or else the highest. A high best k ends it early."""
        start = min((k for k in self._solutions if k >= top), default=max(self._solutions))
        for found in merge_down(self._view.points, self._solutions[start], max(2, bottom), stride):
            self.assess(found)
            if self.best > _ALWAYS_UP_TO and len(found.centers) < 0.8 * self.best:
                break


def _past(k: int) -> int:
    """A number of clusters safely above k."""
    return min(2 * k + 6, int(1.25 * k) + _ALWAYS_UP_TO)


def _small_clusters(view: View) -> int:
    """About how many clusters there are if they are very many and clear, and otherwise 0.

    A row then has a few close neighbours, and the next one is much farther.
    """
    most = len(view.points) // (_ALWAYS_UP_TO // 2)
    if not view.measures or most <= _FEWEST_MATES + 1:
        return 0
    rows = view.measures.rows
    squares = squared_distances(rows[any_rows(len(rows), _PROBES)], rows)
    nearest = np.sort(np.partition(squares, most, axis=1)[:, : most + 1], axis=1)
    nearest = nearest[:, _FEWEST_MATES:] + 1e-300
    jumps = nearest[:, 1:] / nearest[:, :-1]
    if np.median(jumps.max(axis=1)) < _JUMP**2:
        return 0
    return int(len(rows) / np.median(jumps.argmax(axis=1) + _FEWEST_MATES + 1))
