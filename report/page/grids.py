"""Tables of clusters against columns, turned and cut so that each fits the page's width."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..profiles.overview import Overview
from ..profiles.profile import Profile
from ..profiles.rule_counts import columns_of

_WIDTH = 112  # characters of cells that fit beside the rows' headings
_NARROWEST, _WIDEST = 7, 10  # characters of a cell; longer words wrap

Cell = tuple[str, float | None]  # its words and its z-score, which that of all rows lacks


class Heading(NamedTuple):
    text: str
    cluster: int | None = None
    mark: str = ""


class Grid(NamedTuple):
    top: Sequence[Heading]
    rows: list[tuple[Heading, Sequence[Cell]]]


def heat_map(overview: Overview, profiles: list[Profile], positions: list[int]) -> list[Grid]:
    clusters = [*(Heading(own.name, own.cluster) for own in profiles), Heading("All")]
    cells: list[Sequence[Cell]] = [
        list(zip(own.cells, [*own.z_scores, None], strict=True))
        for own in overview.table(positions)
    ]
    return _fitted(clusters, _columns(overview, positions), cells)


def typical_rows(overview: Overview, profiles: list[Profile], positions: list[int]) -> list[Grid]:
    if not positions:
        return []
    columns, rows = overview.columns, np.array([profile.typical_row for profile in profiles])
    table = columns.fit.prepared.source.take(np.sort(rows))
    found = columns_of(columns.cells(table), positions)[:, rows.argsort().argsort()]
    cells: list[Sequence[Cell]] = []
    for position, values in zip(positions, found.tolist(), strict=True):
        known = table.spellings.get(columns.names[position])
        words = (
            columns.spelled(position, values)
            if known is None
            else [known.get(v, "-") for v in values]
        )
        cells.append([(word, 0) for word in words])
    clusters = [Heading(p.typical_id or f"row {p.typical_row + 1}", p.cluster) for p in profiles]
    return _fitted(clusters, _columns(overview, positions), cells)


def _columns(overview: Overview, positions: list[int]) -> list[Heading]:
    columns = overview.columns
    return [Heading(columns.names[at], mark="*" * (at >= columns.used)) for at in positions]


def _fitted(
    clusters: list[Heading], columns: list[Heading], cells: list[Sequence[Cell]]
) -> list[Grid]:
    """`cells` are by column. The clusters go down or across, whichever needs fewer tables."""
    if not columns:
        return []
    by_cluster: list[Sequence[Cell]] = list(zip(*cells, strict=True))
    down, across = _cut(columns, clusters, cells), _cut(clusters, columns, by_cluster)
    is_wide = len(columns) > len(clusters)
    return across if (len(across), not is_wide) < (len(down), True) else down


def _cut(top: list[Heading], side: list[Heading], cells: list[Sequence[Cell]]) -> list[Grid]:
    """`cells` are by heading of the `top`. The tables are about equally wide."""
    longest = [max(_width(text) for text, _ in own) for own in cells]
    words = [_width(own.text + " ") * (own.cluster is None) for own in top]
    ends = np.cumsum(np.maximum(longest, words).clip(_NARROWEST) + 2)
    count = -(-ends[-1] // _WIDTH)
    starts = [0, *ends.searchsorted(ends[-1] * np.arange(1, count) / count, "right"), len(top)]
    return [
        Grid(top[start:end], list(zip(side, zip(*cells[start:end], strict=True), strict=True)))
        for start, end in pairwise(starts)
    ]


def _width(text: str) -> int:
    """Words wrap, and figures do not."""
    return len(text) if text[-1:].isdigit() else min(len(text), _WIDEST)
