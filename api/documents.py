"""A column of text as points. Many documents are fitted on a sample, and all then get a label."""

import numpy as np

from ..features.preparation import Preparation
from ..features.space import Space, TextEncoder
from ..geometry.groups import any_rows
from ..partitioned.held import HeldTable
from ..partitioned.shard import Projected
from ..partitioned.table import PartitionedTable
from ..runtime.errors import DataError, UsageError
from ..runtime.progress import announce

_SAMPLE_ROWS = 100_000  # more would find rarer topics, in proportionally more time and memory


def prepare_documents(
    source: PartitionedTable, how: Preparation, k: int | None, all_rows: bool
) -> HeldTable:
    # In memory, every text is embedded in any case, so all may as well have a say.
    is_whole = not source.budget and (all_rows or how.embed or source.rows <= _SAMPLE_ROWS)
    if all_rows and not is_whole:
        raise UsageError("Size limits with --text need the rows in memory. Leave one of them out.")
    drawn = None if is_whole else any_rows(source.rows, _SAMPLE_ROWS)
    table = source.head if drawn is None else source.take(drawn)
    documents, weights = table.values[:, 0].tolist(), table.masses()
    text: TextEncoder
    if how.embed:
        from ..features.text.meaning import Meaning

        text, rows, usable = Meaning.fit(documents, weights, how.embed_model, k)
    else:
        from ..features.text.words import Words

        announce("Counting words")
        text, rows, usable = Words.fit(documents, weights, table.columns[0], k)
    if table.weights is not None:
        usable &= ~np.isnan(table.weights)
    if not (fitted := usable & (weights > 0)).any():
        raise DataError(f"Column {table.columns[0]!r} has no text in any row of any weight.")
    space = Space(metric="cosine", text=text)
    return HeldTable.of(source, how, space, Projected(rows, weights, usable, fitted), drawn)
