"""Files as shards, and the choice between reading them whole and streaming them."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...runtime.errors import DataError, NoRowsError, UsageError
from ...runtime.notes import option
from ...runtime.threads import row_blocks, thread_count, thread_limit
from ...tabular.options import ReadOptions
from ...tabular.read import Schema, read_schema
from ...tabular.readers.array import ArrayReader
from ...tabular.readers.formats import open_reader
from ...tabular.readers.sparse import SPARSE_FORMATS
from ...tabular.sources.source import Source, open_source
from ...tabular.table import Table
from ..budget import OWN_BYTES, Budget, RowBytes
from ..shard import Shard
from ..table import LocalShards, PartitionedTable, Shards
from .cache import cache_folder, lies_in_memory, store

_SPAN_BYTES = 256e6  # the most of a lone NPY file that one task takes
_MOST_OPEN = 10_240  # files; macOS states no limit, but refuses more
_CATEGORY_CELLS = 10  # what a category's columns of float32 take as a rule, in cells of 8 bytes
_TEXT_GROWTH = 3  # text in memory over text on disk
_MOST_GROWTH = 8  # bounds take at most about this many times a file's size


@dataclass(frozen=True)
class FilePiece:
    """A file, or a `span` of the rows of an NPY file. `stamp` tells whether it has changed."""

    name: str
    path: Path
    stamp: int
    size: int
    schema: Schema
    span: range | None = None

    @classmethod
    def of(cls, name: str, path: Path, schema: Schema) -> "FilePiece":
        status = _status(name, path)
        return cls(name, path.absolute(), status.st_mtime_ns, status.st_size, schema)

    def check(self) -> None:
        if _status(self.name, self.path).st_mtime_ns != self.stamp:
            raise DataError(f"{self.name} changed while it was in use. Try again.")

    def load(self) -> Table:
        """Check every cell. An NPY file of floats then serves as it is, and the rest is cached."""
        self.check()
        with suppress(NoRowsError), open_source(str(self.path)) as opened:
            source = replace(opened, name=self.name, span=self.span)
            reader, mapped = open_reader(source, self.schema.options), None
            features = self.schema.selection.features
            is_plain = not (self.schema.head.kinds or self.schema.options.na)
            if (
                isinstance(reader, ArrayReader)
                and reader.mapping
                and is_plain
                and reader.is_ready(features)
            ):
                mapped = replace(self.schema.head, values=reader.array, mappings=(reader.mapping,))
            return store(self.schema.head, self.schema.builder(reader, self.name).blocks(), mapped)
        return self.schema.head


@contextmanager
def open_partitioned(
    source: Source,
    options: ReadOptions,
    row_bytes: RowBytes,
    copies: bool = False,
    memory: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[PartitionedTable | None]:
    """The source in shards, or None if no cluster is asked for and the job fits in memory.

    `copies` tells that options call for points other than the values themselves.
    """
    budget = Budget(memory) if memory else Budget.available(1 + (workers or 0))
    clustered = bool(workers or scheduler)
    if options.transpose or source.format in SPARSE_FORMATS:
        if clustered:
            raise UsageError(
                "A sparse or transposed matrix must fit in memory: use no Dask cluster."
            )
        yield None
        return
    if options.per is not None:  # the log goes by in blocks, and only its rolled-up table stays
        yield None
        return
    reader = open_reader(source, options)

    def fits(width: float, itemsize: int) -> bool:
        text = _TEXT_GROWTH * source.size if options.text or options.describe else 0
        need = reader.expected_rows * row_bytes(math.ceil(width), itemsize) + text
        return not clustered and need <= budget.spare

    # Most jobs fit even with every column at its widest, and need no look at their first rows.
    heading = reader.heading
    surely_fits = fits(2 * len(heading.names) + _CATEGORY_CELLS * len(heading.not_numeric), 8)
    schema = None if surely_fits else read_schema(reader, source.name, options)
    if not schema or fits(_cells_in_memory(schema.head, copies), schema.head.values.itemsize):
        yield None
        return
    _allow_open_files()
    with ExitStack() as cleanup:
        pieces, cluster = _pieces(source, schema, elsewhere=scheduler is not None), None
        if clustered:
            from .cluster import open_cluster

            cluster = cleanup.enter_context(open_cluster(workers, scheduler, budget))
            if not source.parts and isinstance(reader, ArrayReader) and not schema.weights_in_file:
                pieces = _spans(pieces[0], reader.expected_rows, cluster.threads)
            note = f"Ran on Dask (workers: {cluster.workers:,}, pieces: {len(pieces):,})."
        else:
            cleanup.enter_context(thread_limit(min(thread_count(), budget.threads)))
            note = "Streamed the rows, as the job would not fit in memory."

        def place(schema: Schema) -> Shards:
            own = [replace(p, schema=replace(schema, options=p.schema.options)) for p in pieces]
            if cluster:
                return cluster.place(_shards(own, cluster.for_bounds))
            return LocalShards(_shards(own, budget.for_bounds))

        def noted(schema: Schema) -> Schema:
            notes = (*schema.head.notes, note, *_cautions(budget))
            return replace(schema, head=replace(schema.head, notes=notes))

        def thorough() -> Schema:
            return noted(read_schema(reader, source.name, options, thorough=True))

        yield PartitionedTable.settled(noted(schema), place, budget, thorough)


def _cells_in_memory(head: Table, copies: bool) -> float:
    """For each row in memory: its values, and its point where that is a copy."""
    width = len(head.columns)
    return (
        width
        + len(head.side)
        + (width + _CATEGORY_CELLS * len(head.spellings)) * (copies or head.named)
    )


def _pieces(source: Source, schema: Schema, elsewhere: bool) -> list[FilePiece]:
    if schema.options.truth is not None:
        raise UsageError(
            f"--truth needs the rows in memory. Name that column in {option('exclude')} instead."
        )
    if schema.weights_in_file:
        if source.parts:
            raise UsageError(
                f"With streamed parts, {option('weights')} must name a column, not a file."
            )
        path = str(Path(str(schema.options.weights)).absolute())
        schema = replace(schema, options=replace(schema.options, weights=path))
    if elsewhere and not (source.parts or Path(source.name).is_file()):
        raise UsageError("Workers cannot read a pipe. With --scheduler, name files that they see.")
    if source.parts or elsewhere:
        return [FilePiece.of(name, Path(name), schema) for name in source.parts or [source.name]]
    return [FilePiece.of(source.name, source.path, schema)]  # unpacked already


def _spans(piece: FilePiece, rows: int, threads: int) -> list[FilePiece]:
    count = threads * math.ceil(piece.size / _SPAN_BYTES / threads)
    spans = row_blocks(rows, 1, math.ceil(rows / count))
    return [replace(piece, size=piece.size // count, span=range(rows)[at]) for at in spans]


def _shards(pieces: list[FilePiece], for_bounds: float) -> list[Shard]:
    per_byte = min(for_bounds / sum(piece.size for piece in pieces), _MOST_GROWTH)
    return [Shard(piece, per_byte * piece.size) for piece in pieces]


def _status(name: str, path: Path) -> os.stat_result:
    try:
        return path.stat()
    except OSError as error:
        raise DataError(
            f"Cannot read {name}: {error.strerror}. It must stay in place, and in sight of every "
            "worker, until the run ends."
        ) from error


def _cautions(budget: Budget) -> Iterator[str]:
    if not budget.spare:
        yield f"kseed itself needs up to {OWN_BYTES / 1e6:.0f} MB, which is over the memory budget."
    if lies_in_memory(cache_folder()):
        yield f"{cache_folder()} lies in memory. Set TMPDIR to a disk for the temporary cache."


def _allow_open_files() -> None:
    """Each mapped shard holds a descriptor, and the usual soft limit is only 1,024."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _MOST_OPEN if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
