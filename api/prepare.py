"""The edge of the library: check the user's data once, and turn it into points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.arrays import Floats, Mask, Matrix
from ..geometry.errors import DataError, choice
from ..geometry.points import Points
from ..geometry.scaling import HeldValues, fit_space
from ..geometry.space import Space, complete_rows
from ..geometry.threads import row_blocks
from ..tabular.options import ReadOptions
from ..tabular.read import as_table
from ..tabular.table import Table

_MISSING = dict.fromkeys(("skip", "mean", "error"))
_OVERWRITE_FROM = 1 << 27  # bytes


@dataclass(frozen=True)
class Prepared:
    """The table and its points. A large disposable table's values may have been overwritten.

    `usable` rows get a label. Of those, the `fitted` ones are the points, and the rest, of
    weight 0, are `idle_rows`.
    """

    table: Table
    points: Points
    space: Space
    fitted: Mask
    usable: Mask
    idle_rows: Matrix


def prepare(
    X: Any,
    weights: Any = None,
    scale: str = "none",
    metric: str = "euclidean",
    missing: str = "skip",
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> Prepared:
    """Points from an array, a DataFrame or a Table. `weights` are numbers or a column's name."""
    options = read_options(weights, missing, columns, exclude)
    table, fill = as_table(X, options), missing == "mean"
    masses, weighed = _checked_weights(
        table.weights if options.weights or weights is None else weights, table
    )
    if missing == "error" and not (complete := complete_rows(table.values) & weighed).all():
        raise DataError(
            f"Row {complete.argmin() + 1} has a blank. Use --missing skip or --missing mean."
        )
    overwrite = table.disposable and table.values.nbytes >= _OVERWRITE_FROM
    if table.ordinary and (scale, metric, fill) == ("none", "euclidean", False) and masses.all():
        space, rows, usable = Space(), table.values, weighed  # spares two passes over the values
    else:
        space = fit_space(HeldValues(table.values, masses), scale, metric, fill)
        rows, usable = space.project(table.values, overwrite)
    usable &= weighed
    fitted = usable & (masses > 0)
    if not fitted.any():
        raise DataError(_why_no_rows(usable, space))
    idle_rows = rows[usable & ~fitted]
    if not fitted.all():
        rows, masses = _keep(rows, fitted, overwrite and rows.flags.writeable), masses[fitted]
    return Prepared(table, Points(rows, masses, space.spherical), space, fitted, usable, idle_rows)


def read_options(
    weights: Any, missing: str, columns: Sequence[str], exclude: Sequence[str]
) -> ReadOptions:
    """The keywords that bear on reading a table. Only a name for `weights` does."""
    choice(_MISSING, missing, "--missing")
    column = weights if isinstance(weights, str) else None
    return ReadOptions(_names(columns), _names(exclude), weights=column, missing=missing)


def _names(given: Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(() if given is None else given)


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
