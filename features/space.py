"""The map from a table's values to rows where Euclidean distance is the chosen metric, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from ..geometry.directions import unit_rows
from ..geometry.points import Points
from ..geometry.rows import is_sparse
from ..kinds.category import OneHot
from ..kinds.encoder import Action, Encoder, Step
from ..kinds.numbers import Numbers
from ..runtime.arrays import Floats, Mask, Matrix
from ..runtime.errors import DataError
from ..runtime.threads import parallel_map, row_blocks
from ..tabular.table import Cells
from .outliers import OutlierFilter

if TYPE_CHECKING:
    from .text.cleaning import Cleaning
    from .text.off_topic import OffTopic

Squares = TypeVar("Squares", float, Floats)

# Adding and subtracting this rounds to 12 decimals, so that multiples of one row become equal rows.
_ROUNDING_OFFSET = 6144.0


def _directions(rows: Floats) -> Floats:
    """Rows of length 1. A row of zeros has no direction and becomes NaN."""
    rows = unit_rows(rows)
    rows[~rows.any(axis=1)] = np.nan
    rows += _ROUNDING_OFFSET
    rows -= _ROUNDING_OFFSET
    return rows


def _deviations(rows: Floats) -> Floats:
    rows = rows - rows[:, :1]  # makes a constant row exactly 0, which its rounded mean may not
    return _directions(rows - rows.mean(axis=1, keepdims=True))


METRICS: dict[str, Callable[[Floats], Floats] | None] = {
    "euclidean": None,
    "cosine": _directions,
    "correlation": _deviations,
    "haversine": _directions,
}


class TextEncoder(Protocol):
    """Documents to rows of length 1. It is stored like an `Encoder`."""

    @property
    def width(self) -> int: ...

    @property
    def names(self) -> Sequence[str]:
        """Of the columns that `decode` gives."""

    def vectors(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        """Before smoothing, as (n, width), and which of them have a direction."""

    def points(self, vectors: Matrix) -> Matrix:
        """After smoothing."""

    def refitter(self, documents: Sequence[str], k: int) -> Callable[[Floats], Matrix]:
        """From these documents' weights to their rows, under an encoder fitted anew."""

    def decode(self, centers: Floats) -> Floats: ...

    def describe(self) -> list[str]: ...

    def check(self) -> None: ...


