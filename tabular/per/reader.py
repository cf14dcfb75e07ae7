"""A log's reader as that of its rolled-up table."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from ...kinds.cells import na_spellings
from ...kinds.date import Date
from ...kinds.kind import NUMBER, Part, Reason
from ...runtime.errors import DataError
from ...runtime.notes import option
from ..builder import bad_cell_advice
from ..columns.cells import FIRST_ROWS, all_cells, with_parts
from ..columns.finder import Finder, listing
from ..options import ReadOptions
from ..readers.reader import Heading, Reader
from ..readers.typed.frame import TableStore
from ..readers.typed.reader import TypedReader
from .days import iso_days
from .draft import draft, named_in, new_codes
from .plan import COUNT, SPEND, RolledUp, Rollup
from .result import columns_of, has_tallied, settled
from .sweep import Sweep


class RolledUpReader(TypedReader):
    """`facts` are fields of the heading that the table's types do not tell."""

    def __init__(self, store: TableStore, facts: dict[str, Any]) -> None:
        super().__init__(store, frozenset())
        self._facts = facts

    @cached_property
    def heading(self) -> Heading:
        return replace(super().heading, **self._facts)


def roll_up(log: Reader, name: str, options: ReadOptions) -> Reader:
    """By the key that `options.per` names, or by the plan that it is."""
    unread: dict[str, list[float]] = {}
    if isinstance(options.per, Rollup):
        plan, heading = _matched(options.per, log.heading)
        if COUNT in heading.names and _is_rolled_up(options.per, heading):
            return log
        unread = new_codes(log, name, options, plan, heading)
        if options.like:  # only a refit may change the plan, which the model's query also follows
            more = {own: [*plan.codes.get(own, ()), *codes] for own, codes in unread.items()}
            plan, unread = replace(plan, codes={**plan.codes, **more}), {}
        sweep, is_draft = _swept(log, _dated(plan, log, heading, options), heading, options), False
    else:
        plan, heading, sweep = _drafted(log, name, options)
        is_draft = True
    _check(sweep, plan, log, heading, name)
    if is_draft and sweep.counts[1:].max() == 1:
        raise DataError(
            f"Each {plan.key!r} has one row, so there is nothing to roll up. Leave out "
            f"{option('per')}."
        )
    if is_draft and not has_tallied(plan := settled(plan, sweep), sweep):
        sweep, is_draft = _swept(log, plan, heading, options), False
    is_numeric = heading.names.index(plan.key) not in heading.not_numeric
    found = columns_of(plan, sweep, is_draft, is_numeric)
    table, names = pa.table(found.arrays), list(found.arrays)
    declared: dict[int, str | Date] = {0: Reason.IDENTIFIER}
    for at, word in enumerate(plan.words, len(names) - len(plan.words)):
        holds = heading.not_numeric.get(column := heading.names.index(word))
        if holds == Reason.CATEGORIES:
            declared[at] = holds
        elif holds is None and column not in heading.unseen and word not in options.categories:
            found.left_out[at] = Reason.IDENTIFIER
    excluded = {heading.names[column]: () for column in named_in(heading, options.exclude)}
    notes = _notes(plan, sweep, heading, excluded, isinstance(options.per, str)) + found.notes
    if unread:
        found.warnings.append(
            f"The model takes {_listed(unread)} as a number. If it stands for a blank, name it "
            f"with {option('na')}."
        )
    facts = {
        "groups": found.groups | excluded,
        "spread": tuple(found.shares),
        "left_out": found.left_out,
        "notes": (*log.heading.notes, *notes, *found.warnings),
        "rolled_up": RolledUp(plan, table, log.heading.headers, log.heading.names, found.warnings),
    }
    return RolledUpReader(replace(TableStore.of(table, name), declared=declared), facts)


def _drafted(log: Reader, name: str, options: ReadOptions) -> tuple[Rollup, Heading, Sweep]:
    """The columns that the first rows misjudged get a second look, at all their cells."""
    again: Collection[int] = ()
    while True:
        plan, heading = draft(log, name, options, again)
        plan = _dated(plan, log, heading, options, bool(again))
        sweep = _swept(log, plan, heading, options, is_draft=True)
        if again or not sweep.faults:
            return plan, heading, sweep
        again = {heading.sources.get(column, column) for column in sweep.faults}


def _swept(
    log: Reader, plan: Rollup, heading: Heading, options: ReadOptions, is_draft: bool = False
) -> Sweep:
    sweep = Sweep(plan, heading, options.na, is_draft)
    sweep.run(log)
    pa.default_memory_pool().release_unused()
    return sweep


