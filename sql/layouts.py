"""Steps as a query's lines. No helper column may show, though the table's columns are unknown."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from .dialects import Layout
from .writer import PREFIX, SOURCE, Step, Writer

Lines = list[str]
Columns = Mapping[str, Lines]  # expressions by their names in SQL
_FOUND = f"{PREFIX}found"


def labelled(sql: Writer, before: dict[str, Lines], table: str, added: Columns) -> Lines:
    """The table's columns, and those `added`, which use only the `result`.

    `before` are common table expressions that come first.
    """
    source, steps = f"{table} AS {SOURCE}", sql.steps
    if sql.dialect.layout is Layout.EXCLUDE:
        helpers = ", ".join(name for step in steps for name in step.columns)
        others = [f"* {sql.dialect.exclude} (", *_indented(textwrap.wrap(helpers, 92)), ")"]
        chain = before | in_a_chain(steps, source, "*")
        return [*_with(chain), *select(added, others), f"FROM {steps[-1].name}"]
    head = [*_with(before), *select(added, [f"{SOURCE}.*"]), f"FROM {source}"]
    (last,) = steps[-1].columns
    tables = _with(in_a_chain(steps, "", "", sql.dialect.fence))
    inner = _indented([*tables, f"SELECT {last} AS value FROM {steps[-1].name}"])
    # SQLite has no lateral join, but a table-valued function may use the row to its left.
    start, end = (
        ("LATERAL (", ")") if sql.dialect.layout is Layout.LATERAL else ("JSON_EACH((", "))")
    )
    return [*head, f"CROSS JOIN {start}", *inner, f"{end} AS {_FOUND}"]


def result(sql: Writer, last: str) -> str:
    """What the outer SELECT calls the last step's one helper."""
    return last if sql.dialect.layout is Layout.EXCLUDE else f"{_FOUND}.value"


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
