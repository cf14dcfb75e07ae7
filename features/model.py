"""All that is needed to label new rows as a fit labelled its own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..geometry.distances import own_distances
from ..geometry.nearest.search import Nearest
from ..kinds.category import Category
from ..kinds.kind import NUMBER, Kind, Text
from ..labelling.centers import Rule
from ..labelling.cluster_map import ClusterMap
from ..labelling.numbering import NOISE
from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..tabular.per.plan import Rollup
from ..tabular.table import Cells, Table
from .baseline import Baseline
from .space import Space

# The options that a model keeps for a refit, with their types in its file.
KEPT_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(("columns", "exclude", "describe", "text", "stop_words"), list),
    **dict.fromkeys(("per", "scale", "metric", "missing"), str),
    **dict.fromkeys(("embed", "raw", "transpose"), bool),
    **dict.fromkeys(("k", "outliers", "balance", "min_size", "max_size"), str | float),
    "categories": str | list,
    "column_weights": dict,
    "weights": str | bool,
}
# These made the model's columns and their scales, so a refit can only repeat them.
FIXED = ("exclude", "per", "categories", "column_weights", "scale", "metric")
FIXED_TOO = ("missing", "text", "embed", "raw")  # and they are needed again


class Assigned(NamedTuple):
    """Some rows' labels, and their squared distances to their centers. A skipped row has NaN."""

    labels: Indices
    distances: Floats
    confidence: Floats | None = None

    def columns(self, model: "Model", extras: Collection[str]) -> dict[str, Any]:
        """What `--out` adds: the labels, their groups, and any of "distance" and "confidence"."""
        added = model.map.columns(self.labels)
        if "distance" in extras:
            added["distance"] = model.space.distances(self.distances)
            added["distance"][(self.labels < 0) & np.isinf(self.distances)] = np.nan  # noise
        return added | ({"confidence": self.confidence} if "confidence" in extras else {})


@dataclass(frozen=True)
class Model:
    """`centers`, (k, width), lie in `space`. `named` is false where `columns` are x1, x2, ..."""

    columns: tuple[str, ...]
    named: bool
    space: Space
    centers: Floats
    rule: Rule
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # of those that are no plain numbers
    input_width: int = 0  # of the fitted table, counting the columns that were left out
    na: tuple[str, ...] = ()
    first_index: int | None = None
    rollup: Rollup | None = None  # if the rows come from a log
    headers: Mapping[str, str] = field(default_factory=dict)  # of names that had other spacing
    map: ClusterMap = field(default_factory=ClusterMap)  # which follows the rule
    options: Mapping[str, Any] | None = None  # of the fit, for a refit
    baseline: Baseline | None = field(default=None, compare=False)

    @property
    def center_columns(self) -> Sequence[str]:
        return self.space.text.names if self.space.text else self.columns

    def kind(self, name: str) -> Kind:
        return self.kinds.get(name, NUMBER)

    def named_as(self, table: Table) -> "Model":
        """Under the names of a table's columns, which may be stand-ins for its own."""
        if not table.named:
            return self
        names = dict(zip(self.columns, table.columns, strict=True))
        kinds = {names.get(name, name): kind for name, kind in self.kinds.items()}
        return replace(self, columns=table.columns, kinds=kinds)

    @property
    def has_words(self) -> bool:
        """Whether any column is shown as text: a category, a date, a duration or prose."""
        return any(
            isinstance(kind, Category | Text) or kind.spell(0) is not None
            for kind in self.kinds.values()
        )

    def spelled(self, values: Floats, spellings: Mapping[str, Mapping[float, str]] = {}) -> Any:
        """Rows as a table holds them, but with categories and dates as text."""
        if self.space.text or not self.has_words:
            return values
        cells = values.astype(object)
        for category in self.space.categories:
            column = category.inputs[0]
            known = dict(zip(category.codes.tolist(), category.names, strict=True))
            known = {**spellings.get(self.columns[column], {}), **known}
            cells[:, column] = [known.get(code, "") for code in values[:, column].tolist()]
        for column, kind in enumerate(map(self.kind, self.columns)):
            if kind.spell(0) is not None:
                cells[:, column] = list(map(kind.spell, values[:, column].tolist()))
        return cells

    def assign(self, values: Cells, repeats: float = 1, extras: Collection[str] = ()) -> Assigned:
        """Label a table's values. `repeats` is the number of such blocks that the whole job has."""
        return self.assign_rows(*self.space.project(self.rule.comparable(values)), repeats, extras)

    def assign_rows(
        self,
        rows: Matrix,
        usable: Mask,
        repeats: float,
        extras: Collection[str],
        known: Indices | None = None,
    ) -> Assigned:
        """The same for rows in the model's space. Centers that are `known`, not -1, are kept.

        Their distances are measured only if `extras` ask for them, and are otherwise 0.
        """
        labels = np.full(len(usable), -1, np.int32) if known is None else known
        squares, unknown = np.where(usable, 0, np.nan), usable & (labels == -1)
        if "distance" in extras and (labels >= 0).any():
            squares += own_distances(rows, self.centers, np.maximum(labels, 0))
        is_noise = labels == NOISE
        labels[is_noise], squares[is_noise] = -1, np.inf
        if unknown.any():
            labels[unknown], squares[unknown] = self.label(_chosen(rows, unknown), repeats)
        confidence = None
        if "confidence" in extras:
            confidence, labelled = np.full(len(usable), np.nan), labels >= 0
            if labelled.any():
                own = _chosen(rows, labelled), self.centers, labels[labelled]
                numbers = self.map.cluster_of(np.arange(len(self.centers)))
                confidence[labelled] = self.rule.confidence(*own, numbers)
        return Assigned(self.map.cluster_of(labels), self.space.restore_cost(squares), confidence)

    def label(self, rows: Matrix, repeats: float = 1) -> Nearest:
        """The centers of usable rows that already lie in the model's space, before mergers."""
        return self.rule.label(rows, self.centers, repeats)

    def renumbered(self, order: Indices) -> "Model":
        """Cluster `order[j]` becomes cluster j."""
        rule, cluster_map = self.rule.renumbered(order), self.map.renumbered(order)
        return replace(self, centers=self.centers[order], rule=rule, map=cluster_map)


def _chosen(rows: Matrix, mask: Mask) -> Matrix:
    return rows if mask.all() else rows[mask]
