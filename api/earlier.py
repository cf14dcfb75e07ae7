"""A refit from an earlier model: where it starts, and which rows moved."""

from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any, TypeVar

import numpy as np

from ..features.model import Model
from ..geometry.distances import own_distances, squared_distances
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..geometry.totals import means_of
from ..partitioned.labeller import Labelled
from ..partitioned.prepared import Prepared
from ..report.drift import Drift
from ..report.fit import Fit
from ..report.moves import Moves
from ..runtime.arrays import Floats
from ..runtime.errors import DataError
from ..runtime.notes import Note, option
from ..runtime.threads import row_blocks

AnyFit = TypeVar("AnyFit", bound=Fit)

_FEWEST_ROWS, _ROWS_EACH = 50_000, 100  # in the sample that places the starting centers


def model_in(init: Any) -> Model | None:
    """If `init` is a fit or a saved model."""
    model = init if isinstance(init, Model) else getattr(init, "model", None)
    return model if isinstance(model, Model) else None


@dataclass(frozen=True)
class Start:
    """Some of the new `points`, and the same rows `as_before`, in the `earlier` space."""

    earlier: Model
    points: Points
    as_before: Points
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, earlier: Model, data: Prepared) -> "Start":
        shown = data.shown
        if data.options.embed:
            text: Any = earlier.space.text
            space = replace(earlier.space, text=text.beside(data.space.text))
            earlier = replace(earlier, space=space)
        chosen = any_rows(len(shown.points), max(_FEWEST_ROWS, _ROWS_EACH * len(earlier.centers)))
        points, values = shown.points.take(chosen), data.source.take(shown.numbers(chosen)).values
        rows, usable = earlier.space.project(data.space.cleaned(values))
        if not usable.any():
            raise DataError(f"The model of {option('init')} can label none of these rows.")
        drift, source = Drift(earlier.named_as(data.source.head)), data.source
        if earlier.space.text:  # which is slow to encode again
            drift.add(values, earlier.assign_rows(rows, usable, 1, ()))
        else:  # the rows that the refit skips have the most to tell
            values = data.space.cleaned(source.take(any_rows(source.rows, _FEWEST_ROWS)).values)
            drift.add(values, earlier.assign(values))
        before = earlier.space.points(rows, points.weights).take(usable)
        return cls(earlier, points.take(usable), before, tuple(map(Note, drift.warnings())))

    def centers(self) -> Floats:
        """The means of the old clusters' rows. Any that has none starts at the nearest row."""
        old, rows = self.earlier.centers, self.as_before.rows
        labels = self.earlier.label(rows).labels
        nearest = np.zeros(len(old), np.intp)
        nearest[labels[labels >= 0]] = np.flatnonzero(labels >= 0)
        empty = np.setdiff1d(np.arange(len(old)), labels)
        for at in row_blocks(len(empty), len(rows), 1 << 22):
            nearest[empty[at]] = squared_distances(rows, old[empty[at]]).argmin(axis=0)
        if labels.max() < 0:
            return self.points.at(nearest)
        return means_of(self.points.take(labels >= 0), labels[labels >= 0], self.points.at(nearest))

    def compared(self, fit: AnyFit) -> AnyFit:
        """The refit, with what moved."""
        moves = fit.labelling.fold(partial(_moves, self.earlier), add, extras=())
        notes = (*moves.notes(self.earlier.map, self._shifts(fit.model)), *self.notes)
        return replace(fit, moves=moves.table(), method_notes=(*fit.method_notes, *notes))

    def _shifts(self, model: Model) -> Floats:
        """How far each center went, as a share of its distance to another cluster's."""
        old, labels = self.earlier.centers, model.label(self.points.rows).labels
        new = means_of(self.as_before.take(labels >= 0), labels[labels >= 0], old)
        numbers = self.earlier.map.cluster_of(np.arange(len(old)))

        def gaps(at: slice) -> Floats:
            squares = squared_distances(old[at], old)
            found: Floats = np.where(numbers[at, None] == numbers, np.inf, squares).min(axis=1)
            return found

        apart = np.concatenate(list(map(gaps, row_blocks(len(old), len(old), 1 << 22))))
        with np.errstate(invalid="ignore", divide="ignore"):
            shifts: Floats = np.sqrt(own_distances(new, old, np.arange(len(old))) / apart)
        return shifts


def _moves(earlier: Model, block: Labelled) -> Moves:
    was = earlier.assign(block.table.values).labels
    return Moves.of(len(earlier.centers), was, block.found.labels)
