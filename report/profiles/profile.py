"""What each cluster is like. Means and shares are those of all rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...geometry.groups import thinned
from ...kinds.kind import TEXT
from ...runtime.arrays import Indices
from ...tabular.table import Table
from .columns import ColumnSummaries
from .traits import Trait, names_of, traits_of

KEYWORD_ROWS = 30_000  # more would steady the rarest keywords, in proportionally more time
_FEWEST_EACH = 200  # texts of a small cluster; fewer would give it keywords by chance
_EMBEDDING_WIDTH = 50  # more columns beside a text are its embedding, and make no name


@dataclass(frozen=True)
class Profile:
    """`spread` is the root mean square distance to the center; `typical_row` lies nearest to it.

    What does not apply to a fit is None.
    """

    cluster: int
    name: str
    size: int
    share: float
    spread: float
    typical_row: int
    traits: tuple[Trait, ...]
    typical_id: str | None = None
    typical_texts: tuple[str, ...] | None = None
    keywords: list[str] | None = None
    described: dict[str, Any] | None = None
    weight: float | None = None
    stability: float | None = None


def profiles_of(columns: ColumnSummaries, shown: tuple[Indices, Indices]) -> list[Profile]:
    """One for each chosen cluster that has rows. `shown` are some input rows and their labels."""
    fit, head = columns.fit, columns.fit.prepared.source.head
    sums = {c: found for c in columns.chosen.tolist() if (found := columns.sums(c))}
    typical = {cluster: tuple(row for _, row in own.nearest) for cluster, own in sums.items()}
    prose = [name for name in (*head.columns[:1], *head.described) if head.kinds.get(name) == TEXT]
    rows = np.unique([row for own in typical.values() for row in own])
    cells = _texts(fit.prepared.source.take(rows), rows, prose) if prose or head.key else {}
    keywords = _keywords(columns, shown, prose) if prose else {}
    traits, described = [], []
    for cluster in sums:
        summary = columns.of(cluster)
        traits.append(traits_of(columns, cluster, summary))
        own: dict[str, Any] = {
            name: keywords[name][cluster] for name in prose if name in head.described
        }
        for column, name in enumerate(columns.names[columns.used :], columns.used):
            mean = float(summary.means[column])
            words_for = columns.kind(column).spell(mean, columns.overall.deviations[column])
            own[name] = summary.shares.get(column, mean if words_for is None else words_for or "-")
        described.append({name: own[name] for name in head.described})
    profiles = []
    for at, (cluster, name) in enumerate(zip(sums, names_of(columns, traits), strict=True)):
        words, size = keywords[prose[0]][cluster] if prose else None, int(fit.sizes[cluster])
        is_topic = head.is_text or (words and columns.used > _EMBEDDING_WIDTH)
        profiles.append(
            Profile(
                cluster,
                (", ".join(words[:3]) if words else "no words of its own") if is_topic else name,
                size,
                size / int(fit.sizes.sum()),
                math.sqrt(sums[cluster].cost / sums[cluster].weight),
                typical[cluster][0],
                traits[at],
                cells[head.key][typical[cluster][0]] if head.key else None,
                tuple(dict.fromkeys(cells[prose[0]][row] for row in typical[cluster]))
                if prose
                else None,
                words,
                described[at] or None,
                None if head.weights is None else sums[cluster].weight,
            )
        )
    return profiles


def _texts(table: Table, rows: Indices, prose: list[str]) -> dict[str, dict[int, str]]:
    """By column and input row."""
    names = [*prose, table.key] if table.key else prose
    return {name: dict(zip(rows.tolist(), _cells(table, name), strict=True)) for name in names}


def _cells(table: Table, name: str) -> list[str]:
    cells = table.side[name] if name in table.side else table.values[:, 0]
    return [cell.strip() if isinstance(cell, str) else f"{cell:.0f}" for cell in cells.tolist()]


def _keywords(
    columns: ColumnSummaries, shown: tuple[Indices, Indices], prose: list[str]
) -> dict[str, list[list[str]]]:
    from .keywords import keywords_of

    (rows, labels), sizes = shown, columns.fit.sizes
    counts = np.bincount(labels, minlength=len(sizes))
    kept = thinned(labels, np.maximum(counts * KEYWORD_ROWS / len(rows), _FEWEST_EACH), counts)
    table = columns.fit.prepared.source.take(rows[kept])
    return {name: keywords_of(_cells(table, name), labels[kept], sizes) for name in prose}
