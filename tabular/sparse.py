"""A sparse matrix as a table whose columns are x1, x2, ..."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.errors import DataError, NoRowsError, UsageError
from ..runtime.notes import option
from .columns.finder import Finder
from .columns.roles import Columned
from .options import ReadOptions
from .readers.sparse import first_index_of, read_sparse
from .sources.source import Source
from .table import Table
from .transposed import transposed
from .weights import WeightFile

OpenWeights = Callable[[str], WeightFile]


def read_sparse_table(
    source: Source, options: ReadOptions, like: Columned | None, open_weights: OpenWeights
) -> Table:
    """A libsvm file states neither its width nor its first index, so it takes those of `like`."""
    if source.format != "libsvm":
        return sparse_table(read_sparse(source), source.name, options, like, open_weights)
    first = first_index_of(source) if like is None or like.first_index is None else like.first_index
    width = like.input_width if like and not options.transpose else 0
    matrix = read_sparse(source, width, first)
    matrix = matrix[:, :width] if 0 < width < matrix.shape[1] else matrix
    table = sparse_table(matrix, source.name, options, like, open_weights)
    return replace(table, first_index=first)


def sparse_table(
    matrix: Any, name: str, options: ReadOptions, like: Columned | None, open_weights: OpenWeights
) -> Table:
    values = _checked(matrix, name)
    about_cells = {
        "truth": options.truth,
        "describe": options.describe,
        "text": options.text,
        "categories": not isinstance(options.categories, str),
        "na": options.na,
        "per": options.per,
    }
    if given := [name for name, used in about_cells.items() if used]:
        raise UsageError(f"{option(given[0])} does not go with a sparse matrix. Leave it out.")
    if options.missing == "error" and np.isnan(values.data).any():
        raise DataError(
            f"{name} has a blank (NaN). Fill it in, or leave out {option('missing', 'error')}."
        )
    if like and like.first_index is not None and not options.transpose:
        # A libsvm file ends at its last used column. Later ones are equally far from all centers.
        values = values[:, : like.input_width]
    width = values.shape[1]
    names = tuple(map("x{}".format, range(1, width + 1)))
    fitted = like if like and not options.transpose else None
    is_choice = fitted and not fitted.named and len(fitted.columns) < fitted.input_width == width
    asked = options.columns or (fitted.columns if fitted and is_choice else ())
    if asked or options.exclude:
        finder = Finder(names)
        unwanted = set(finder.many(options.exclude, "exclude"))
        kept = [c for c in finder.many(asked, "columns") or range(width) if c not in unwanted]
        if not kept:
            raise UsageError(f"{option('exclude')} leaves no column to cluster.")
        values, names = values[:, kept], tuple(names[column] for column in kept)
    table = Table(values, names, named=False, input_width=width)
    if options.transpose:
        return transposed(table, like)
    if like and len(like.columns) != len(names):
        raise DataError(f"Expected {len(like.columns):,} columns in {name}, not {len(names):,}.")
    if options.weights is None:
        return table
    if not Path(options.weights).exists():
        raise UsageError(f"With a sparse matrix, {option('weights')} must name a file.")
    file = open_weights(options.weights)
    table = replace(table, weights=file.take(table.rows))
    file.finish()
    return table


def _checked(matrix: Any, name: str) -> Any:
    from scipy.sparse import csr_array

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise DataError(f"{name} must have rows and columns of real numbers.")
    if not min(matrix.shape):
        raise NoRowsError(f"There is no data in {name}: its shape is {matrix.shape}.")
    values = csr_array(matrix, dtype=np.float64)
    if np.isinf(values.data).any():
        raise DataError(f"{name} has a value that is not a finite number. Correct it.")
    return values
