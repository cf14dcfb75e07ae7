"""A fit as the user sees it: numbered, in their terms, with a label for every input row."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from inspect import signature
from typing import Any

import numpy as np

from ..features.model import Model
from ..kmeans.solution import Solution
from ..partitioned.dataset import Prepared, largest_first
from ..report.findings import Findings
from ..report.fit import Fit, Origin
from ..report.wording import count
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import kernel_faults
from ..runtime.threads import thread_limit
from ..tabular.table import DATE
from .assign import assign_labels

_SHOWN = 30  # clusters in a notebook or at the prompt


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Fit):
    """The result of a fit.

    Attributes:
        labels: One per input row; -1 for a skipped or trimmed row. From Dask input, a Dask array.
        centers: One row per cluster in the input's terms: an object array if any is a category.
        columns: The input columns that were used.
        sizes: The number of rows in each cluster.
        cost: The weighted sum of squared distances to the centers, after preparation.
        iterations: Lloyd steps in the last refinement.
        converged: Whether that refinement came to rest.
        seed_rows: The input rows that the seeder picked, in order; None with `init`.
        preparation: What was done to each column.
        outlier_rows, skipped_rows, filled_cells: How many had no say, no label, or were filled.
    """

    @cached_property
    def findings(self) -> Findings:
        return Findings(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """All that was assumed or approximated, and all that the command warns of."""
        with thread_limit(None):
            return self.findings.notes

    @property
    def stability(self) -> Floats | None:
        """Each cluster's mean Jaccard overlap with its match in refits on resampled rows."""
        with thread_limit(None):
            return self.findings.stability

    @property
    def distance(self) -> Floats:
        """Each row's distance to its center, after preparation; between places, in km."""
        return self._added("distance")

    @property
    def confidence(self) -> Floats:
        """For each row, from 0 on a border between clusters to 1."""
        return self._added("confidence")

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        """Label new rows. A DataFrame's columns are matched by name."""
        return assign_labels(self.model, X, threads)

    def profile(self) -> Any:
        """A DataFrame with a row for each cluster: its name, size, means and commonest values."""
        from ..report.profiles.frame import profile_frame

        with thread_limit(None):
            return profile_frame(self.findings)

    def plot(self) -> Any:
        """The figure of `--plot`, as a Matplotlib figure."""
        from ..report.drawing.figures import clusters_figure

        with thread_limit(None):
            return clusters_figure(self.findings.scene(), getattr(self, "eigenvalues", None))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML page of `--report`."""
        from ..report.page.page import write_page
        from ..tabular.writers.destination import Outputs

        with (
            Outputs({"--report": os.fspath(path)}) as outputs,
            thread_limit(None),
            outputs.writing("--report") as file,
        ):
            write_page(file, self.findings, "the data", self.origin.call)

    def __repr__(self) -> str:
        with thread_limit(None):
            profiles = self.findings.profiles(_SHOWN)
        lines = [f"{p.cluster:>4} {p.size:>10,} {p.share:>4.0%}  {p.name}" for p in profiles]
        title = f"{count(self.k, 'cluster')} of {self.sizes.sum():,} rows, cost {self.cost:.6g}"
        return "\n".join([title, *lines, *["..."] * (self.k > _SHOWN)])

    def _repr_html_(self) -> str:
        from ..report.page.page import notebook_table

        with thread_limit(None):
            return notebook_table(self.findings, _SHOWN)

    def _added(self, name: str) -> Floats:
        with thread_limit(None):
            return np.concatenate([block[name] for block in self.labelling.blocks([name])])


def model_of(
    data: Prepared, solution: Solution, anchors: tuple[Any, Indices] | None = None
) -> Model:
    head = data.source.head
    return Model(
        head.columns,
        head.named,
        data.space,
        solution.centers,
        anchors=anchors and anchors[0],
        anchor_labels=anchors[1] if anchors else None,
        prices=solution.prices,
        radius=solution.radius,
        input_width=head.input_width,
        dates=tuple(name for name in head.columns if head.kinds.get(name) == DATE)
        if head.kinds
        else (),
        na=head.na,
        first_index=head.first_index,
    )


def present(
    data: Prepared, model: Model, solution: Solution, origin: Origin, renumber: bool = True
) -> Clustering:
    """Return a solution to the user's rows and terms."""
    labels = data.labels(model, solution)
    if renumber and not data.held and solution.masses is not None:
        # Nearly always the final order, which saves a pass over the rows.
        labels = labels.renumbered(np.argsort(-solution.masses, kind="stable"))
    labels, tally = largest_first(labels) if renumber else (labels, labels.tally())
    slow = tuple(
        f"The compiled kernels are not available ({fault.strip()[:80]!r}), so large jobs run on "
        "NumPy alone, which is slower."
        for fault in kernel_faults[:1]
    )
    return Clustering(
        labels.array(),
        labels.model.spelled(data.space.restore(labels.model.centers)),
        tally.sizes,
        tally.cost,
        solution.iterations,
        solution.converged,
        solution.seed_rows,
        data.changes.wild_rows + tally.trimmed,
        data.source.rows - int(tally.sizes.sum()) - tally.trimmed,
        data.changes.filled_cells,
        solution.notes + slow,
        labels.model,
        data,
        labels,
        origin=origin,
    )


def with_rows_as_centers(fit: Clustering) -> Clustering:
    """Bare seeds of a prepared table as they stand in it, without the rounding of the way back."""
    data, rows = fit.prepared, fit.seed_rows
    if rows is None or data.how.scale != "auto" or data.source.head.is_sparse:
        return fit
    seeds = data.source.take(np.sort(rows))
    values = data.space.cleaned(seeds.values)[rows.argsort().argsort()]
    values = np.where(np.isnan(values), data.space.restore(fit.model.centers), values)
    return replace(fit, centers=fit.model.spelled(values, seeds.spellings))


def call_of(function: Any, keywords: Mapping[str, Any]) -> str:
    """The call, with those of its arguments that differ from the defaults."""

    def spelled(value: Any) -> str:
        return repr(value) if isinstance(value, str | int | float | tuple | list | dict) else "..."

    given = (
        f"{name}={text if len(text := spelled(keywords[name])) < 200 else '...'}"
        for name, default in _defaults(function)
        if keywords[name] is not default
        and not (type(keywords[name]) is type(default) and keywords[name] == default)
    )
    return f"kseed.{function.__name__}({', '.join(['X', *given])})"


@cache
def _defaults(function: Any) -> list[tuple[str, Any]]:
    return [(name, own.default) for name, own in signature(function).parameters.items()][1:]
