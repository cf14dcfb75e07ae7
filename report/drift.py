"""How new rows differ from those that a model was fitted on."""

import math
from collections.abc import Iterator

import numpy as np

from ..features.baseline import UNUSUAL
from ..features.fitting import new_blank_codes
from ..features.model import Assigned, Model
from ..geometry.groups import any_rows
from ..geometry.rows import is_sparse
from ..kinds.kind import NUMBER
from ..kinds.numbers import spelled_codes
from ..labelling.anchors import WithinReach
from ..runtime.arrays import Floats, Mask
from ..runtime.notes import Note, option
from ..tabular.per.plan import share_name
from ..tabular.table import Cells, sample_size
from .notes import NAME_LENGTH, skipped_note
from .text import printable
from .wording import count, listing, percent, spelled

# Rises in a share of the rows that are worth a warning. Lower ones would warn of every new month.
_MORE_UNUSUAL, _MORE_OUTSIDE, _MORE_BLANK = 0.04, 0.1, 0.2
_SHIFT = 0.2  # of a column's range: about one deviation
_CHANCE = 4  # standard errors
_MOST_NAMED = 3  # fit one line


class Drift:
    """Counts, over blocks of new rows, what the model's baseline would not expect."""

    def __init__(self, model: Model) -> None:
        self._model, self._baseline = model, model.baseline
        self.rows = self.skipped_rows = self.outlier_rows = self.filled_cells = self._unusual = 0
        self._blanks, self._outside, self._sums = np.zeros((3, len(model.columns)))
        self._categories = model.space.categories
        self._codes = np.zeros(len(model.columns))  # for a blank, which the model does not know

    @property
    def unusual_rows(self) -> int | None:
        return self._unusual if self._baseline else None

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, values: Cells, found: Assigned) -> None:
        space, baseline, usable = self._model.space, self._baseline, ~np.isnan(found.distances)
        if space.numbers and not self.rows:
            sample = values[any_rows(len(usable), sample_size(len(self._codes)))]
            self._codes[space.numbers.inputs] = new_blank_codes(self._model, sample)
        self.rows += len(usable)
        self.skipped_rows += int(np.count_nonzero(~usable))
        self.outlier_rows += int(np.count_nonzero(found.labels[usable] < 0))
        self.filled_cells += space.filled_cells(values, usable)
        if baseline:
            self._unusual += int(np.count_nonzero(found.distances > baseline.reach * (1 + 1e-6)))
        if not baseline or baseline.low is None or is_sparse(values):
            return
        values, ones = space.cleaned(values), np.ones(len(usable), np.float32)
        outside = (values < baseline.low) | (values > baseline.high)
        for own in self._categories:
            outside[:, own.inputs[0]] = own.places(values[:, own.inputs[0]]) == own.width
        self._outside += ones @ outside
        if np.isnan(sums := ones @ values).any():
            self._blanks += ones @ np.isnan(values)
            sums = ones @ np.nan_to_num(values)
        self._sums += sums

    def notes(self) -> Iterator[Note]:
        return map(Note, self._sentences())

    def _sentences(self) -> Iterator[str]:
        if self.skipped_rows:
            yield skipped_note(self.skipped_rows, self._model.space)
        if self.outlier_rows and isinstance(self._model.rule, WithinReach):
            yield f"Noise, in no cluster: {count(self.outlier_rows, 'row')} (label -1)."
        elif self.outlier_rows:
            yield f"Trimmed {count(self.outlier_rows, 'row')} beyond the fit's limit (label -1)."
        if self.filled_cells:
            yield f"Filled {count(self.filled_cells, 'blank cell')} with the fitted average."
        yield from self.warnings()

    def warnings(self) -> Iterator[str]:
        labelled = self.rows - self.skipped_rows
        if is_unlike := _has_risen(self._unusual, labelled, UNUSUAL, _MORE_UNUSUAL):
            yield (
                f"These rows are unlike the fitted ones: {percent(self._unusual / labelled)} lie "
                f"farther from their center than {1 - UNUSUAL:.0%} of those did."
            )
        if self._model.space.text and self._baseline:
            now, before = self.skipped_rows / self.rows, self._baseline.skipped
            if _has_risen(self.skipped_rows, self.rows, max(before, UNUSUAL), _MORE_BLANK):
                yield (
                    f"These texts are unlike the fitted ones: {percent(now)} get no label, up from "
                    f"{percent(before)}."
                )
        named = [*self._column_notes(_MORE_OUTSIDE), *self._values_without_shares()]
        if is_unlike and not named:  # a lesser change must be the cause
            named = [*self._shifts()] or [*self._column_notes(_MORE_UNUSUAL)]
        yield from named

    def _values_without_shares(self) -> Iterator[str]:
        """In a log's category, new values show only in what its shares leave of the whole."""
        plan, baseline, columns = self._model.rollup, self._baseline, self._model.columns
        if not plan or not baseline or baseline.means is None:
            return
        for name, values in plan.shares.items():
            own = np.isin(columns, [share_name(name, value) for value in values])
            now, before = self.rows - self._sums[own].sum(), 1 - baseline.means[own].sum()
            is_risen = _has_risen(now, self.rows, max(before, UNUSUAL), _MORE_OUTSIDE)
            if is_risen and own.sum() == len(values):
                yield (
                    f"{printable(name, NAME_LENGTH)} has moved: for the average "
                    f"{printable(plan.key, NAME_LENGTH)}, {percent(now / self.rows)} of its values "
                    f"are new or blank, up from {percent(abs(round(before, 3)))}. Only a fit "
                    f"without {option('init')} gives new values a share."
                )

    def _shifts(self) -> Iterator[str]:
        """The column whose mean has moved farthest, though its values stay within their range."""
        baseline = self._baseline
        if not baseline or baseline.means is None or baseline.low is None or baseline.high is None:
            return
        with np.errstate(all="ignore"):
            means = self._sums / (self.rows - self._blanks)
            shifts = np.nan_to_num(np.abs(means - baseline.means) / (baseline.high - baseline.low))
        shifts[[own.inputs[0] for own in self._categories]] = 0
        if self._sums.any() and shifts[column := int(shifts.argmax())] > _SHIFT:
            now, before = self._spelled(column, [means[column], baseline.means[column]])
            name = printable(self._model.columns[column], NAME_LENGTH)
            yield f"{name} has moved: its mean is {now}, and was {before}."

    def _spelled(self, column: int, values: list[float]) -> list[str]:
        return spelled(self._model.kind(self._model.columns[column]), values, math.inf)

    def _column_notes(self, margin: float) -> Iterator[str]:
        baseline = self._baseline
        if not baseline or baseline.blanks is None:
            return
        filled, usual = self.rows - self._blanks, np.full(len(self._blanks), UNUSUAL)
        for own in self._categories:
            usual[own.inputs] = max(UNUSUAL, 1 - own.shares.sum())
        emptied = _has_risen(
            self._blanks, self.rows, baseline.blanks.clip(min=UNUSUAL), _MORE_BLANK
        )
        moved = _has_risen(self._outside, filled, usual, margin) | (self._codes != 0)
        shares = np.where(emptied, self._blanks / self.rows, self._outside / np.maximum(filled, 1))
        columns = sorted(np.flatnonzero(emptied | moved).tolist(), key=lambda c: -shares[c])
        names = [printable(self._model.columns[column], NAME_LENGTH) for column in columns]
        for column, name in zip(columns[:_MOST_NAMED], names, strict=False):
            if emptied[column]:
                before = percent(baseline.blanks[column])
                yield f"{name} is blank in {percent(shares[column])} of the rows, up from {before}."
            elif code := self._codes[column]:
                yield (
                    f"{name} has {spelled_codes(code)}, which the model takes as a number. If it "
                    f"stands for a blank, name it with {option('na')}."
                )
            else:
                yield f"{name} has moved: {percent(shares[column])} {self._how(column)}."
        if names[_MOST_NAMED:]:
            yield f"These have changed too: {listing(names[_MOST_NAMED:], 12)}."

    def _how(self, column: int) -> str:
        baseline, name = self._baseline, self._model.columns[column]
        assert baseline and baseline.low is not None and baseline.high is not None
        if any(column in own.inputs for own in self._categories):
            return "of its values are new"
        figures = [
            baseline.low[column],
            baseline.high[column],
            self._sums[column] / (self.rows - self._blanks[column]),
        ]
        low, high, mean = self._spelled(column, figures)
        advice = (
            ""
            if self._model.kind(name) != NUMBER
            else f". Check its unit, or name a code with {option('na')}"
        )
        return f"lies outside the fitted {low} to {high}, and its mean is now {mean}{advice}"


def _has_risen(
    found: float | Floats, rows: float | Floats, usual: float | Floats, margin: float
) -> Mask:
    """Whether a count is above its usual share by the margin, and by more than chance."""
    excess = found - usual * rows
    is_risen = excess > np.maximum(margin * rows, _CHANCE * np.sqrt(usual * rows))
    return np.asarray(is_risen & ((found > 2) | (found == rows)))
