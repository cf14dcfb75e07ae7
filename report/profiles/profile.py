"""What each cluster is like. Means and shares are those of all rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...kinds.kind import TEXT
from ...tabular.table import Table
from ..fit import Fit
from ..notes import NAME_LENGTH
from ..text import printable
from ..wording import percent
from .columns import ColumnSummaries, Summary
from .names import compass_names, topic_name
from .rules import Conditions, RuleFinder
from .traits import Trait, traits_of

if TYPE_CHECKING:
    from .texts import ClusterTexts

KEYWORD_ROWS = 30_000  # more would steady the rarest keywords, in proportionally more time


@dataclass(frozen=True)
class Rule:
    """`where` is SQL. Of the rows that it selects, `precision` is the share that is in the cluster,
    and of the cluster's rows, `recall` is the share that it selects."""

    where: str
    precision: float
    recall: float
    words: str

    def verdict(self, name: str) -> str:
        """How well it fits, after its words unless they are the cluster's `name`."""
        fit = f"precision {percent(self.precision)}, recall {percent(self.recall)}"
        return fit if name == self.words else f"rule: {self.words} ({fit})"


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
    rule: Rule | None = None
    totals: dict[str, float] | None = None
    reach_km: float | None = None


def profiles_of(
    columns: ColumnSummaries,
    finder: RuleFinder,
    naming: Conditions,
    prose: Mapping[str, "ClusterTexts"],
) -> list[Profile]:
    """One for each chosen cluster that has rows.

    `naming` has the conditions of their names, and `prose` the texts of `prose_columns`.
    """
    fit, head = columns.fit, columns.fit.prepared.source.head
    sums = {c: found for c in columns.chosen.tolist() if (found := columns.sums(c))}
    typical = {cluster: own.nearest[1] for cluster, own in sums.items()}
    first = next(iter(prose), "")
    ids, examples = _typical(fit, list(typical.values()), list(typical), prose.get(first))
    keywords = {name: texts.keywords(sums) for name, texts in prose.items()}
    is_places = fit.model.space.metric == "haversine"
    compass, rows = compass_names(fit) if is_places and fit.k else {}, int(fit.sizes.sum())
    everyone = rows + fit.noise_rows
    totalled, profiles = [columns.names[column] for column in columns.totalled], []
    for cluster, own in sums.items():
        summary, size = columns.of(cluster), int(fit.sizes[cluster])
        words = keywords[first][cluster] if prose else None
        name = compass.get(cluster) or finder.words(naming[cluster]) or topic_name(words)
        if not name:
            like = printable(ids.get(cluster) or f"row {typical[cluster] + 1}", NAME_LENGTH)
            name = "all rows" if size == everyone else f"like {like}"
        described = _described(columns, summary) | {n: keywords[n][cluster] for n in prose}
        profiles.append(
            Profile(
                cluster,
                name,
                size,
                size / rows,
                math.sqrt(own.cost / own.weight),
                typical[cluster],
                traits_of(columns, summary),
                ids.get(cluster),
                examples.get(cluster),
                words,
                {name: described[name] for name in head.described} or None,
                None if head.weights is None else own.weight,
                group=None if fit.groups is None else int(fit.groups[cluster]),
                rule=_rule(columns, finder, cluster),
                totals=dict(zip(totalled, columns.measured.totals[cluster].tolist(), strict=True))
                or None,
                reach_km=float(fit.model.space.distances(np.array(own.farthest)))
                if is_places
                else None,
            )
        )
    return profiles


def _rule(columns: ColumnSummaries, finder: RuleFinder, cluster: int) -> Rule | None:
    conditions = columns.rules[cluster]
    selected, hits = columns.measured.selections[:, cluster].tolist()
    if not hits:
        return None
    recall = hits / int(columns.fit.sizes[cluster])
    return Rule(finder.where(conditions), hits / selected, recall, finder.words(conditions))


def _described(columns: ColumnSummaries, summary: Summary) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for column, name in enumerate(columns.names[columns.used :], columns.used):
        mean = float(summary.means[column])
        words = columns.kind(column).spell(mean, columns.overall.deviations[column])
        found[name] = summary.shares.get(column, mean if words is None else words or "-")
    return found


def _typical(
    fit: Fit, rows: Sequence[int], clusters: Sequence[int], texts: "ClusterTexts | None"
) -> tuple[dict[int, str], dict[int, tuple[str, ...]]]:
    """By cluster, the name of its typical row, and its examples."""
    source, order = fit.prepared.source, np.argsort(rows)
    if not (source.head.key or texts):
        return {}, {}
    table, clusters = source.take(np.array(rows, np.intp)[order]), [clusters[at] for at in order]
    cells = table.side[table.key].tolist() if table.key else []
    names = [cell.strip() if isinstance(cell, str) else f"{cell:.0f}" for cell in cells]
    examples = texts.examples(table, clusters) if texts else []
    return dict(zip(clusters, names, strict=False)), dict(zip(clusters, examples, strict=False))


def prose_columns(head: Table) -> list[str]:
    """Several columns that are clustered go by the name of the first."""
    return [name for name in (*head.columns[:1], *head.described) if head.kinds.get(name) == TEXT]
