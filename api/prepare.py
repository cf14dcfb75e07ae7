"""The edge of the library: check the user's data once, and turn it into points."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..features.fitting import fit_space, refit_space
from ..features.outliers import fit_outlier_filter
from ..features.preparation import Preparation
from ..features.space import Space
from ..geometry.distinct import distinct_rows
from ..geometry.groups import any_rows
from ..partitioned.points import far_points, survey
from ..partitioned.prepared import Prepared
from ..partitioned.shard import Projected
from ..partitioned.table import PartitionedTable, is_partitioned
from ..report.wording import listing
from ..runtime.errors import DataError
from ..runtime.notes import Note, option
from ..tabular.read import as_table
from ..tabular.table import Table
from ..tabular.weights import as_weights, check_heaviest

_WEIGHED_ROWS = 1000  # enough to tell the weight of an average row
_NAMED_ROWS = 5


def prepare(X: Any, options: Preparation, k: int | None = None, all_rows: bool = False) -> Prepared:
    """The points of any input, for about `k` clusters. Shards are left where they lie.

    Many documents are sampled, unless `all_rows` forbids it.
    """
    is_in_shards = is_partitioned(X) and options.reading.per is None
    source = _partitioned(X, options) if is_in_shards else _in_memory(X, options)
    options = options.resolved(source.head.named)
    if source.head.weights is not None or options.weights is not None:
        check_heaviest(source.heaviest())
    if source.head.is_text:
        from .documents import prepare_documents

        return prepare_documents(source, options, k, all_rows)
    sample = cache(source.sample)
    if options.like:
        space = refit_space(options.like, sample, options)
    else:
        space = fit_space(source, sample, options)
    rows = Projected.of(source.head, space) if source.in_memory else None
    if options.outliers == "auto" and not source.head.is_sparse:
        space = _with_outlier_filter(space, source.with_projection(rows), sample(), k)
    if rows and rows.fitted.any():
        return Prepared.of(source, options, space, rows.filtered(space.outliers))
    if not rows and (found := survey(source, space)):
        return Prepared(source, options, space, *found)
    some_usable = rows.usable.any() if rows else options.weights is not None
    raise DataError(_why_no_rows(source.head, space, bool(some_usable)))


def noting_outliers(data: Prepared, asked: Preparation) -> Prepared:
    """With a note of the rows that would be outliers if size limits did not keep them in."""
    source, head = data.source, data.source.head
    if asked.resolved(head.named).outliers != "auto" or head.is_sparse or head.is_text:
        return data
    if not (far := _with_outlier_filter(data.space, source, source.sample(), None).outliers):
        return data
    which = ""
    if rows := source.projection:
        numbers = np.flatnonzero(rows.fitted & far.excludes(rows.rows)) + 1
        which = ": " + listing([f"row {number:,}" for number in numbers], _NAMED_ROWS)
    note = Note(
        f"The size limits keep in the fit what lies far from all other rows{which}. That pulls the "
        "centers away, so mend or remove any mistake."
    )
    return replace(data, notes=(*data.notes, note))


def _partitioned(X: Any, options: Preparation) -> PartitionedTable:
    if isinstance(X, PartitionedTable):  # it was opened with its options
        return X
    from ..partitioned.backends.collection import partition

    return partition(X, options.reading, options.given_weights)


def _in_memory(X: Any, options: Preparation) -> PartitionedTable:
    table = as_table(X, options.reading)
    # A result reads its rows again later, when the caller may have reused the array.
    is_safe = isinstance(X, Table) or (isinstance(X, np.memmap) and X.mode == "r")
    table = table if is_safe else table.detached()
    if options.given_weights is not None:
        table = replace(table, weights=as_weights(options.given_weights, table.rows))
    if options.missing == "error" and table.weights is not None and np.isnan(table.weights).any():
        row = np.isnan(table.weights).argmax() + 1
        raise DataError(f"Row {row} has a blank weight. Use {option('missing', 'skip')}.")
    return PartitionedTable.of(table)


def _with_outlier_filter(
    space: Space, source: PartitionedTable, sample: Table, k: int | None
) -> Space:
    """Unless the other rows would be too few for k clusters."""
    rows, usable = space.project(sample.values)
    rows, weight = rows[usable], 1.0
    if sample.weights is not None:
        weight = source.take(any_rows(source.rows, _WEIGHED_ROWS)).masses().mean() or 1
    outliers = fit_outlier_filter(rows, partial(far_points, source, space, weight))
    if outliers and k:
        inliers = rows[~outliers.excludes(rows)]
        if len(distinct_rows(inliers)[0]) < k <= len(rows):
            return space
    return replace(space, outliers=outliers)


def _why_no_rows(table: Table, space: Space, some_usable: bool) -> str:
    numbers, fill, exclude = space.numbers, option("missing", "mean"), option("exclude")
    if some_usable:
        return f"Every row without a blank has weight zero. Check the weights, or use {fill}."
    if numbers and numbers.fill is not None and np.isnan(numbers.fill).any():
        column = numbers.inputs[np.isnan(numbers.fill).argmax()]
        return f"Column {column + 1}, {table.columns[column]!r}, has no values. Use {exclude}."
    if space.metric == "haversine":
        return "Every row lacks its latitude or its longitude."
    if space.spherical:
        return f"Every row has a blank, or no direction under {option('metric', space.metric)}."
    return f"Every row has a blank. Use {fill}, or name the columns with blanks in {exclude}."
