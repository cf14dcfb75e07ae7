"""Columns of text as points. Many documents are fitted on a sample, and all then get a label."""

from dataclasses import replace

import numpy as np

from ..features.preparation import Preparation
from ..features.space import Space, TextEncoder
from ..features.text.cleaning import Cleaning, TakenOff
from ..geometry.groups import any_rows
from ..partitioned.prepared import Prepared
from ..partitioned.shard import Projected
from ..partitioned.table import PartitionedTable
from ..report.cleaning import taken_off_notes
from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..runtime.errors import DataError, UsageError
from ..runtime.notes import option
from ..runtime.progress import announce
from ..tabular.table import Table
from ..tabular.texts import Texts

_SAMPLE_ROWS = 100_000  # more would find rarer topics, in proportionally more time and memory
_CROWD = 0.05  # of the rows: a text that fills so many is a topic by itself, such as an auto-reply
_CROWD_COPIES = 20  # times those of the usual text, so that a short list of answers has no crowd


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
    cleaning, documents, taken_off = None, table.values[:, 0].tolist(), TakenOff()
    if not options.raw:
        announce("Cleaning the texts")
        cleaning, documents, taken_off = Cleaning.fit(documents)
    places, texts = Texts.of(documents)
    weights = table.masses() if table.weights is not None else _once_each(places)
    masses = np.bincount(places, weights).astype(np.float64)
    _check_some(masses > 0, table)
    text, vectors, usable = _encoded(list(texts), masses, options, k)
    counted = _check_some(usable & (masses > 0), table)
    points, off_topic = text.points(vectors), None
    if options.trim or options.finds_noise:
        from ..features.text.off_topic import OffTopic

        rows = np.bincount(places, table.masses())[counted].astype(np.float64)
        off_topic = OffTopic.fit(vectors[counted], masses[counted], rows, options.trim)
        counted &= ~off_topic.move_out(points, vectors)
    del vectors
    usable, fitted = usable[places], counted[places] & (weights > 0)
    if table.weights is not None:
        usable &= ~np.isnan(table.weights)
    if len(texts) < len(places):
        points = points[places]
    # Size limits count rows.
    projected = Projected(points, table.masses() if all_rows else weights, usable, fitted)
    space = Space(metric="cosine", text=text, cleaning=cleaning, off_topic=off_topic)
    data = Prepared.of(source, options, space, projected, drawn)
    return replace(data, notes=tuple(taken_off_notes(taken_off, len(documents))))


def _check_some(counted: Mask, table: Table) -> Mask:
    if not counted.any():
        raise DataError(f"Column {table.columns[0]!r} has no text in any row of any weight.")
    return counted


def _once_each(places: Indices) -> Floats:
    """The rows' weights, such that the copies of a text share a weight of 1."""
    copies = np.bincount(places)
    is_crowd = copies >= max(_CROWD * len(places), _CROWD_COPIES * np.median(copies))
    masses = np.where(is_crowd, max(2, _CROWD * len(copies)), 1)
    weights: Floats = (masses / copies)[places]
    return weights


def _encoded(
    texts: list[str], masses: Floats, options: Preparation, k: int | None
) -> tuple[TextEncoder, Matrix, Mask]:
    if options.embed:
        from ..features.text.meaning import Meaning

        meaning, vectors, usable = Meaning.fit(
            texts, masses, k, options.embed_model, options.embed_cache
        )
        if options.within is not None:  # smoothing would bring different texts within it
            meaning = replace(meaning, smoothing=np.eye(*meaning.smoothing.shape, dtype=np.float32))
        return meaning, vectors, usable
    announce("Counting words")
    if options.within is not None:
        from ..features.text.wording import Wording

        return Wording.fit(texts, masses, options.stop_words)
    from ..features.text.words import Words

    return Words.fit(texts, masses, k, options.stop_words)
