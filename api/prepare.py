"""The edge of the library: check the user's data once, and turn it into points."""

from typing import Any

import numpy as np

from ..features.preparation import Preparation
from ..features.scaling import HeldValues, fit_space
from ..features.space import Space, complete_rows
from ..geometry.points import Points
from ..kmeans.dataset import Sample
from ..partitioned.dataset import Prepared
from ..partitioned.held import HeldTable
from ..partitioned.table import is_partitioned
from ..runtime.arrays import Floats, Mask, Matrix
from ..runtime.errors import DataError
from ..runtime.threads import row_blocks
from ..tabular.read import as_table
from ..tabular.table import Table

_OVERWRITE_FROM = 1 << 27  # bytes


def prepare(X: Any, how: Preparation) -> Prepared:
    """The points of any input, left where they lie."""
    if not is_partitioned(X):
        return prepare_held(X, how)
    from ..partitioned.points import prepare_shards

    return prepare_shards(X, how)


def prepare_held(X: Any, how: Preparation) -> HeldTable:
    """Points in memory, from an array, a DataFrame or a Table."""
    table, fill = as_table(X, how.reading), how.missing == "mean"
    given = how.given_weights
    masses, weighed = _checked_weights(table.weights if given is None else given, table)
    if how.missing == "error" and not (complete := complete_rows(table.values) & weighed).all():
        raise DataError(
            f"Row {complete.argmin() + 1} has a blank. Use --missing skip or --missing mean."
        )
    overwrite = table.disposable and table.values.nbytes >= _OVERWRITE_FROM
    is_plain = (how.scale, how.metric, fill) == ("none", "euclidean", False)
    if table.ordinary and is_plain and masses.all():
        space, rows, usable = Space(), table.values, weighed  # spares two passes over the values
    else:
        space = fit_space(HeldValues(table.values, masses), how.scale, how.metric, fill)
        rows, usable = space.project(table.values, overwrite)
    usable &= weighed
    fitted = usable & (masses > 0)
    if not fitted.any():
        raise DataError(_why_no_rows(usable, space))
    idle, numbers = np.flatnonzero(usable & ~fitted), None
    idle_rows = rows[idle]
    if not fitted.all():
        rows, masses = _keep(rows, fitted, overwrite and rows.flags.writeable), masses[fitted]
        numbers = np.flatnonzero(fitted)
    held = Sample(Points(rows, masses, space.spherical), numbers)
    return HeldTable(held, table, space, idle, idle_rows)


def _checked_weights(given: Any, table: Table) -> tuple[Floats, Mask]:
    """The weights with 0 for a blank, and which rows have one."""
    count = len(table.values)
    if given is None:
        return np.ones(count), np.ones(count, bool)
    try:
        weights = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"--weights must be numbers: {error}.") from error
    if weights.shape not in ((count,), (count, 1)):
        raise DataError(
            f"--weights needs one number for each of {count} rows, not shape {weights.shape}."
        )
    weights = weights.ravel()
    if (wrong := (weights < 0) | np.isinf(weights)).any():
        raise DataError(
            f"Row {wrong.argmax() + 1} has weight {weights[wrong][0]:g}. "
            "--weights must be finite and not negative."
        )
    weighed = ~np.isnan(weights)
    weights[~weighed] = 0
    if not weights.any():
        raise DataError("All weights are zero. --weights needs at least one positive number.")
    if not 1e-100 < weights.max() < 1e100:
        raise DataError(
            f"The largest weight is {weights.max():.3g}: rescale --weights nearer to 1."
        )
    return weights, weighed


def _why_no_rows(usable: Mask, space: Space) -> str:
    if usable.any():
        return "Every row without a blank has weight zero. Check --weights, or use --missing mean."
    if space.fill is not None and np.isnan(space.fill).any():
        return f"Column {np.isnan(space.fill).argmax() + 1} has no values. Use --exclude."
    if space.spherical:
        return f"Every row has a blank, or no direction under --metric {space.metric}."
    return "Every row has a blank. Use --missing mean, or --exclude the columns with blanks."


def _keep(rows: Matrix, kept: Mask, in_place: bool) -> Matrix:
    if not in_place:
        return rows[kept]
    end = 0
    for at in row_blocks(*rows.shape):
        block = rows[at][kept[at]]
        rows[end : end + len(block)] = block
        end += len(block)
    return rows[:end]
