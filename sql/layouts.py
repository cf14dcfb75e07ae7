"""Steps as a query's lines. No helper column may show, though the table's columns are unknown."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from .dialects import Layout
from .writer import PREFIX, SOURCE, Step, Writer

Lines = list[str]
Columns = Mapping[str, Lines]  # expressions by their names in SQL


def labelled(sql: Writer, before: dict[str, Lines], table: str, added: Columns) -> Lines:
    """The table's columns, and those `added`, which use only the last step's one helper.

    `before` are common table expressions that come first.
    """
    source, steps = f"{table} AS {SOURCE}", sql.steps
    if sql.dialect.layout is Layout.EXCLUDE:
        helpers = ", ".join(name for step in steps for name in step.columns)
        others = [f"* {sql.dialect.exclude} (", *_indented(textwrap.wrap(helpers, 92)), ")"]
        chain = before | in_a_chain(steps, source, "*")
        return [*_with(chain), *select(added, others), f"FROM {steps[-1].name}"]
    head = [*_with(before), *select(added, [f"{SOURCE}.*"]), f"FROM {source}"]
    fence = sql.dialect.fence
    if sql.dialect.layout is Layout.LATERAL:
        for step in steps:
            inner = _indented([*select(step.columns), fence])
            head += ["CROSS JOIN LATERAL (", *inner, f") AS {step.name}"]
        return head
    # SQLite has no lateral join, but a table-valued function may use the row to its left.
    (last,) = steps[-1].columns
    inner = [*_with(in_a_chain(steps, "", "", fence)), f"SELECT {last} FROM {steps[-1].name}"]
    return [*head, "CROSS JOIN JSON_EACH((", *_indented(inner), f")) AS {PREFIX}found"]


def in_a_chain(steps: Sequence[Step], source: str, kept: str, fence: str = "") -> dict[str, Lines]:
    """Each step with the columns of the one before. The first has `kept` of any `source`."""
    chain = {}
    for step in steps:
        lines = [*select(step.columns, [kept] if kept else []), source and f"FROM {source}", fence]
        chain[step.name], source, kept = list(filter(None, lines)), step.name, "*"
    return chain


def select(columns: Columns, first: Sequence[str] = ()) -> Lines:
    items = [[*lines[:-1], f"{lines[-1]} AS {name}"] for name, lines in columns.items()]
    return ["SELECT", *_indented(_with_commas([list(first), *items] if first else items))]


def _with(tables: Mapping[str, Lines]) -> Lines:
    lines = _with_commas([[f"{name} AS (", *_indented(own), ")"] for name, own in tables.items()])
    return [f"WITH {lines[0]}", *lines[1:]] if lines else []


def _with_commas(items: Sequence[Lines]) -> Lines:
    ended = [[*lines[:-1], f"{lines[-1]},"] for lines in items[:-1]]
    return [line for lines in (*ended, *items[-1:]) for line in lines]


def _indented(lines: Iterable[str]) -> Lines:
    return [f"  {line}" for line in lines]
