"""Model files from Python: the same files that `--model` writes and `kseed assign` reads."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..features.model import Model
from ..features.model_file import read_model, write_model
from ..runtime.arrays import Floats, Indices
from ..tabular.writers.destination import Outputs
from .assign import assign_labels
from .result import Clustering


@dataclass(frozen=True, eq=False)
class SavedModel:
    """What a model file holds: enough to label rows, without the rows that were fitted."""

    model: Model

    @property
    def centers(self) -> Floats:
        """One row per cluster, in the units of the fitted data."""
        return self.model.space.restore(self.model.centers)

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        """Label rows, with -1 for a skipped one. A DataFrame's columns are matched by name."""
        return assign_labels(self.model, X, threads)


def save_model(fit: Clustering | SavedModel, path: str | os.PathLike[str]) -> None:
    """Write the model of a k-means or spectral fit. An earlier file is replaced atomically."""
    with Outputs({"--model": os.fspath(path)}) as outputs:
        write_model(outputs["--model"], fit.model)


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    """Open a model file. Raises DataError if it is damaged or comes from a newer kseed."""
    return SavedModel(read_model(Path(path), os.fspath(path)))
