"""How hard the default refinement tries, from the size of the job alone."""

from dataclasses import dataclass

from ..geometry.nearest.work import search_work
from ..geometry.points import Points
from ..geometry.rows import stored_width

_SAMPLE_WORK = 2e9  # one step on the sample: about a hundredth of a second
_SEARCH_WORK = 2e11  # of a whole search, about a second; more finds slightly lower costs
_CHEAP_WORK = 6e7  # below this, a step is so quick that failed swaps are worth retrying
_TINY_WORK = 3e5  # below this, moving single rows costs little and escapes many local optima
_TRIAL_ROWS = 1000  # comparing k-means++ trials takes as long as labelling this many rows a center
_SPARSE_COST = 30  # an entry of a sparse row takes as long as this many dense values
_SWAP_STEPS = 15  # a budget for fewer cannot pay for even one swap


@dataclass(frozen=True)
class Effort:
    sample_rows: int  # the swap search runs on this many
    search_steps: float  # it starts no new swap after this many Lloyd steps; 0 skips the search
    hasty_seeds: bool  # whether the seeder's default trials would outlast a short `max_iter`
    retries: int  # failed small swaps that it shrugs off
    transfers: bool  # whether it also moves single rows
    tolerance: float  # the last Lloyd run stops once a step gains less than this share of the cost


def effort_for(
    rows: int, width: int, k: int, max_iter: int | None, held: Points | None = None
) -> Effort:
    """`held` has the points if they are in memory."""
    if held and held.sparse:
        width = _SPARSE_COST * (stored_width(held.rows) + width // rows)
    sample = int(max(24 * k, min(max(40_000, 300 * k), _SAMPLE_WORK / search_work(1, width, k))))
    sample = sample if rows > 1.5 * sample else rows
    full, step = search_work(rows, width, k), search_work(sample, width, k)
    budget = max(_SEARCH_WORK, 5 * full, _SWAP_STEPS * step)
    if max_iter:
        budget = min(budget, max_iter * max(full / 2, _SAMPLE_WORK))
    searches = budget >= _SWAP_STEPS * step
    return Effort(
        sample_rows=sample,
        search_steps=budget / step if searches else 0,
        hasty_seeds=not searches and rows * (max_iter or 0) < _TRIAL_ROWS * k,
        retries=int(min(k**3 / 3, (_CHEAP_WORK / step) ** 0.65)),
        transfers=step <= _TINY_WORK,
        tolerance=min(max(1e-7, full * 2e-15), 1e-4),
    )
