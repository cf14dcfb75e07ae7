"""Which columns are clustered: the user's choice, a model's, or those that hold measurements."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ..runtime.arrays import Matrix
from ..runtime.errors import DataError, UsageError
from ..runtime.threads import parallel_map, row_blocks
from .options import ReadOptions
from .readers.reader import Heading
from .table import Table

_THING = (
    r"(customer|cust|user|client|order|patient|student|product|employee|account|invoice|serial"
    r"|member|record|row|item|case|sample|subject|phone|zip|movie|passenger|person|store|stock"
    r"|transaction|ticket|session|respondent|participant|player)[\W_]*"
)
# These name no measurement, so their values may repeat, as in a table of purchases.
_CODE_NAME = re.compile(
    rf"(?i){_THING}(id|code|key)|(invoice|account|serial|phone)[\W_]*(no\.?|nr\.?|number)"
    r"|sku|isbn|zip|plz|post(al)?[\W_]*code"
)
# These may be a count or an inner diameter, so their values must be distinct as well.
_ID_NAME = re.compile(
    r"(.*[\W_])?(?i:id|uid|uuid|identifier)|(?i:id)[\W_].*|.*[a-z0-9]I[dD]"
    rf"|(?i:{_THING}(no\.?|nr\.?|number|#))"
)
_PHONE_NAME = re.compile(r"(?i)(tele)?phone|tel\.?|mobile|fax")
_LEAST_PHONE_NUMBER = 1e8
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*")
_LABELS_NAME = re.compile(r"cluster(_\d+)?")
# These may also name a measurement (NO is a gas), so their values must rise as well.
_COUNTER_NAME = re.compile(r"(?i)#|no\.?|nr\.?|index|idx|row|rownames|key|obs")
_DATE_NAME = re.compile(
    r"(?i)(\b|_)(date|datum|datetime|timestamp|dob|joined|created|updated|born)(\b|_)|(?-i:[a-z]Date)"
)
# Dates from about 1927 to 2100 as spreadsheet serials, as yyyymmdd, and in Unix seconds or ms.
_DATE_RANGES = ((10_000, 73_000), (19e6, 21e6), (3e8, 4e9), (3e11, 4e12))
_SHORTEST_RUN = 10  # fewer consecutive integers may well be sorted measurements


class Columned(Protocol):
    """A model or a table, whose columns another table must supply."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def named(self) -> bool: ...

    @property
    def input_width(self) -> int: ...


@dataclass(frozen=True)
class Selection:
    """Positions of columns by role. Until it is `settled`, the values may rule features out."""

    features: tuple[int, ...]
    ignored: dict[int, str]
    weights: int | None
    truth: int | None
    settled: bool

    @property
    def numeric(self) -> tuple[int, ...]:
        return self.features if self.weights is None else (*self.features, self.weights)

    @property
    def text(self) -> tuple[int, ...]:
        return () if self.truth is None else (self.truth,)


def select(heading: Heading, options: ReadOptions, like: Columned | None) -> Selection:
    """Give each column its role, as far as the heading tells."""
    finder = Finder(heading.names)
    weights = None if options.weights is None else finder.one(options.weights, "--weights")
    truth = None if options.truth is None else finder.one(options.truth, "--truth")
    reserved = {weights, truth, *_chosen(options.exclude, "--exclude", finder, heading)}
    asked = _chosen(options.columns, "--columns", finder, heading)
    free = [column for column in asked or range(len(heading.names)) if column not in reserved]
    ignored = {} if asked else {c: heading.not_numeric[c] for c in free if c in heading.not_numeric}
    features = [column for column in free if column not in ignored]
    settled = bool(asked) or heading.plain
    if like and not asked and (shared := _shared_columns(heading, like, features)):
        features, ignored, settled = shared, {}, True
    return _nonempty(Selection(tuple(features), ignored, weights, truth, settled), heading)


def settle(selection: Selection, heading: Heading, values: Matrix) -> Selection:
    """Leave out the features whose `values` show them to be no measurements."""
    if selection.settled:
        return selection
    features = selection.features
    blanks, bad = _count_gaps(values)
    filled = len(values) - blanks
    ignored = dict(selection.ignored)
    for i, column in enumerate(features):
        if not filled[i]:
            ignored[column] = "empty"
        elif column in heading.unseen and 2 * bad[i] > filled[i]:
            ignored[column] = "text"
    # Neither rule may take the last measurement.
    sparse = {c: "mostly empty" for i, c in enumerate(features) if blanks[i] > filled[i]}
    counters = {
        column: reason
        for i, column in enumerate(features)
        if not bad[i] and (reason := _why_identifier(heading, column, values[:, i]))
    }
    for rule in counters, sparse:
        if set(features) - set(ignored) - set(rule):
            ignored = rule | ignored
    kept = tuple(column for column in features if column not in ignored)
    return _nonempty(replace(selection, features=kept, ignored=ignored, settled=True), heading)


