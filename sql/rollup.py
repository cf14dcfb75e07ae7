"""A log's roll-up as GROUP BY, with the columns of `tabular.per.result`."""

from collections import Counter
from typing import NamedTuple

from ..kinds.category import Category
from ..kinds.kind import NUMBER
from ..kinds.sql import category_spellings, double, figure, is_among, lowered
from ..tabular.per.days import (
    FEWEST_KEYS,
    GRACE_DAYS,
    LAST_UNIX_SECOND,
    NEAR_RANK,
    SPREADSHEET_1970,
)
from ..tabular.per.plan import COUNT, DAYS_SINCE_LAST, SPEND, Rollup, share_name
from ..tabular.readers.reader import claim_name
from .layouts import Lines, in_a_chain, select
from .writer import PREFIX, SOURCE, Writer

ROLLED_UP = f"{PREFIX}rolled_up"
_GROUPED, _LAST, _DAY = f"{PREFIX}grouped", f"{PREFIX}last", f"{PREFIX}last_day"


class Made(NamedTuple):
    """A column of the rolled-up table, and its aggregate."""

    name: str
    expression: str


def rolled_up(sql: Writer, plan: Rollup, table: str) -> tuple[dict[str, Lines], list[str]]:
    """Common table expressions that end in `ROLLED_UP`, and the names of its columns."""
    sql.begin("log")
    given = sql.define(f"{plan.key}_given", sql.column(plan.key))
    key = sql.define(plan.key, f"TRIM(CAST({sql.column(plan.key)} AS TEXT))")
    day = plan.date and sql.define(plan.date, _days(sql, plan, plan.date))
    values = {name: _amount(sql, plan, name) for name in plan.numeric}
    made = [Made(plan.key, _any(sql, given)), Made(COUNT, "COUNT(*)")]
    if day:  # it is the key's last date until the log's is known
        made.append(Made(DAYS_SINCE_LAST, f"MAX({day})"))
    if plan.spend:
        made += _total_and_mean(SPEND, " * ".join(values[name] for name in plan.spend))
    for name in plan.amounts:
        made += _total_and_mean(name, values[name])
    made += [Made(f"{name}_mean", f"AVG({values[name]})") for name in plan.means]
    for name in plan.shares:
        made += _shares(sql, plan, name)
    made += [Made(name, f"AVG({values[name]})") for name in plan.numbers]
    made += [Made(name, _last_word(sql, plan, name, key, day)) for name in plan.words]

    taken = Counter[str]()
    names = [claim_name(own.name, taken) for own in made]
    columns = {sql.identifier(n): sql.lines(m.expression) for n, m in zip(names, made, strict=True)}
    tables = in_a_chain(sql.steps, f"{table} AS {SOURCE}", "", sql.dialect.fence)
    tables[_GROUPED] = [*select(columns, [key]), f"FROM {sql.steps[-1].name}", f"GROUP BY {key}"]
    (has_key,) = sql.lines(f"NOT ({Category().sql_is_blank(sql, f'LOWER({key})')})")
    kept, source = list(columns), _GROUPED
    if day:
        latest, source = kept[2], f"{_GROUPED} CROSS JOIN {_LAST}"
        tables |= _last_day(latest, has_key)
        since = f"FLOOR({_DAY} - {latest} + 5e-9)"  # half a millisecond is rounding
        kept[2] = f"CASE WHEN {latest} > {_DAY} THEN 0 ELSE {since} END AS {latest}"
    tables[ROLLED_UP] = [f"SELECT {', '.join(kept)}", f"FROM {source}", f"WHERE {has_key}"]
    return tables, names