@dataclass(frozen=True)
class Space:
    """The `encoders` make the points' columns, in their order, and then `metric` applies.

    `unit` multiplies lengths: a power of two where squares would leave float64's range, or for
    places the part of the radius that is 1 km.
    """

    encoders: tuple[Encoder, ...] = ()
    metric: str = "euclidean"
    unit: float = 1.0
    needs_value: bool = False  # whether a row of nothing but blanks is skipped, not filled
    text: TextEncoder | None = None  # in place of the encoders
    cleaning: "Cleaning | None" = None  # of the texts, before that
    off_topic: "OffTopic | None" = None
    # Of the fit, and not saved:
    outliers: OutlierFilter | None = None
    outlier_cells: tuple[tuple[int, float], ...] = ()  # columns with a value far from their others

    @property
    def spherical(self) -> bool:
        return METRICS[self.metric] is not None

    @property
    def width(self) -> int:
        return self.text.width if self.text else sum(encoder.width for encoder in self.encoders)

    @property
    def numbers(self) -> Numbers | None:
        return next((encoder for encoder in self.encoders if isinstance(encoder, Numbers)), None)

    @property
    def categories(self) -> list[OneHot]:
        return [encoder for encoder in self.encoders if isinstance(encoder, OneHot)]

    @property
    def is_identity(self) -> bool:
        numbers = len(self.encoders) == 1 and self.numbers
        return bool(numbers and numbers.is_identity and not self.spherical and self.unit == 1)

    def points(self, rows: Any, weights: Floats) -> Points:
        """Rows of this space, with what the methods may need to know of their coordinates."""
        ends = accumulate(encoder.width for encoder in self.encoders)
        categories = tuple(
            slice(end - encoder.width, end)
            for encoder, end in zip(self.encoders, ends, strict=True)
            if isinstance(encoder, OneHot)
        )
        return Points(rows, weights, self.spherical, categories, are_texts=bool(self.text))

    def project(self, values: Cells) -> tuple[Any, Mask]:
        """The values as rows of this space, and which of them are usable."""
        if self.text:
            vectors, usable = self.text.vectors(self.documents(values))
            points = self.text.points(vectors)
            if self.off_topic:
                self.off_topic.move_out(points, vectors)
            return points, usable
        if is_sparse(values):
            return self._project_sparse(values)
        if self.is_identity:
            return values, complete_rows(values)
        rows = np.empty((len(values), self.width), self._float_type(values.dtype))

        def convert(at: slice) -> None:
            with np.errstate(all="ignore"):
                self._project_block(values[at], rows[at])

        parallel_map(convert, row_blocks(*rows.shape))
        return rows, complete_rows(rows)

    def documents(self, values: Cells) -> list[str]:
        """A table's texts, as the text encoder takes them."""
        texts: list[str] = values[:, 0].tolist()
        return self.cleaning.clean(texts) if self.cleaning else texts

    def restore(self, centers: Floats) -> Floats:
        """Points as a table would hold them. Cosine and correlation keep only the direction."""
        if self.text:
            return self.text.decode(centers)
        centers = centers / self.unit
        if len(self.encoders) == 1 and self.numbers and self.numbers.is_identity:
            return centers  # very many would take long to copy again
        values, start = np.empty((len(centers), sum(len(e.inputs) for e in self.encoders))), 0
        for encoder in self.encoders:
            own = encoder.decode(centers[:, start : start + encoder.width])
            values[:, encoder.inputs] = (
                encoder.rounded(own) if isinstance(encoder, Numbers) else own
            )
            start += encoder.width
        return values

    def restore_cost(self, squares: Squares) -> Squares:
        """Squared distances without `unit`. Those past float64's range become 0 or infinite."""
        with np.errstate(over="ignore"):
            return squares / self.unit / self.unit

    def distances(self, squares: Floats) -> Floats:
        """From restored squares. Between places they run along the surface."""
        chords = np.sqrt(squares)
        if self.metric != "haversine":
            return chords
        arcs: Floats = 2 / self.unit * np.arcsin(np.minimum(chords * self.unit / 2, 1))
        return arcs

    def cleaned(self, values: Cells) -> Cells:
        """With NaN for each value that stands for a blank."""
        found = values
        for encoder in self.encoders:
            blanks = encoder.hidden_blanks(values)
            if blanks is not None and blanks.any():
                found = found.copy() if found is values else found
                found[:, encoder.inputs] = np.where(blanks, np.nan, values[:, encoder.inputs])
        return found

    def describe(self) -> list[list[Step]]:
        """What is done to each column."""
        if self.text:
            return [[Step(Action.OTHER, words)] for words in self.text.describe()]
        done = {c: d for e in self.encoders for c, d in zip(e.inputs, e.describe(), strict=True)}
        return [done[column] for column in range(len(done))]

    def filled_cells(self, values: Cells, usable: Mask) -> int:
        """How many blanks the usable rows have."""
        if is_sparse(values) or not any(encoder.fills for encoder in self.encoders):
            return 0
        blocks = row_blocks(*values.shape)
        return int(sum(np.isnan(self.cleaned(values[at]))[usable[at]].sum() for at in blocks))

    def _project_sparse(self, values: Any) -> tuple[Any, Mask]:
        from .sparse import project_sparse

        numbers = self.numbers
        if not numbers or self.encoders[1:] or numbers.soft_clips or np.any(numbers.offset):
            raise DataError("This model centres its columns, so it needs dense rows.")
        return project_sparse(values, numbers, self.metric, self.unit)

    def _float_type(self, stored: np.dtype[Any]) -> np.dtype[Any]:
        """Scaled numbers and categories are all about 1 in size, so float32 is ample for them."""
        numbers = self.numbers
        if self.unit == 1 and (
            numbers is None
            or (numbers.soft_clips and np.max(numbers.gain if numbers.gain is not None else 1) <= 1)
        ):
            return np.dtype(np.float32)
        return np.promote_types(stored, np.float32 if self.unit == 1 else np.float64)

    def _project_block(self, values: Matrix, rows: Matrix) -> None:
        block, pieces = values.astype(np.float64), []
        empty = np.isnan(self.cleaned(block)).all(axis=1) if self.needs_value else slice(0)
        for encoder in self.encoders:
            is_all = len(self.encoders) == 1 and isinstance(encoder, Numbers)
            pieces.append(encoder.encode(block if is_all else block[:, encoder.inputs]))
        if normalise := METRICS[self.metric]:
            rows[:] = normalise(
                np.ascontiguousarray(np.hstack(pieces) if pieces[1:] else pieces[0])
            )
        else:
            scaled = pieces if self.unit == 1 else [piece * self.unit for piece in pieces]
            np.concatenate(scaled, axis=1, out=rows, casting="same_kind")
        rows[empty] = np.nan


def complete_rows(values: Matrix) -> Mask:
    """Which rows hold only finite numbers."""
    complete = np.ones(len(values), bool)

    def check(at: slice) -> None:
        finite = np.isfinite(values[at])
        if not finite.all():
            complete[at] = finite.all(axis=1)

    parallel_map(check, row_blocks(*values.shape))
    return complete
