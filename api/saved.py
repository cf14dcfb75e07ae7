"""Model files from Python: the same files that `--model` writes and `kseed assign` reads."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..features.model import Model
from ..features.model_file import read_model, write_model
from ..report.drift import Drift
from ..report.wording import count
from ..runtime.arrays import Indices
from ..runtime.errors import UsageError
from ..runtime.notes import Note, option
from ..runtime.threads import thread_limit
from ..tabular.read import as_table
from ..tabular.writers.destination import Outputs
from .assign import assign_labels
from .graphs import GraphClustering
from .result import Clustering


@dataclass(frozen=True, eq=False)
class SavedModel:
    """What a model file holds: enough to label rows, without the rows that were fitted."""

    model: Model

    def __repr__(self) -> str:
        clusters = count(len(self.model.map.clusters(len(self.model.centers))), "cluster")
        return f"A model of {clusters} in {count(len(self.model.columns), 'column')}"

    @property
    def centers(self) -> Any:
        """One row per cluster, in the terms of the fitted data."""
        return self.model.spelled(self.model.space.restore(self.model.centers))

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        """Label rows, with -1 for a skipped one. A DataFrame's columns are matched by name."""
        return assign_labels(self.model, X, threads)

    def group_of(self, labels: Indices) -> Indices:
        """The groups of rows with these labels. -1 stays."""
        return self.model.map.group_of(labels)

    @property
    def names(self) -> dict[int, str]:
        """Those that clusters were given, by their numbers."""
        return {cluster: name for cluster, name in enumerate(self.model.map.names or ()) if name}

    def edit(
        self, name: Mapping[int, str] | None = None, merge: Iterable[Iterable[int]] = ()
    ) -> "SavedModel":
        """A copy with clusters merged and named, as in `edit({0: "New"}, merge=[[1, 2]])`."""
        names = {} if name is None else name
        edited = self.model.map.edited(len(self.model.centers), names, merge)
        return SavedModel(replace(self.model, map=edited))

    def sql(self, table: str = "data", dialect: str = "postgres") -> str:
        """The query of `kseed sql`: the table's columns and `cluster`, as `assign` gives it."""
        from ..sql.query import query_of

        return query_of(self.model, table, dialect)

    def drift(self, X: Any) -> tuple[str, ...]:
        """What `kseed assign` would warn of: how these rows differ from the fitted ones."""
        with thread_limit(None):
            table, drift = as_table(X, like=self.model), Drift(self.model)
            drift.add(table.values, self.model.assign(table.values))
        of_log = map(Note, table.rolled_up.warnings if table.rolled_up else ())
        return tuple(note.for_python() for note in (*of_log, *drift.notes()))


def save_model(fit: Clustering | SavedModel, path: str | os.PathLike[str]) -> None:
    """Write the model of a fit. An earlier file is replaced atomically."""
    if isinstance(fit, GraphClustering):
        raise UsageError("A fit of a graph or of distances has no features, and so no model.")
    with Outputs({"--model": os.fspath(path)}) as outputs, thread_limit(None):
        model = fit.model if isinstance(fit, SavedModel) else fit.findings.saved_model()
        with outputs.writing("--model") as file:
            write_model(file, model)


def load_model(path: str | os.PathLike[str], embed_model: str | None = None) -> SavedModel:
    """Open a model file. Raises DataError if it is damaged or comes from a newer kseed.

    `embed_model` tells where the fit's sentence model is now, if it has moved.
    """
    return SavedModel(with_embed_model(read_model(Path(path), os.fspath(path)), embed_model))


def with_embed_model(model: Model, name: str | None) -> Model:
    if name is None:
        return model
    text: Any = model.space.text
    if not hasattr(text, "digest"):
        raise UsageError(f"{option('embed_model')} needs a model that was fitted by meaning.")
    return replace(model, space=replace(model.space, text=replace(text, model=name)))