def _last_day(latest: str, has_key: str) -> dict[str, Lines]:
    """As `last_day`, in SQL that every dialect shares. `latest` is a column of `_GROUPED`."""
    ranked, (rank, keys) = f"{PREFIX}ranked", NEAR_RANK
    return {
        ranked: [
            f"SELECT {latest} AS latest, (SELECT MAX({latest}) FROM {_GROUPED}) AS overall,",
            f"  MIN({latest}) OVER () AS earliest, COUNT(*) OVER () AS total,",
            f"  LAG({latest}) OVER (ORDER BY {latest} DESC) AS later,",
            f"  RANK() OVER (ORDER BY {latest} DESC) AS place",
            f"FROM {_GROUPED}",
            f"WHERE {latest} IS NOT NULL AND {has_key}",
        ],
        _LAST: [
            f"SELECT MIN(CASE WHEN total >= {FEWEST_KEYS} AND place <= {rank} + total / {keys}",
            f"  AND COALESCE(later, overall) - latest > latest - earliest + {GRACE_DAYS}",
            f"  THEN latest ELSE overall END) AS {_DAY}",
            f"FROM {ranked}",
        ],
    }


def _any(sql: Writer, value: str) -> str:
    return sql.piece(sql.dialect.any_value.format(value))


def _amount(sql: Writer, plan: Rollup, name: str) -> str:
    value = plan.kinds.get(name, NUMBER).sql(sql, name)
    for code in plan.codes.get(name, ()):
        value = f"NULLIF({value}, {figure(code)})"
    return sql.define(name, value)


def _total_and_mean(name: str, value: str) -> list[Made]:
    return [
        Made(f"{name}_total", f"COALESCE(SUM({value}), 0)"),
        Made(f"{name}_mean", f"AVG({value})"),
    ]


def _shares(sql: Writer, plan: Rollup, name: str) -> list[Made]:
    word, made = sql.define(f"{name}_word", f"RTRIM({lowered(sql, name)}, '.')"), []
    for value, forms in zip(plan.shares[name], category_spellings(plan.shares[name]), strict=True):
        has = is_among(sql, word, (own.rstrip(".") for own in forms))
        share = f"AVG(CASE WHEN {has} THEN {double(1)} ELSE 0 END)"
        made.append(Made(share_name(name, value), share))
    return made


def _last_word(sql: Writer, plan: Rollup, name: str, key: str, day: str | None) -> str:
    """A table's rows have no order, so the last is the latest. It keeps the column's type."""
    kind = plan.kinds.get(name)
    is_blank = (kind if isinstance(kind, Category) else Category()).sql_is_blank
    cell = f"CASE WHEN {is_blank(sql, lowered(sql, name))} THEN NULL ELSE {sql.column(name)} END"
    word = sql.define(name, cell)
    if sql.dialect.latest:
        return sql.piece(sql.dialect.latest.format(word, day or "0"))
    order = f"{word} IS NULL, {f'{day} DESC NULLS LAST, ' if day else ''}CAST({word} AS TEXT)"
    last = f"FIRST_VALUE({word}) OVER (PARTITION BY {key} ORDER BY {order})"
    return _any(sql, sql.define(f"{name}_last", last))


def _days(sql: Writer, plan: Rollup, name: str) -> str:
    """Numbers go by their size, as in `days_of_numbers`."""
    if name in plan.kinds:
        return sql.days(name)
    number = sql.define(f"{name}_number", sql.number(name))
    date = sql.define(
        "yyyymmdd", f"CASE WHEN {number} > 1e6 THEN {number} ELSE {number} * 100 + 1 END"
    )
    # Years that start in March have their leap day last.
    months = sql.define("months", f"FLOOR({date} / 100) - 88 * FLOOR({date} / 10000) - 3")
    years = sql.define("years", f"FLOOR({months} / 12)")
    calendar = (
        f"365 * {years} + FLOOR({years} / 4) - FLOOR({years} / 100) + FLOOR({years} / 400) "
        f"+ FLOOR((153 * ({months} - 12 * {years}) + 2) / 5) "
        f"+ {date} - 100 * FLOOR({date} / 100) - 719469"
    )
    unix = " ".join(
        f"WHEN {number} <= {LAST_UNIX_SECOND * unit:g} THEN {number} / {86_400 * unit:g}"
        for unit in (1, 1e3, 1e6, 1e9)
    )
    return (
        f"CASE WHEN {number} < 1e5 THEN {number} - {SPREADSHEET_1970} "
        f"WHEN {number} <= 1e8 THEN {calendar} {unix} END"
    )
