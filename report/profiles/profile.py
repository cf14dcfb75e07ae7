"""What each cluster is like. Means and shares are those of all rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...kinds.kind import TEXT
from ...tabular.table import Table
from ..fit import Fit
from .columns import ColumnSummaries
from .traits import Trait, names_of, traits_of

if TYPE_CHECKING:
    from .texts import ClusterTexts

KEYWORD_ROWS = 30_000  # more would steady the rarest keywords, in proportionally more time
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
    spread: float | None
    typical_row: int
    traits: tuple[Trait, ...]
    typical_id: str | None = None
    typical_texts: tuple[str, ...] | None = None
    keywords: list[str] | None = None
    described: dict[str, Any] | None = None
    weight: float | None = None
    stability: float | None = None
    group: int | None = None
    best_connected: list[str] | None = None


def profiles_of(columns: ColumnSummaries, prose: Mapping[str, "ClusterTexts"]) -> list[Profile]:
    """One for each chosen cluster that has rows. `prose` has the texts of `prose_columns`."""
    fit, head = columns.fit, columns.fit.prepared.source.head
    sums = {c: found for c in columns.chosen.tolist() if (found := columns.sums(c))}
    typical = {cluster: own.nearest[0][1] for cluster, own in sums.items()}
    first = next(iter(prose), "")
    ids, examples = _typical(fit, list(typical.values()), list(typical), prose.get(first))
    keywords = {name: texts.keywords() for name, texts in prose.items()}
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
        words, size = keywords[first][cluster] if prose else None, int(fit.sizes[cluster])
        profiles.append(
            Profile(
                cluster,
                name_of(columns, name, words),
                size,
                size / int(fit.sizes.sum()),
                math.sqrt(sums[cluster].cost / sums[cluster].weight),
                typical[cluster],
                traits[at],
                ids.get(cluster),
                examples.get(cluster),
                words,
                described[at] or None,
                None if head.weights is None else sums[cluster].weight,
                group=None if fit.groups is None else int(fit.groups[cluster]),
            )
        )
    return profiles


def name_of(columns: ColumnSummaries, by_traits: str, keywords: list[str] | None) -> str:
    """A topic is named for its keywords."""
    if keywords is None or 0 < columns.used <= _EMBEDDING_WIDTH:
        return by_traits
    return ", ".join(keywords[:3]) or (by_traits if columns.used else "no words of its own")


def _typical(
    fit: Fit, rows: Sequence[int], clusters: Sequence[int], texts: "ClusterTexts | None"
) -> tuple[dict[int, str], dict[int, tuple[str, ...]]]:
    """By cluster, the name of its typical row, and its examples."""
    source, order = fit.prepared.source, np.argsort(rows)
    if not (source.head.key or texts):
        return {}, {}
    table, clusters = source.take(np.array(rows)[order]), [clusters[at] for at in order]
    cells = table.side[table.key].tolist() if table.key else []
    names = [cell.strip() if isinstance(cell, str) else f"{cell:.0f}" for cell in cells]
    examples = texts.examples(table, clusters) if texts else []
    return dict(zip(clusters, names, strict=False)), dict(zip(clusters, examples, strict=False))


def prose_columns(head: Table) -> list[str]:
    """Several columns that are clustered go by the name of the first."""
    return [name for name in (*head.columns[:1], *head.described) if head.kinds.get(name) == TEXT]