class Finder:
    """Finds columns by name, in any letter case, or by position from 1."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = {name: column for column, name in enumerate(names)}

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self._names):
            columns.setdefault(_folded(name), []).append(column)
        return columns

    def named(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        found = self._by_folded_name.get(_folded(name), [])
        if len(found) > 1:
            twins = listing([self._names[column] for column in found])
            raise UsageError(f"{name!r} could be any of {twins}. Give its exact letter case.")
        return found[0] if found else None

    def find(self, word: str, flag: str) -> int | None:
        by_name = self.named(word)
        if not (word.strip().isdecimal() and 1 <= int(word[:20]) <= len(self._names)):
            return by_name
        position = int(word) - 1
        if by_name not in (None, position):
            raise UsageError(
                f"{flag} {word} is both the name of one column and the position of another, "
                f"{self._names[position]!r}. Rename that column."
            )
        return position

    def one(self, word: str, flag: str) -> int:
        if (column := self.find(word, flag)) is None:
            kind = "column or file" if flag == "--weights" else "column"
            raise UsageError(f"{flag}: no {kind} {word!r}. The columns are {listing(self._names)}.")
        return column

    def many(self, words: Sequence[str], flag: str) -> list[int]:
        if len(words) > 1 and (whole := self._exact.get(",".join(words))) is not None:
            return [whole]  # one name with commas in it
        return list(dict.fromkeys(self.one(word, flag) for word in words))


def listing(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _chosen(words: Sequence[object], flag: str, finder: Finder, heading: Heading) -> list[int]:
    """From Python, anything but text must be a DataFrame's label: 2 is never read as a position."""
    if all(isinstance(word, str) for word in words):
        return finder.many(list(map(str, words)), flag)
    labels = map(str, range(len(heading.names))) if heading.numbered else heading.names
    columns = {label: column for column, label in enumerate(labels)}
    if unknown := [word for word in words if str(word) not in columns]:
        raise UsageError(
            f"{flag}: no column has the label {unknown[0]}. Give names, or positions from 1 as "
            f"text, such as '1'. The columns are {listing(heading.names)}."
        )
    return list(dict.fromkeys(columns[str(word)] for word in words))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _shared_columns(heading: Heading, like: Columned, numeric: list[int]) -> list[int] | None:
    """The columns of `like`, or None if they cannot be told before identifiers are left out."""
    finder = Finder(heading.names)
    found = [finder.named(name) for name in like.columns]
    chosen = [column for column in found if column is not None]
    if not (like.named and heading.named):
        # A model of an unnamed table has positions for names. They hold if they pick among the
        # columns, or if this table is as wide as that one.
        is_choice = chosen != list(range(len(chosen))) or like.input_width == len(heading.names)
        if is_choice and len(chosen) == len(found) and not isinstance(like, Table):
            return chosen
        return numeric if len(numeric) == len(found) else None
    if lacking := [name for name, at in zip(like.columns, found, strict=True) if at is None]:
        raise DataError(
            f"No column is named {listing(lacking)}. The columns are {listing(heading.names)}. "
            "Rename them, or list their stand-ins in order with --columns."
        )
    return chosen


def _nonempty(selection: Selection, heading: Heading) -> Selection:
    if selection.features:
        return selection
    reasons = [f"{heading.names[c][:40]!r} ({why})" for c, why in selection.ignored.items()]
    found = f" Left out: {', '.join(reasons[:8])}." if reasons else ""
    raise DataError(
        f"No numeric column is left to cluster.{found} "
        "If the table has one, check --delimiter, --decimal and --exclude."
    )


def _count_gaps(values: Matrix) -> tuple[Matrix, Matrix]:
    """Blank cells and bad cells per column."""
    blanks, bad = np.zeros((2, values.shape[1]))
    blocks = [values[rows] for rows in row_blocks(*values.shape)]
    for block, whole in zip(
        blocks, parallel_map(lambda b: np.isfinite(b).all(), blocks), strict=True
    ):
        if not whole:
            blanks += np.isnan(block).sum(0)
            bad += np.isinf(block).sum(0)
    return blanks, bad


def _is_time(values: Matrix) -> bool:
    return any(((low < values) & (values < high)).all() for low, high in _DATE_RANGES)


def _is_distinct(values: Matrix) -> bool:
    return len(np.unique(values)) >= 0.9 * len(values)


# A name, the reason that it suggests, and the test that the column's whole numbers must pass.
_NAME_RULES: tuple[tuple[re.Pattern[str], str, Callable[[Matrix], object]], ...] = (
    (_INDEX_NAME, "row index", lambda _: True),
    (_LABELS_NAME, "earlier labels", lambda values: values.min() >= -1),
    (_CODE_NAME, "identifier", lambda _: True),
    (_ID_NAME, "identifier", _is_distinct),
    (_PHONE_NAME, "identifier", lambda values: values.min() >= _LEAST_PHONE_NUMBER),
    (_COUNTER_NAME, "running number", lambda values: (values[1:] > values[:-1]).all()),
)


def _why_identifier(heading: Heading, column: int, values: Matrix) -> str | None:
    name = heading.names[column]
    if _DATE_NAME.search(name) and _is_time(values[~np.isnan(values)]):
        return "dates"
    is_index = heading.indexed and column == 0
    rules = [(reason, holds) for pattern, reason, holds in _NAME_RULES if pattern.fullmatch(name)]
    starts_a_run = float(values[:2][-1]) - float(values[0]) == 1
    if not (is_index or rules or starts_a_run):
        return None
    present = values[~np.isnan(values)]
    if not len(present) or (present != np.rint(present)).any():
        return None
    if is_index:
        return "row index"
    is_run = starts_a_run and len(present) >= _SHORTEST_RUN and (np.diff(present) == 1).all()
    reasons = (reason for reason, holds in rules if holds(present))
    return next(reasons, "running number" if is_run else None)
