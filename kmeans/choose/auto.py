"""`-k auto`: apply the rule over a range that grows while the evidence does."""

from collections.abc import Callable

import numpy as np

from ...geometry.distances import squared_distances
from ...geometry.groups import any_rows
from ...geometry.points import Points
from ...geometry.silhouette import Silhouette
from ...geometry.totals import cluster_means
from ...runtime.arrays import Floats
from ..coreset import coreset, fixed_order
from ..solution import Solution
from ..trimming.radius import trusted_rows
from .evidence import FEWEST_ROWS_EACH, Support, measure_support
from .far import k_with, split_off_far
from .race import warm_starts
from .rule import MOST_TOPICS, SILHOUETTE_ROWS, Choice, are_topics, choose, strongest
from .sweep import SWEEP_ROWS, merge_down, split_up
from .view import View, leading_view

AUTO_ROWS = 30_000  # the most that `choose_k` uses, which it does only for very many clusters
_ALWAYS_UP_TO = 128  # a grid of clusters looks like one cloud until k nears their number
_STRIDE = 1 / 16  # of the clusters are merged at a time; the best k's surroundings are revisited
_PROBES, _FEWEST_MATES = 100, 5  # with fewer mates, chance gaps along a line would count
_JUMP = 1.5  # from one neighbour's distance to the next; a cloud seldom has one so large
_SURPLUS = 1.3  # seeds for each such cluster; fewer leave some without, more take longer to merge
_ALL_CLEAR = 0.95  # of distinctness; below it, some small clusters are cut up already
_PROMISING = 0.3  # of distinctness; better centers do not raise a lower one to clear
_PILOTED_K = 20  # rows are trimmed before k is known, as if for this many


def choose_k(
    points: Points, rng: np.random.Generator, trim: float = 0, ks: range | None = None
) -> Choice:
    """Among `ks`, or else among all. One cloud then has k = 1."""
    points = coreset(points.take(fixed_order(points)), AUTO_ROWS, rng)[0]
    if trim:
        points = points.take(trusted_rows(points, _PILOTED_K, trim, rng))
    choice, clusters = _chosen(points, rng, ks)
    if points.sparse or not choice.is_backed or choice.ranked[0] == 1:
        return choice
    centers = clusters(choice.ranked[0]).rows.astype(np.float64)
    return past_far_rows(points, centers, rng, ks) or choice


def past_far_rows(
    points: Points, centers: Floats, rng: np.random.Generator, ks: range | None
) -> Choice | None:
    """A choice of more clusters than the chosen `centers`, if a few far rows have hidden some."""
    if (ks and len(centers) >= ks[-1]) or not (split := split_off_far(points, centers)):
        return None
    near, far = split
    choice, clusters = _chosen(near, rng, ks and range(2, ks[-1]))
    counts = [k_with(far, clusters(k)) for k in choice.ranked if choice.is_backed and k > 1]
    ranked = tuple(k for k in dict.fromkeys(counts) if not ks or k in ks)
    return choice._replace(ranked=ranked) if ranked and ranked[0] > len(centers) else None


def _chosen(
    points: Points, rng: np.random.Generator, ks: range | None
) -> tuple[Choice, Callable[[int], Points]]:
    """The choice, and a way to get the means and weights of the clusters at each k."""
    view = leading_view(sample := coreset(points, SWEEP_ROWS, rng)[0])
    if (small := _small_clusters(view)) and sample is not points:
        view = leading_view(sample := points)
    sweep = _Sweep(view)
    if ks:
        for solution in warm_starts(view.points, ks).values():
            sweep.assess(solution)
    else:
        sweep.search(small, are_topics(sample) and not small)
    judged, solutions = sample.take(view.rows), sweep.solutions
    silhouette, most = Silhouette(judged, SILHOUETTE_ROWS), ks[-1] if ks else None

    def clusters(k: int) -> Points:
        labels = np.unique(solutions[k].labels, return_inverse=True)[1]
        weights = np.bincount(labels, judged.weights) * points.weights.sum() / judged.weights.sum()
        return Points(cluster_means(judged, labels, len(weights)), weights)

    choice = choose(sweep.supports, lambda k: silhouette.of(solutions[k].labels), sample, most)
    return choice, clusters


class _Sweep:
    """The cheapest solution so far for each k, and its support."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.solutions: dict[int, Solution] = {}
        self.supports: dict[int, Support] = {}

    @property
    def best(self) -> int:
        """The k to search around. One that is far from clear would never be chosen."""
        k = next(iter(strongest(self.supports)), 1)
        return k if k == 1 or self.supports[k].distinctness > _PROMISING else 2

    def search(self, small: int, topics: bool) -> None:
        """Try ever more clusters while the best k rises, and then fewer again."""
        self.supports[1] = Support(0, 0)
        points, first = self._view.points, int(_SURPLUS * small)
        for solution in split_up(points, max(2, len(points) // FEWEST_ROWS_EACH), first):
            self.assess(solution)
            if small and self.supports[max(self.supports)].distinctness <= _ALL_CLEAR:
                break
            if len(solution.centers) >= max(_ALWAYS_UP_TO, 0 if topics else _past(self.best)):
                break
        # The splits skip most k. Merging down from too many clusters mends bad splits too.
        least = MOST_TOPICS if topics and self.best > 1 else first
        self._merge(max(_past(self.best), least), 2, _STRIDE)
        stride = _STRIDE
        while not topics and (gap := int(stride * self.best * 1.2)) > 1:
            stride /= 4
            self._merge(self.best + gap, self.best - gap, stride)

    def assess(self, solution: Solution) -> None:
        k, best = len(solution.centers), self.best
        if k not in self.solutions or solution.cost < self.solutions[k].cost:
            to_beat = self.supports[best].merit if k != best > _ALWAYS_UP_TO else -np.inf
            self.solutions[k] = solution
            self.supports[k] = measure_support(self._view, solution.labels, to_beat)

    def _merge(self, top: int, bottom: int, stride: float) -> None:
        """From the first k that reaches `top`, or else the highest. A high best k ends it early."""
        start = min((k for k in self.solutions if k >= top), default=max(self.solutions))
        for found in merge_down(self._view.points, self.solutions[start], max(2, bottom), stride):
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
