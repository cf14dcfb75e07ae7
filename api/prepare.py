"""The edge of the library: check the user's data once, and turn it into points."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..features.fitting import fit_space
from ..features.outliers import Fence, fit_fence
from ..features.preparation import Preparation
from ..features.scaling import HeldValues
from ..features.space import Space
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..partitioned.dataset import Prepared
from ..partitioned.held import HeldTable
from ..partitioned.shard import Projected
from ..partitioned.table import PartitionedTable, is_partitioned
from ..runtime.errors import DataError
from ..tabular.read import as_table
from ..tabular.table import Table
from ..tabular.weights import as_weights, check_heaviest


def prepare(X: Any, how: Preparation, k: int | None = None, all_rows: bool = False) -> Prepared:
    """The points of any input, left where they lie.

    Documents are laid out for about `k` topics, and many are sampled unless `all_rows` forbids it.
    """
    source = _partitioned(X, how) if is_partitioned(X) else _held(X, how)
    how = how.settled(source.head.named)
    if source.head.is_text:
        from .documents import prepare_documents

        return prepare_documents(source, how, k, all_rows)
    return _prepare_shards(source, how) if source.budget else _prepare_held(source, how)


def prepare_held(X: Any, how: Preparation, k: int | None = None) -> HeldTable:
    """Points in memory, from an array, a DataFrame or a Table."""
    data = prepare(as_table(X, how.reading), how, k)
    assert isinstance(data, HeldTable)
    return data


def _partitioned(X: Any, how: Preparation) -> PartitionedTable:
    if isinstance(X, PartitionedTable):  # it was opened with its options
        return X
    from ..partitioned.backends.collection import partition

    return partition(X, how.reading, how.given_weights)


def _held(X: Any, how: Preparation) -> PartitionedTable:
    table = as_table(X, how.reading)
    if how.given_weights is not None:
        table = replace(table, weights=as_weights(how.given_weights, table.rows))
    if table.weights is not None:
        check_heaviest(table.masses().max())
        if how.missing == "error" and (blank := np.isnan(table.weights)).any():
            raise DataError(f"Row {blank.argmax() + 1} has a blank weight. Use --missing skip.")
    return PartitionedTable.held(table)


def _prepare_held(source: PartitionedTable, how: Preparation) -> HeldTable:
    table, draw = source.head, cache(source.sample)
    space = fit_space(table, HeldValues(table.values, table.masses()), draw, how)
    rows = Projected.of(table, space)
    if not rows.fitted.any():
        raise DataError(_why_no_rows(table, space, bool(rows.usable.any())))
    if how.outliers == "auto" and not table.is_sparse:
        space = replace(space, fence=_fence(draw(), space, rows.far_points, rows.weights.mean()))
    return HeldTable.of(source, how, space, rows.fenced(space.fence))


def _prepare_shards(source: PartitionedTable, how: Preparation) -> Prepared:
    from ..partitioned.points import far_points, survey
    from ..partitioned.values import ShardedValues

    assert source.budget
    values, draw = ShardedValues(source.shards, len(source.head.columns)), cache(source.sample)
    if how.weights is not None or source.head.weights is not None:
        check_heaviest(values.heaviest())
    plain = fit_space(replace(source.head, ordinary=False), values, draw, how)
    space = plain
    if how.outliers == "auto":
        unit = source.take(any_rows(source.rows, 1000)).masses().mean() or 1
        space = replace(
            plain, fence=_fence(draw(), plain, partial(far_points, source, plain), unit)
        )
    if (points := survey(source, how, space, source.budget)) is None:
        raise DataError(_why_no_rows(source.head, space, how.weights is not None))
    return points


def _fence(
    sample: Table, space: Space, find: Callable[[Fence], Points], weight: float
) -> Fence | None:
    """`weight` is that of an average row."""

    def far_points(fence: Fence) -> Points:
        far = find(fence)
        return replace(far, weights=far.weights / weight)

    rows, usable = space.project(sample.values)
    return fit_fence(rows[usable], far_points)


def _why_no_rows(table: Table, space: Space, some_usable: bool) -> str:
    numbers = space.numbers
    if some_usable:
        return "Every row without a blank has weight zero. Check --weights, or use --missing mean."
    if numbers and numbers.fill is not None and np.isnan(numbers.fill).any():
        column = numbers.inputs[np.isnan(numbers.fill).argmax()]
        return f"Column {column + 1}, {table.columns[column]!r}, has no values. Use --exclude."
    if space.metric == "haversine":
        return "Every row lacks its latitude or its longitude."
    if space.spherical:
        return f"Every row has a blank, or no direction under --metric {space.metric}."
    return "Every row has a blank. Use --missing mean, or --exclude the columns with blanks."
