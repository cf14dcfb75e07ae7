"""All that is needed to label new rows as a fit labelled its own."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..geometry.distances import own_distances
from ..geometry.nearest.search import Nearest, nearest_centers
from ..runtime.arrays import Floats, Indices, Matrix
from ..tabular.columns.coding import date_of
from ..tabular.table import CATEGORY, DATE, TEXT, Cells
from .baseline import Baseline
from .confidence import by_anchors, by_centers
from .encoders.category import Category
from .space import Space


class Assigned(NamedTuple):
    """Some rows' labels, and their squared distances to their centers. A skipped row has NaN."""

    labels: Indices
    distances: Floats
    confidence: Floats | None = None

    def columns(self, space: Space, extras: Collection[str]) -> dict[str, Any]:
        """What `--out` adds: the labels, and any of "distance" and "confidence"."""
        added: dict[str, Any] = {"cluster": self.labels}
        if "distance" in extras:
            added["distance"] = space.distances(self.distances)
        return added | ({"confidence": self.confidence} if "confidence" in extras else {})


@dataclass(frozen=True)
class Model:
    """`centers` and `anchors` lie in `space`. `named` is false where `columns` are x1, x2, ...

    A row takes the label of its nearest anchor where there are anchors (spectral clustering), and
    otherwise of the center with the least squared distance plus price.
    """

    columns: tuple[str, ...]
    named: bool
    space: Space
    centers: Floats
    anchors: Any = None
    anchor_labels: Indices | None = None
    prices: Floats | None = None
    radius: float | None = None  # squared; a row that is farther from its center gets -1
    input_width: int = 0  # of the fitted table, counting the columns that were left out
    dates: tuple[str, ...] = ()
    na: tuple[str, ...] = ()
    first_index: int | None = None
    baseline: Baseline | None = field(default=None, compare=False)

    @property
    def kinds(self) -> Mapping[str, str]:
        """Of the columns that are no numbers."""
        if self.space.text:
            return {self.columns[0]: TEXT}
        words = (self.columns[category.inputs[0]] for category in self._categories)
        return dict.fromkeys(self.dates, DATE) | dict.fromkeys(words, CATEGORY)

    @property
    def center_columns(self) -> Sequence[str]:
        return self.space.text.names if self.space.text else self.columns

    def spelled(self, values: Floats, spellings: Mapping[str, Mapping[float, str]] = {}) -> Any:
        """Rows as a table holds them, but with categories and dates as text."""
        if self.space.text or not self.kinds:
            return values
        cells = values.astype(object)
        for category in self._categories:
            column = category.inputs[0]
            known = dict(zip(category.codes.tolist(), category.names, strict=True))
            known = {**spellings.get(self.columns[column], {}), **known}
            cells[:, column] = [known.get(code, "") for code in values[:, column].tolist()]
        for column in map(self.columns.index, self.dates):
            cells[:, column] = list(map(date_of, values[:, column].tolist()))
        return cells

    def assign(self, values: Cells, repeats: float = 1, confidence: bool = False) -> Assigned:
        """`repeats` is the number of such blocks that the whole job has."""
        rows, usable = self.space.project(self._like_anchors(values))
        labels = np.full(len(usable), -1, np.int32)
        squares, sure = np.full(len(usable), np.nan), np.full(len(usable) * confidence, np.nan)
        if usable.any():
            rows = rows if usable.all() else rows[usable]
            found = self.label(rows, repeats)
            labels[usable], squares[usable] = found.labels, self.space.restore_cost(found.distances)
            if confidence:
                sure[usable] = self.confidence(rows, found.labels)
        return Assigned(labels, squares, sure if confidence else None)

    def label(self, rows: Matrix, repeats: float = 1) -> Nearest:
        """For usable rows that already lie in the model's space."""
        if self.anchor_labels is not None:
            labels = self.anchor_labels[self._find_anchors(rows)]
            return Nearest(labels, own_distances(rows, self.centers, labels))
        if self.prices is not None:
            from ..kmeans.sizes.prices import priced_centers

            return priced_centers(rows, self.centers, self.prices, repeats)
        found = nearest_centers(rows, self.centers, repeats)
        if self.radius is not None:
            found.labels[found.distances > self.radius] = -1
        return found

    def confidence(self, rows: Matrix, labels: Indices) -> Floats:
        """From 0, on a border, to 1. NaN for the label -1."""
        if self.anchor_labels is None:
            sure = by_centers(rows, self.centers, labels, self.prices)
        else:
            sure = by_anchors(rows, self._anchor_index, self.anchor_labels, labels)
        return np.where(labels < 0, np.nan, sure)

    def renumbered(self, order: Indices) -> "Model":
        """Cluster `order[j]` becomes cluster j."""
        return replace(
            self,
            centers=self.centers[order],
            prices=None if self.prices is None else self.prices[order],
            anchor_labels=None
            if self.anchor_labels is None
            else renumbered(self.anchor_labels, order),
        )

    def _like_anchors(self, values: Any) -> Any:
        """Dense or sparse, as the search among the anchors needs them."""
        is_sparse = hasattr(values, "nnz")
        if self.anchors is None or is_sparse != isinstance(self.anchors, np.ndarray):
            return values
        from scipy.sparse import csr_array

        return values.toarray() if is_sparse else csr_array(values, dtype=np.float64)

    def __getstate__(self) -> dict[str, Any]:
        """Without the index of the anchors, which cannot be pickled."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @property
    def _categories(self) -> list[Category]:
        return [encoder for encoder in self.space.encoders if isinstance(encoder, Category)]

    @cached_property
    def _find_anchors(self) -> Callable[[Matrix], Indices]:
        """A search for each row's nearest anchor. Its index is built once for all blocks."""
        from ..neighbours.anchors import anchor_finder

        return anchor_finder(self.anchors)

    @cached_property
    def _anchor_index(self) -> Any:
        from ..neighbours.search import index_of

        return index_of(self.anchors, min(16, len(self.anchors)))


def renumbered(labels: Indices, order: Indices) -> Indices:
    """Label `order[j]` becomes j, and -1 stays."""
    numbers: Indices = np.append(np.argsort(order), -1).astype(np.int32)[labels]
    return numbers
