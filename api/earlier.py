"""A refit from an earlier model: the options that carry over, where it starts, and who moved."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any, TypeVar

import numpy as np

from ..features.model import KEPT_OPTIONS, Model
from ..geometry.distances import own_distances, squared_distances
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..geometry.totals import means_of
from ..labelling.centers import Priced, Rule, WithinRadius
from ..partitioned.labeller import Labelled
from ..partitioned.prepared import Prepared
from ..report.drift import Drift
from ..report.fit import Fit
from ..report.moves import Moves
from ..runtime.arrays import Floats
from ..runtime.errors import DataError, UsageError
from ..runtime.notes import Note, option
from ..runtime.threads import row_blocks

AnyFit = TypeVar("AnyFit", bound=Fit)

# These made the model's columns and their scales, so a refit can only repeat them.
_FIXED = ("columns", "exclude", "per", "categories", "column_weights", "scale", "metric")
_FIXED_TOO = ("missing", "text", "embed", "raw")  # and they are needed again
_LIMITS = ("min_size", "max_size", "balance")
_DEFAULTS = ("weights", "describe", "stop_words", "outliers", "transpose", *_LIMITS)
_LISTS = [name for name, kind in KEPT_OPTIONS.items() if kind is list]
_ELSEWHERE = True  # in place of weights that were no column of the table
_FEWEST_ROWS, _ROWS_EACH = 50_000, 100  # in the sample that places the starting centers


def model_in(init: Any) -> Model | None:
    """If `init` is a fit or a saved model."""
    model = init if isinstance(init, Model) else getattr(init, "model", None)
    return model if isinstance(model, Model) else None


def kept_options(given: Mapping[str, Any], data: Prepared) -> dict[str, Any]:
    """Those that a model stores for a refit, as plain values."""
    kept = {name: _plain(name, given[name]) for name in KEPT_OPTIONS}
    kept["stop_words"] = list(data.options.stop_words)  # a file of them may be gone by then
    if isinstance(kept["weights"], str) and os.path.exists(kept["weights"]):  # noqa: PTH110
        kept["weights"] = _ELSEWHERE
    if earlier := data.options.like:
        kept |= {name: (earlier.options or {}).get(name) for name in _FIXED}
    return {name: value for name, value in kept.items() if value or type(value) is float}


def inherited(given: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """The options of a refit: those `given`, and else the model's."""
    if type(model.rule) not in (Rule, Priced, WithinRadius):
        raise UsageError(f"{option('init')} needs a model of k-means, whose clusters have centers.")
    kept, options = model.options or {}, dict(given)
    for name in (*_FIXED, *_FIXED_TOO):
        value = _plain(name, given.get(name))
        if value and value != kept.get(name) and value != _implied(model).get(name):
            raise UsageError(
                f"The model of {option('init')} sets the columns and their preparation. Leave out "
                f"{option(name)}, or fit without {option('init')}."
            )
        options[name] = None if name in _FIXED else kept.get(name)
    if (text := model.space.text) and hasattr(text, "model") and not given.get("embed_model"):
        options["embed_model"] = text.model
    has_limits = any(given.get(name) is not None for name in _LIMITS)
    for name in _DEFAULTS:
        is_unset = given.get(name) is None or (name in (*_LISTS, "transpose") and not given[name])
        if is_unset and not (has_limits and name in _LIMITS):
            options[name] = kept.get(name)
    _check_complete(options, model)
    if given.get("k") not in (
        None,
        len(model.centers),
        len(model.map.clusters(len(model.centers))),
    ):
        raise UsageError(
            f"A refit keeps the model's {len(model.centers)} clusters. Leave out {option('k')}."
        )
    implied = {name: value for name, value in _implied(model).items() if name != "per"}
    return options | implied | {"k": None, "like": model}


def _implied(model: Model) -> dict[str, Any]:
    """The options that the model's parts tell, also where it is too old to have kept any."""
    implied: dict[str, Any] = {"per": model.rollup.key} if model.rollup else {}
    if text := model.space.text:
        return implied | {"text": list(model.columns), "embed": hasattr(text, "digest")}
    return implied | ({"metric": model.space.metric} if model.space.spherical else {})


def _check_complete(options: Mapping[str, Any], model: Model) -> None:
    if options["weights"] is _ELSEWHERE:
        raise UsageError(
            f"The model's weights were no column of its table. Give those of the new rows with "
            f"{option('weights')}."
        )
    names = {Priced: _LIMITS, WithinRadius: ("outliers",)}.get(type(model.rule), ())
    if model.options is None and names and all(options[name] is None for name in names):
        raise UsageError(
            "This model is too old to have kept its limits. Give "
            f"{' or '.join(map(option, names))} again."
        )


def _plain(name: str, value: Any) -> Any:
    """As JSON would give it back."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str | os.PathLike):
        return [str(value)] if name in _LISTS else str(value)
    if name == "weights":
        return _ELSEWHERE
    if isinstance(value, Mapping):
        return {str(column): float(weight) for column, weight in value.items()}
    return [str(item) for item in value] if np.iterable(value) else float(value)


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
        chosen = any_rows(len(shown.points), max(_FEWEST_ROWS, _ROWS_EACH * len(earlier.centers)))
        points, values = shown.points.take(chosen), data.source.take(shown.numbers(chosen)).values
        rows, usable = earlier.space.project(values)
        if not usable.any():
            raise DataError(f"The model of {option('init')} can label none of these rows.")
        drift = Drift(earlier)
        drift.add(values, earlier.assign_rows(rows, usable, 1, ()))
        before = earlier.space.points(rows, points.weights).take(usable)
        return cls(earlier, points.take(usable), before, tuple(map(Note, drift.column_notes())))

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
