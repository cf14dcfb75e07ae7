"""`assign`: label a file block by block with a saved model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from ..features.model import Model
from ..features.model_file import read_model
from ..runtime.arrays import Indices
from ..runtime.errors import UsageError
from ..runtime.progress import announce
from ..tabular.read import read_blocks
from ..tabular.sources.source import Source, open_source
from ..tabular.table import Table
from ..tabular.writers.arrays import write_labels
from ..tabular.writers.destination import Outputs
from . import terminal
from .findings import input_report
from .outputs import mention_renaming, open_job, write_added, write_json, write_outputs
from .request import Request
from .summary import MOST_LISTED, input_summary, label_preview, largest, skipped_line
from .wording import count


def run_assign(request: Request) -> None:
    if "--distance" in request.flags and "--out" not in request.outputs:
        raise UsageError("--distance adds a column to --out. Add --out PATH, or --out -.")
    with open_job(request) as (source, outputs, part_writers):
        with open_source(request.settings["model_file"]) as saved:
            labeller = _Labeller(read_model(saved.path, saved.name), source, request, outputs)
        blocks = labeller.blocks()
        if part_writers:
            by_part = groupby(blocks, lambda _: labeller.latest_part)
            mention_renaming(request, max(part_writers[part](own) for part, own in by_part))
        whole = write_outputs(outputs, {"--out": lambda f: write_added(f, source, request, blocks)})
        if whole or "--labels" in outputs:
            for _ in blocks:  # those that --out did not take
                pass
        write_outputs(outputs, {"--json": lambda file: write_json(file, labeller.report())})
    if labeller.finished and not request.quiet:
        terminal.show(labeller.summary())


@dataclass
class _Labeller:
    """Labels each block, writes the labels, and keeps the totals."""

    model: Model
    source: Source
    request: Request
    outputs: Outputs
    finished: bool = False
    cost: float = 0.0
    counts: Indices = field(init=False)  # of skipped rows, then of each cluster
    first_labels: Indices = field(init=False)
    latest: Table = field(init=False)  # its notes cover all blocks so far

    def blocks(self) -> Iterator[dict[str, Any]]:
        """The columns to add to each block. It ends early if no output has a reader left."""
        self.counts = np.zeros(len(self.model.centers) + 1, np.int64)
        size = self.source.size
        for table in read_blocks(self.source, self.request.reading, like=self.model):
            labels, squares = self.model.assign(table.values, size / table.values.nbytes)
            if not self.counts.any():
                self.first_labels = labels
            self.latest = table
            self.counts += np.bincount(labels + 1, minlength=len(self.counts))
            self.cost += np.nansum(squares)
            writers = {"--labels": partial(write_labels, labels=labels)}
            if (
                not write_outputs(self.outputs, writers)
                and not self.request.outputs.keys() - writers
            ):
                return
            announce("Rows labelled", int(self.counts.sum()))
            distance = {"distance": np.sqrt(squares)} if "--distance" in self.request.flags else {}
            yield {"cluster": labels} | distance
        self.finished = True

    @property
    def latest_part(self) -> str:
        return self.source.parts[int(np.flatnonzero(self.latest.part_rows)[-1])]

    def report(self) -> dict[str, Any]:
        table, sizes = self.latest, self.counts[1:]
        return {
            "k": len(sizes),
            **input_report(table, int(self.counts.sum()), int(self.counts[0])),
            "sizes": sizes,
            "centers": self.model.space.restore(self.model.centers),
            "cost": self.cost,
            "notes": table.notes,
        }

    def summary(self) -> terminal.Parts:
        report, sizes = self.report(), self.counts[1:]
        parts = input_summary(self.source, report, report["notes"], MOST_LISTED)
        if report["skipped_rows"]:
            parts.append(skipped_line(report["skipped_rows"], self.model.space.spherical))
        shown = largest(sizes, MOST_LISTED)
        cut = f" The {len(shown)} largest:" if len(shown) < len(sizes) else ""
        return [
            *parts,
            terminal.line(""),
            terminal.line(f"{count(len(sizes), 'cluster')}: cost {self.cost:.6g}.{cut}", "bold"),
            terminal.table(["#", "rows"], [(str(j), f"{sizes[j]:,}") for j in shown]),
            *label_preview([self.first_labels], self.request, self.outputs),
        ]
