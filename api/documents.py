"""A column of text as points. Many documents are fitted on a sample, and all then get a label."""

import numpy as np

from ..features.preparation import Preparation
from ..features.space import Space, TextEncoder
from ..geometry.groups import any_rows
from ..partitioned.prepared import Prepared
from ..partitioned.shard import Projected
from ..partitioned.table import PartitionedTable
from ..runtime.errors import DataError, UsageError
from ..runtime.notes import option
from ..runtime.progress import announce

_SAMPLE_ROWS = 100_000  # more would find rarer topics, in proportionally more time and memory


def prepare_documents(
    source: PartitionedTable, options: Preparation, k: int | None, all_rows: bool
) -> Prepared:
    # In memory, every text is embedded in any case, so all may as well be fitted.
    is_whole = source.in_memory and (all_rows or options.embed or source.rows <= _SAMPLE_ROWS)
    if all_rows and not is_whole:
        raise UsageError(
            f"Size limits with {option('text')} need the rows in memory. Leave one of them out."
        )
    drawn = None if is_whole else any_rows(source.rows, _SAMPLE_ROWS)
    table = source.head if drawn is None else source.take(drawn)
    documents, weights = table.values[:, 0].tolist(), table.masses()
    text: TextEncoder
    if options.embed:
        from ..features.text.meaning import Meaning

        text, rows, usable = Meaning.fit(documents, weights, options.embed_model, k)
    else:
        from ..features.text.words import Words

        announce("Counting words")
        text, rows, usable = Words.fit(documents, weights, table.columns[0], k)
    if table.weights is not None:
        usable &= ~np.isnan(table.weights)
    fitted = usable & (weights > 0)
    if not fitted.any():
        raise DataError(f"Column {table.columns[0]!r} has no text in any row of any weight.")
    projected = Projected(rows, weights, usable, fitted)
    return Prepared.of(source, options, Space(metric="cosine", text=text), projected, drawn)
