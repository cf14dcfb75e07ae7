"""How hard the default refinement tries, from the size of the job alone."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from ..geometry.nearest.work import is_wide, search_work
from ..geometry.points import Points
from ..geometry.rows import stored_width

_SAMPLE_WORK = 2e9  # one step on the sample: about a hundredth of a second
_SEARCH_WORK = 2e11  # of a whole search, about a second; more finds slightly lower costs
_TRIAL_ROWS = 1000  # comparing k-means++ trials takes as long as labelling this many rows a center
_SWAP_STEPS = 15  # a budget for fewer cannot pay for even one swap

# Small jobs, in distances of few columns. NumPy takes about half a nanosecond for one.
_SMALL_CELLS = 1.5e6  # of one step; above this, steps with bounds are faster
_SMALL_ROWS = 6000  # above this they are too, and single rows hardly move their centers
_SMALL_K = 150  # merges take time with the cube of k
_ROUND_CELLS = 3e4  # variants that fill this cost little more than one, as they share calls
_ROUND_CENTERS = 12  # so do variants with this many centers in all, as they share reading the rows
_MOST_VARIANTS, _MOST_ROUNDS = 32, 24  # keep the smallest jobs to a few milliseconds
_FREE_CELLS = 7e4  # variants for which even the smallest job has time
_TRIES = 10  # further variants, in all rounds; more find slightly lower costs

_MANY = 256  # centers; above this, on wide rows, a center's neighbours are a small share of all
_ROWS_EACH = 200  # in the sample for each center; fewer leave more to the last Lloyd run
_ROUND_WORK = 4.5e8  # rows x columns x rounds; more find lower costs, by ever less
_ROUND_STEPS = 4  # passes over the rows in each round
_EXACT_WORK = 3e11  # of the Lloyd steps that follow: half a second

_SPARSE_COST = 30  # an entry of a sparse row takes as long as this many dense values
_SPARSE_SAMPLE = 100_000  # rows with few entries are noisy, so a sample needs many
_SPARSE_WORK = 3e8  # entries x clusters in all sweeps: a fifth of a second; more finds lower costs


class Search(Enum):
    """docs/benchmarks.md has what each one gains over the swap search."""

    SWAP = auto()
    POPULATION = auto()
    SPARSE = auto()
    NEIGHBOURHOODS = auto()


@dataclass(frozen=True)
class Effort:
    sample_rows: int  # the search runs on this many
    search_steps: float  # it starts no new swap after this many Lloyd steps; 0 skips the search
    one_trial: bool  # whether the seeder's default trials would outlast what they gain
    tolerance: float  # the last Lloyd run stops once a step gains less than this share of the cost
    search: Search = Search.SWAP
    rounds: int = 0  # of any other search, at most
    variants: int = 1  # in each round of the population search
    sweeps: int = 0  # after the rounds of the neighbourhood search
    exact_steps: int = 0  # after that search, at most


def effort_for(
    rows: int, width: int, k: int, max_iter: int | None, points: Points | None = None
) -> Effort:
    """`points` are given if they are in memory."""
    if points and points.sparse:
        return _sparse_effort(rows, width, stored_width(points.rows), k, max_iter)
    effort = _swap_effort(rows, width, k, max_iter)
    if k > _MANY and is_wide(width, k):
        return _neighbourhood_effort(effort, rows, width, k, max_iter)
    sample = effort.sample_rows
    cells = sample * k * (1 + (sample if width > 2 * sample else width) / 30)
    if cells > _SMALL_CELLS or sample > _SMALL_ROWS or k > _SMALL_K:
        return effort
    variants = int(min(max(_ROUND_CELLS / cells, _ROUND_CENTERS / k, 1), 4 * k, _MOST_VARIANTS))
    tries = _FREE_CELLS / cells + _TRIES * (k + _ROUND_CENTERS) / k
    rounds = int(min(max(tries / variants, 4), max(k + 2, _MOST_ROUNDS / variants), _MOST_ROUNDS))
    return replace(effort, search=Search.POPULATION, rounds=rounds, variants=variants)


def _swap_effort(rows: int, width: int, k: int, max_iter: int | None) -> Effort:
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
        one_trial=not searches and rows * (max_iter or 0) < _TRIAL_ROWS * k,
        tolerance=min(max(1e-7, full * 2e-15), 1e-4),
    )


def _neighbourhood_effort(
    effort: Effort, rows: int, width: int, k: int, max_iter: int | None
) -> Effort:
    sample = _ROWS_EACH * k if rows > 1.5 * _ROWS_EACH * k else rows
    # A cluster's last rows fill a tile of their own, and its list takes a look at all centers.
    passing = sample + k * (16 + k // 200)
    rounds = int(min(max(_ROUND_WORK / (passing * (width + 100)), 1), 8))
    sweeps = rounds + 2
    exact = max(int(_EXACT_WORK / search_work(rows, width, k)), 2 * (sample < rows))
    if max_iter:  # of which labelling the rows by the seeds is the first
        sweeps = min(sweeps, max_iter - 1)
        rounds = min(rounds, (max_iter - 1 - sweeps) // _ROUND_STEPS)
        exact = min(exact, max_iter - 1 - sweeps - _ROUND_STEPS * rounds)
    return replace(
        effort,
        sample_rows=sample,
        one_trial=True,
        search=Search.NEIGHBOURHOODS,
        rounds=rounds,
        sweeps=sweeps,
        exact_steps=exact,
        tolerance=max(effort.tolerance, 1e-4),
    )


def _sparse_effort(rows: int, width: int, entries: int, k: int, max_iter: int | None) -> Effort:
    """A step takes time with a row's `entries`, and with the centers' columns."""
    effort = _swap_effort(rows, _SPARSE_COST * (entries + width // rows), k, max_iter)
    if k > width:  # merges would take longer than steps
        return effort
    sample = max(_SPARSE_SAMPLE, 500 * k)
    sample = sample if rows > 1.5 * sample else rows
    rounds = int(min(max(_SPARSE_WORK / (sample * entries * (8 * k + 150)), 2), 8))
    return replace(
        effort,
        sample_rows=sample,
        one_trial=True,
        search=Search.SPARSE,
        rounds=rounds,
        tolerance=2e-5,
    )
