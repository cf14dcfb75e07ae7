"""A fit as the user sees it: numbered, in their terms, with a label for every input row."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..features.model import Model
from ..kmeans.solution import Solution
from ..partitioned.labels import Labels
from ..partitioned.prepared import Prepared
from ..report.findings import Findings
from ..report.fit import Fit, GraphFit, Origin
from ..report.wording import count
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import kernel_faults
from ..runtime.notes import Note
from ..runtime.threads import thread_limit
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
        moves: After a refit, the rows by the old model's label and the new one, (k, k).
        preparation: What was done to each column.
        outlier_rows, skipped_rows, filled_cells: How many were not fitted, got no label, or were
            filled.
    """

    @classmethod
    def of(
        cls, data: Prepared, model: Model, solution: Solution, origin: Origin, renumber: bool = True
    ) -> Self:
        """Return a solution to the user's rows and terms."""
        labels = Labels.of(data, model, solution)
        if renumber and solution.masses is not None:
            # Nearly always the final order, which saves a pass over the rows.
            labels = labels.renumbered(np.argsort(-solution.masses, kind="stable"))
        labels, tally = labels.largest_first() if renumber else (labels, labels.tally())
        slow = tuple(
            Note(
                f"The compiled kernels are not available ({fault.strip()[:80]!r}), so large jobs "
                "run on NumPy alone, which is slower."
            )
            for fault in kernel_faults[:1]
        )
        return cls(
            centers=labels.model.spelled(data.space.restore(labels.model.centers)),
            sizes=tally.sizes,
            cost=tally.cost,
            iterations=solution.iterations,
            converged=solution.converged,
            seed_rows=solution.seed_rows,
            outlier_rows=data.counts.outlier_rows + tally.trimmed,
            skipped_rows=data.source.rows - int(tally.sizes.sum()) - tally.trimmed,
            filled_cells=data.counts.filled_cells,
            method_notes=solution.notes + slow,
            labelling=labels,
            origin=origin,
        )

    @cached_property
    def findings(self) -> Findings:
        return Findings(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """All that was assumed or approximated, and all that the command warns of."""
        with thread_limit(None):
            return tuple(note.for_python() for note in self.findings.notes)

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

    @property
    def picks(self) -> Indices:
        """The input rows of `--picks`: bare seeds in pick order, or each cluster's typical row."""
        if self.seed_rows is not None and self.origin.is_bare:
            return self.seed_rows
        with thread_limit(None):
            return np.array([profile.typical_row for profile in self.findings.profiles()])

    @property
    def rolled_up(self) -> Any:
        """With `per`, a DataFrame of the rows that were clustered, in the order of the labels."""
        log = self.prepared.source.head.rolled_up
        return log and log.table.to_pandas()

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        """Label new rows. A DataFrame's columns are matched by name."""
        return assign_labels(self.model, X, threads)

    def group_of(self, labels: Indices) -> Indices:
        """The groups of rows with these labels. -1 stays."""
        return self.model.map.group_of(labels)

    def sql(self, table: str = "data", dialect: str = "postgres") -> str:
        """The query of `kseed sql`: the table's columns and `cluster`, as `assign` gives it."""
        from ..sql.query import query_of

        with thread_limit(None):
            return query_of(self.findings.saved_model(), table, dialect)

    def profile(self) -> Any:
        """A DataFrame with a row for each cluster: its name, size, means and commonest values."""
        from ..report.profiles.frame import profile_frame

        with thread_limit(None):
            return profile_frame(self.findings)

    def plot(self) -> Any:
        """The figure of `--plot`, as a Matplotlib figure."""
        from ..report.drawing.figures import clusters_figure

        with thread_limit(None):
            return clusters_figure(self.findings.scene(), self.graph)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML page of `--report`."""
        from ..report.page.page import write_page
        from ..tabular.writers.destination import Outputs

        with (
            Outputs({"--report": os.fspath(path)}) as outputs,
            thread_limit(None),
            outputs.writing("--report") as file,
        ):
            write_page(file, self.findings, "the data", self.origin.call, Note.for_python)

    def __repr__(self) -> str:
        with thread_limit(None):
            profiles = self.findings.profiles(_SHOWN)
        lines = [f"{p.cluster:>4} {p.size:>10,} {p.share:>4.0%}  {p.name}" for p in profiles]
        title = (
            f"{count(len(self.clusters), 'cluster')} of {self.sizes.sum():,} rows, {self._score()}"
        )
        return "\n".join([title, *lines, *["..."] * (len(self.clusters) > _SHOWN)])

    def _score(self) -> str:
        return f"cost {self.cost:.6g}"

    def _repr_html_(self) -> str:
        from ..report.page.page import notebook_table

        with thread_limit(None):
            return notebook_table(self.findings, _SHOWN)

    def _added(self, name: str) -> Floats:
        with thread_limit(None):
            return np.concatenate([block[name] for block in self.added([name])])


@dataclass(frozen=True, eq=False, repr=False)
class SpectralClustering(Clustering):
    """A `Clustering` whose centers are its clusters' means, and whose `assign` gives a new row the
    label of the nearest fitted one."""

    @property
    def eigenvalues(self) -> Floats:
        """The k smallest of (D - W) v = λ D v, ascending. They are found when first asked for."""
        return self._graph.eigenpairs.values

    @property
    def embedding(self) -> Matrix:
        """Their eigenvectors, (rows, k), NaN for a skipped row. On Dask, of the `landmarks`."""
        return self._graph.eigenpairs.vectors

    @property
    def normalized_cut(self) -> float:
        """The sum over clusters of the share of their edges' weight that leaves them."""
        return self._graph.normalized_cut

    @property
    def modularity(self) -> float:
        """The share of the edges' weight within clusters, less what chance would put there."""
        return self._graph.modularity

    @property
    def recall(self) -> float | None:
        """The share of true neighbours found, on a sample; None where the search was exact."""
        return self._graph.recall

    @property
    def affinity(self) -> bool:
        """Whether the input was a graph or distances. `centers` then lie in the embedding."""
        return self._graph.network is not None

    @property
    def landmarks(self) -> Indices | None:
        """The input rows that the graph was made of, where the rows were not in memory."""
        return self._graph.landmarks

    @property
    def nodes(self) -> list[str] | None:
        """A graph's nodes, in the order of the labels."""
        return None

    @property
    def _graph(self) -> GraphFit:
        assert self.graph
        return self.graph


def model_of(data: Prepared, solution: Solution) -> Model:
    head, log = data.source.head, data.source.head.rolled_up
    sources = {getattr(head.kind(name), "source", name) for name in head.columns}
    headers, read = (log.headers, log.plan.columns) if log else (head.headers, sources)
    return Model(
        head.columns,
        head.named,
        data.space,
        solution.centers,
        solution.rule,
        kinds={name: head.kinds[name] for name in head.columns if name in head.kinds},
        input_width=head.input_width,
        na=head.na,
        first_index=head.first_index,
        rollup=log.plan if log else None,
        headers={name: header for name, header in headers.items() if name in read},
    )


def with_rows_as_centers(fit: Clustering) -> Clustering:
    """Bare seeds of a prepared table as they stand in it, without the rounding of the way back."""
    data, rows = fit.prepared, fit.seed_rows
    if rows is None or data.options.scale != "auto" or data.source.head.is_sparse:
        return fit
    seeds = data.source.take(np.sort(rows))
    values = data.space.cleaned(seeds.values)[rows.argsort().argsort()]
    values = np.where(np.isnan(values), data.space.restore(fit.model.centers), values)
    return replace(fit, centers=fit.model.spelled(values, seeds.spellings))
