"""`assign`: label a file block by block with a saved model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any, BinaryIO

import numpy as np

from ..api.saved import with_embed_model
from ..features.model import Model
from ..report.cleaning import cleaning_line
from ..report.drift import Drift
from ..report.findings import input_report, largest, lists_centers
from ..report.text import printable
from ..report.wording import count, percent
from ..runtime.arrays import Indices
from ..runtime.notes import Note
from ..runtime.progress import announce
from ..tabular.read import read_blocks
from ..tabular.sources.source import Source
from ..tabular.table import Table
from ..tabular.writers.arrays import write_labels
from ..tabular.writers.destination import Outputs
from . import terminal
from .added import write_out
from .edit import open_model
from .outputs import mention_renaming, open_job, write_json, write_outputs
from .request import Request
from .summary import MOST_LISTED, input_summary, label_preview


def run_assign(request: Request) -> None:
    request.inputs()  # it refuses two from standard input
    model = _model(request)
    if model.rollup:
        na = (*request.reading.na, *model.na)
        request = replace(request, reading=replace(request.reading, per=model.rollup, na=na))
    with open_job(request) as (source, outputs, part_writers):
        labeller = _Labeller(model, source, request, outputs)
        blocks = labeller.blocks()
        if part_writers:
            by_part = groupby(blocks, lambda _: labeller.latest_part)
            mention_renaming(request, max(part_writers[part](own) for part, own in by_part))

        def write_table(file: BinaryIO) -> None:
            first = next(blocks)
            write_out(file, source, request, labeller.latest, chain([first], blocks))

        if write_outputs(outputs, {"--out": write_table}) or "--labels" in outputs:
            for _ in blocks:  # those that --out did not take
                pass
        write_outputs(outputs, {"--json": lambda file: write_json(file, labeller.report())})
    if labeller.finished and not request.quiet:
        terminal.show(labeller.summary())


def _model(request: Request) -> Model:
    model = open_model(request.settings["model_file"])
    return with_embed_model(model, request.settings.get("embed_model"))


class _Labeller:
    """Labels each block, writes the labels, and keeps the totals."""

    first_labels: Indices
    latest: Table  # its notes cover all blocks so far

    def __init__(self, model: Model, source: Source, request: Request, outputs: Outputs) -> None:
        self.model, self.source, self.request, self.outputs = model, source, request, outputs
        self.finished, self.cost, self.drift = False, 0.0, Drift(model)
        self.sizes = np.zeros(len(model.centers), np.int64)

    def blocks(self) -> Iterator[dict[str, Any]]:
        """The columns to add to each block. It ends early if no output has a reader left."""
        model, request, size = self.model, self.request, self.source.size
        for table in read_blocks(self.source, request.reading, like=model):
            repeats = size / max(1, table.values.size) / 8
            found = model.assign(table.values, repeats, request.extras)
            if not self.drift.rows:
                self.first_labels, self.drift = found.labels, Drift(model.named_as(table))
            self.latest = table
            self.sizes += np.bincount(found.labels + 1, minlength=len(self.sizes) + 1)[1:]
            self.cost += found.distances[found.labels >= 0].sum()
            self.drift.add(table.values, found)
            writers = {"--labels": partial(write_labels, labels=found.labels)}
            if not write_outputs(self.outputs, writers) and not request.outputs.keys() - writers:
                return
            announce("Rows labelled", self.drift.rows)
            yield found.columns(model, request.extras)
        self.finished = True

    @property
    def latest_part(self) -> str:
        return self.source.parts[int(np.flatnonzero(self.latest.part_rows)[-1])]

    def report(self) -> dict[str, Any]:
        table, model, drift = self.latest, self.model, self.drift
        centers = model.spelled(model.space.restore(model.centers))
        return {
            "k": len(self.sizes),
            **input_report(table, drift.rows, drift.skipped_rows),
            "outlier_rows": drift.outlier_rows,
            "filled_cells": drift.filled_cells,
            **({} if drift.unusual_rows is None else {"unusual_rows": drift.unusual_rows}),
            "sizes": self.sizes,
            **({"centers": centers.tolist()} if lists_centers(table) else {}),
            "cost": self.cost,
            "notes": (*map(Note.for_command, drift.notes()), *table.notes),
        }

    def summary(self) -> terminal.Parts:
        sizes, cluster_map = self.sizes, self.model.map
        shown = largest(sizes, clusters := cluster_map.clusters(len(sizes)), MOST_LISTED)
        cut = f" The {len(shown)} largest:" if len(shown) < len(clusters) else ""
        header = ["#", "rows", "share", "name"][: 4 if cluster_map.names else 3]
        shares, names = sizes / max(1, sizes.sum()), map(cluster_map.name_of, shown)
        rows = [
            (str(j), f"{sizes[j]:,}", percent(shares[j]), printable(name))[: len(header)]
            for j, name in zip(shown, names, strict=True)
        ]
        cleaning = self.model.space.cleaning
        return [
            *input_summary(self.source, self.report(), self.latest.notes, MOST_LISTED),
            *([terminal.line(cleaning_line(cleaning))] if cleaning else []),
            *(terminal.line(note, "yellow") for note in self.drift.notes()),
            terminal.line(""),
            terminal.line(f"{count(len(clusters), 'cluster')}.{cut}", "bold"),
            terminal.table(header, rows, prose=3),
            *label_preview([self.first_labels], self.request, self.outputs),
        ]
