"""One pass through a log, in memory that grows with its keys alone."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ...kinds.category import Category
from ...kinds.cells import na_numbers, na_spellings
from ...kinds.date import Date
from ...runtime.arrays import Floats, Indices
from ...runtime.progress import announce
from ...runtime.threads import thread_count
from ..decoder import Decoder
from ..readers.reader import Heading, ParsedRows, Reader
from .days import days_of_numbers, days_of_text
from .numbering import Numbering
from .plan import Rollup
from .tallies import Amounts, Words, grown, surely_varies

BATCH_ROWS = 1 << 18  # or as many as there are keys, since each batch also passes over those


class Sweep:
    """Tallies the columns of a plan. Key 0 takes the rows that have none.

    A plan that is only a `draft` gives up each column of words as soon as it proves useless.
    """

    def __init__(self, plan: Rollup, heading: Heading, na: Sequence[str], draft: bool) -> None:
        self._at = at = {name: column for column, name in enumerate(heading.names)}
        self._plan, self._is_draft = plan, draft
        self._marks = marks = na_spellings(na)
        self._codes = na_numbers(na)
        marks |= {f"{code:.15g}" for code in self._codes}
        self.keys = Numbering(Category(), marks, ignores_case=False)
        self.counts, self.firsts = np.zeros((2, 0), np.int64)
        self.latest, self.rows = np.zeros(0), 0
        self.faults: dict[int, int] = {}  # the first row that each column could not read
        self.blanked: dict[str, list[float]] = {}  # those of the plan's codes that occur
        self.amounts = {name: Amounts(name in plan.numbers) for name in plan.numeric}
        self.spend = Amounts(may_be_constant=False)
        self.words = {
            name: Words(_category(plan, name), marks, name in plan.words, plan.shares.get(name))
            for name in dict.fromkeys([*plan.words, *plan.shares])
        }
        kinds = {at[name]: plan.kinds[name] for name in self.amounts if name in plan.kinds}
        self._decoder, dates = Decoder(heading, kinds, na), [plan.date] if plan.date else []
        self._numeric = [at[name] for name in (*self.amounts, *dates) if name not in plan.kinds]
        worded = (plan.key, *self.words, *(name for name in dates if name in plan.kinds))
        self._worded = [at[name] for name in worded]

    def run(self, reader: Reader) -> None:
        """A batch is tallied while the next is read."""
        with ThreadPoolExecutor(1) as pool:
            running: Future[None] | None = None
            for batch in self._batches(reader):
                if running:
                    running.result()
                running = pool.submit(self._add, batch)
                if thread_count() == 1:
                    running.result()
            if running:
                running.result()

    def _batches(self, reader: Reader) -> Iterator[list[ParsedRows]]:
        batch: list[ParsedRows] = []
        rows = done = 0
        for block in reader.blocks(self._numeric, [*self._worded, *self._decoder.sources]):
            batch += [block] if len(block.values) else []
            rows, done = rows + len(block.values), done + len(block.values)
            announce("Rolling up", done, max(done, reader.expected_rows))
            if rows >= max(BATCH_ROWS, len(self.counts)):
                yield batch
                batch, rows = [], 0
        if batch:
            yield batch

    def _add(self, batch: list[ParsedRows]) -> None:
        texts = {c: [block.texts[at] for block in batch] for at, c in enumerate(self._worded)}
        keys = self.keys(texts[self._worded[0]]).astype(np.intp)
        count = len(self.keys)
        self.counts, self.firsts = grown(self.counts, count), grown(self.firsts, count, 2**62)
        new = np.flatnonzero((self.counts == 0).take(keys))
        np.minimum.at(self.firsts, keys[new], self.rows + new)
        self.counts += np.bincount(keys, minlength=count)
        numbers = self._numbers(batch)
        for name, amounts in self.amounts.items():
            column = self._at[name]
            numbers[column] = self._checked(column, numbers[column], keys)
            codes = self._plan.codes.get(name)
            if codes and (is_code := np.isin(numbers[column], codes)).any():
                met = np.union1d(self.blanked.get(name, []), numbers[column][is_code])
                self.blanked[name] = met.tolist()
                numbers[column] = np.where(is_code, np.nan, numbers[column])
            amounts.add(keys, count, numbers[column])
        if self._plan.spend:
            prices, quantities = (numbers[self._at[name]] for name in self._plan.spend)
            self.spend.add(keys, count, prices * quantities)
        for name, words in list(self.words.items()):
            words.add(keys, count, texts[self._at[name]])
            if self._is_draft and words.kept and surely_varies(*words.changes(self.counts)):
                words.kept = False
            if self._is_draft and not (words.kept or words.has_shares):
                del self.words[name]
        if name := self._plan.date or "":
            kind, column = self._plan.kinds.get(name), self._at[name]
            if isinstance(kind, Date):
                days = days_of_text(texts[column], kind, self._marks)
            else:
                days = days_of_numbers(numbers[column])
            self.latest = grown(self.latest, count, -np.inf)
            np.maximum.at(self.latest, keys, np.fmax(self._checked(column, days, keys), -np.inf))
        self.rows += len(keys)

    def _numbers(self, batch: list[ParsedRows]) -> dict[int, Floats]:
        values = np.concatenate([block.values for block in batch], dtype=np.float64)
        if self._codes:
            values[np.isin(values, self._codes)] = np.nan
        decoded = [self._decoder(block.texts[len(self._worded) :]) for block in batch]
        plain = dict(zip(self._numeric, np.ascontiguousarray(values.T), strict=True))
        return plain | {c: np.concatenate([own[c] for own in decoded]) for c in decoded[0]}

    def _checked(self, column: int, values: Floats, keys: Indices) -> Floats:
        if not (is_bad := np.isinf(values)).any():
            return values
        if (counted := is_bad & (keys > 0)).any():
            self.faults.setdefault(column, self.rows + int(counted.argmax()))
        return np.where(is_bad, np.nan, values)


def _category(plan: Rollup, name: str) -> Category:
    kind = plan.kinds.get(name)
    return kind if isinstance(kind, Category) else Category()