def _dated(
    plan: Rollup, log: Reader, heading: Heading, options: ReadOptions, by_all: bool = False
) -> Rollup:
    """With the format of its dates. A sorted log's first ones may not tell day from month."""
    if plan.date is None or not isinstance(kind := plan.kinds.get(plan.date), Date):
        return plan
    column, marks = heading.names.index(plan.date), na_spellings(options.na)
    fitted = None
    for block in (block for block in log.blocks((), [column]) if len(block.values)):
        if iso_days(block.texts[0]) is not None and kind.format is None:
            fitted = kind
        elif not by_all:
            with suppress(DataError):
                fitted = kind.fitted(
                    list(set(block.texts[0].at(slice(FIRST_ROWS)))), plan.date, marks
                )
        break
    fitted = fitted or kind.fitted(list(all_cells(log, [column])[column]), plan.date, marks)
    return replace(plan, kinds={**plan.kinds, plan.date: fitted})


def _matched(plan: Rollup, heading: Heading) -> tuple[Rollup, Heading]:
    """A model's plan less the columns that this log lacks, and the log under the plan's names."""
    finder, names = Finder(heading.names), list(heading.names)
    parts = {name: kind for name, kind in plan.kinds.items() if isinstance(kind, Part)}
    sources = (part.source for part in parts.values())
    for name in (plan.key, plan.date, *plan.numeric, *plan.words, *plan.shares, *sources):
        if name and name not in names and (column := finder.named(name)) is not None:
            names[column] = name
    if plan.key not in names:
        raise DataError(
            f"The model rolls a log up per {plan.key!r}, but the columns are {listing(names)}. "
            "Rename the key's column."
        )
    parts = {name: part for name, part in parts.items() if part.source in names}
    heading = with_parts(replace(heading, names=tuple(names)), parts)
    has = set(heading.names).__contains__
    kinds = dict(plan.kinds)
    if plan.date and has(plan.date):  # one log may have text where the other has numbers
        is_text = names.index(plan.date) in heading.not_numeric
        kinds = (
            {plan.date: Date()} | kinds
            if is_text
            else {n: k for n, k in kinds.items() if n != plan.date}
        )
    found = Rollup(
        plan.key,
        plan.date if has(plan.date) else None,
        amounts=list(filter(has, plan.amounts)),
        means=list(filter(has, plan.means)),
        numbers=list(filter(has, plan.numbers)),
        words=list(filter(has, plan.words)),
        spend=plan.spend if all(map(has, plan.spend)) else [],
        shares={name: values for name, values in plan.shares.items() if has(name)},
        codes={name: codes for name, codes in plan.codes.items() if has(name)},
        kinds=kinds,
    )
    return found, heading


def _is_rolled_up(plan: Rollup, heading: Heading) -> bool:
    """Whether a table with a count is an earlier result: it has none of the columns that vary."""
    return not {plan.date, *plan.amounts, *plan.means, *plan.shares} & set(heading.names)


def _check(sweep: Sweep, plan: Rollup, log: Reader, heading: Heading, name: str) -> None:
    if not sweep.counts[1:].any():
        raise DataError(f"No row of {name} has a value of {plan.key!r}.")
    if not sweep.faults:
        return
    column, *others = sorted(sweep.faults, key=sweep.faults.__getitem__)
    source = heading.sources.get(column, column)
    where, text = log.locate(sweep.faults[column], source)
    expected = plan.kinds.get(heading.names[column], NUMBER).expected
    raise DataError(
        f"{name}, {where}, column {heading.names[source]!r}: {text[:40]!r} is not {expected}. "
        + bad_cell_advice([heading.names[other] for other in others])
    )


def _notes(
    plan: Rollup, sweep: Sweep, heading: Heading, excluded: Collection[str], is_fresh: bool
) -> list[str]:
    keys = int((sweep.counts[1:] > 0).sum())
    notes = [f"Rolled {sweep.rows:,} rows up to {keys:,}, one for each {plan.key!r}."]
    if sweep.counts[0]:
        notes.append(f"Skipped {sweep.counts[0]:,} of those rows, which have no {plan.key!r}.")
    if sweep.blanked:
        advice = f" {option('raw', True)} keeps them." if is_fresh else ""
        notes.append(f"Read as a blank: {_listed(sweep.blanked)}.{advice}")
    if plan.spend:
        notes.append(f"{SPEND} is {plan.spend[0]!r} times {plan.spend[1]!r}.")
    used = {plan.key, plan.date, *plan.numeric, *plan.words, *plan.shares, *heading.groups}
    if unused := [name for name in heading.names if name not in used and name not in excluded]:
        notes.append(f"Not rolled up, as no amounts or categories: {listing(unused)}.")
    return notes


def _listed(codes: Mapping[str, Sequence[float]]) -> str:
    return "; ".join(f"{', '.join(f'{c:g}' for c in own)} in {n!r}" for n, own in codes.items())
