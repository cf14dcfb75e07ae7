"""`-k auto`: apply the rule over a range that grows while the evidence does."""

import numpy as np

from ...geometry.points import Points
from ..coreset import coreset
from ..solution import Solution
from ..trimming.radius import trusted_rows
from .evidence import FEWEST_ROWS_EACH, Support, leading_view, measure_support, recommend
from .sweep import SWEEP_ROWS, cheapest, merge_down, split_up

_PILOTED_K = 20
_ALWAYS_UP_TO = 128  # a grid of clusters looks like one cloud until k nears their number


def choose_k(points: Points, rng: np.random.Generator, trim: float = 0) -> int:
    """The number of clusters that the points show, which is 1 for a single cloud."""
    sample = coreset(points, SWEEP_ROWS, rng)[0]
    if trim:
        sample = sample.take(trusted_rows(sample, _PILOTED_K, trim, rng))
    view = leading_view(sample)
    splits: list[Solution] = []
    supports: dict[int, Support] = {}
    for solution in split_up(view, max(2, len(view) // FEWEST_ROWS_EACH)):
        splits.append(solution)
        supports[k := len(solution.centers)] = measure_support(view, solution.labels)
        if k >= max(_ALWAYS_UP_TO, _past(supports)):
            break
    # The splits skip most k. Merging down from too many clusters visits each, and mends bad splits.
    top = next((split for split in splits if len(split.centers) >= _past(supports)), splits[-1])
    for k, solution in cheapest(*splits, *merge_down(view, top, 2)).items():
        supports[k] = measure_support(view, solution.labels)
    return recommend(supports) or 1


def _past(supports: dict[int, Support]) -> int:
    """A k safely above the best so far."""
    return 2 * (recommend(supports) or 1) + 6
