"""A table turned over, so that its columns are clustered."""

import numpy as np

from ..kinds.kind import TEXT
from ..runtime.errors import DataError, UsageError
from ..runtime.notes import option
from .columns.roles import Columned
from .readers.reader import Heading
from .table import Table

KEY = "column"


def transposed(table: Table, like: Columned | None) -> Table:
    """The columns' names now name the rows, and any names of the rows the columns."""
    if words := [name for name in table.columns if not table.kind(name).is_amount]:
        raise UsageError(
            f"{option('transpose', True)} needs numbers, but {words[0]!r} holds none. Leave it out."
        )
    keys = None if table.key is None else table.side[table.key].tolist()
    header = keys and [str(key).removesuffix(".0") for key in keys]
    names, values = Heading.of(header, table.rows).names, table.values.T
    if like and like.named and keys and set(like.columns) <= set(names):
        places = {name: place for place, name in enumerate(names)}
        names, values = like.columns, values[:, [places[name] for name in like.columns]]
    elif like and (len(names) != len(like.columns) or (like.named and keys)):
        raise DataError(f"The rows are not the {len(like.columns):,} that the model was fitted on.")
    return Table(
        values.tocsr() if hasattr(values, "tocsr") else np.ascontiguousarray(values),
        names,
        named=bool(keys),
        ignored=table.ignored,
        notes=(*table.notes, "Transposed: each column of the input is a row."),
        kinds={KEY: TEXT},
        side={KEY: np.array(table.columns, object)},
        key=KEY,
        na=table.na,
    )
