"""The trimmed steps for a dataset, and the solution that they end in."""

from dataclasses import replace

from ..blocks import blocks_of
from ..dataset import Dataset
from ..lloyd import LloydRun, Steps, solution_of
from ..solution import Solution
from .held import TrimmedAssignment
from .streamed import TrimmedSteps


def trimmed_steps(data: Dataset, share: float, k: int, expected: float) -> Steps:
    if data.held:
        return TrimmedAssignment(share, data.held.points, k, expected)
    return TrimmedSteps(share, blocks_of(data), len(data), data.steps(k).spherical)


def trimmed_solution(rows: Steps, run: LloydRun) -> Solution:
    """The outcome of the last run on `trimmed_steps`."""
    assert isinstance(rows, TrimmedAssignment | TrimmedSteps)
    solution = solution_of(rows, run)
    labels = solution.labels.copy()
    if isinstance(rows, TrimmedAssignment):
        labels[rows.trimmed] = -1
    return replace(solution, labels=labels, radius=rows.radius)
