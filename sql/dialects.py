"""What SQLGlot does not translate: how each database reads a cell, and how it hides helpers."""

from dataclasses import dataclass
from enum import Enum, auto

_DOUBLE = "CAST({0} AS DOUBLE PRECISION)"
_NO_NAN = f"NULLIF({_DOUBLE}, CAST('NaN' AS DOUBLE PRECISION))"
# SQLite casts any text to a number without complaint, so a JSON path that is none stops the query.
_SQLITE_REST = "WHEN {0} GLOB '*[0-9]*' THEN JSON_EXTRACT('null', 'kseed cannot read ' || {0}) END"
_SQLITE_NUMBER = "WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) " + _SQLITE_REST
_TRUTHS = "WHEN 'true' THEN 1.0 WHEN 'false' THEN 0.0"


class Layout(Enum):
    EXCLUDE = auto()  # steps over the whole table, and SELECT * without their columns
    LATERAL = auto()  # the steps in a lateral subquery for each row
    JSON_EACH = auto()  # the same, as that function's argument


@dataclass(frozen=True)
class Dialect:
    """The templates are in the dialect itself, with {0} for a column."""

    layout: Layout
    days: str  # from 1970, of a date or a timestamp
    number: str
    flag: str = ""  # a number that may also be a boolean, if `number` does not take those
    any_value: str = "ANY_VALUE({0})"
    latest: str = ""  # an aggregate for the value with the highest {1}, which spares a sort
    has_lists: bool = False  # as DuckDB's, which are quicker than CASE and than long sums
    least: str = "LEAST"
    exclude: str = "EXCLUDE"
    fence: str = ""  # keeps the planner from copying a step's expressions into each later use
    longest_name: int | None = None  # in bytes, where longer names are cut short
    ignores_case: bool = True  # in quoted names


DIALECTS = {
    "postgres": Dialect(
        Layout.LATERAL,
        days=f"{_DOUBLE.format('EXTRACT(EPOCH FROM {0})')} / 86400",
        number=_NO_NAN,
        flag=_NO_NAN.format("REPLACE(REPLACE(CAST({0} AS TEXT), 'true', '1'), 'false', '0')"),
        any_value="(ARRAY_AGG({0}))[1]",
        fence="OFFSET 0",
        longest_name=63,
        ignores_case=False,
    ),
    "duckdb": Dialect(
        Layout.EXCLUDE,
        has_lists=True,
        latest="COALESCE(ARG_MAX({0}, {1}), MIN({0}))",
        days="EPOCH({0}) / 86400",
        number="NULLIF(CAST({0} AS DOUBLE), 'NaN')",
    ),
    "sqlite": Dialect(
        Layout.JSON_EACH,
        days="CASE WHEN {0} GLOB '[0-9][0-9][0-9][0-9]-*' AND JULIANDAY({0}) > 0 "
        "THEN ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3) / 86400 " + _SQLITE_REST,
        number=f"CASE {_SQLITE_NUMBER}",
        flag=f"CASE LOWER({{0}}) {_TRUTHS} ELSE CASE {_SQLITE_NUMBER} END",
        any_value="MIN({0})",
        least="MIN",
        fence="LIMIT -1 OFFSET 0",
    ),
    "bigquery": Dialect(
        Layout.EXCLUDE,
        days="UNIX_MICROS(CAST({0} AS TIMESTAMP)) / 86400e6",
        number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
        flag="CASE LOWER(CAST({0} AS STRING)) WHEN 'nan' THEN NULL "
        f"{_TRUTHS} ELSE CAST(CAST({{0}} AS STRING) AS FLOAT64) END",
        exclude="EXCEPT",
    ),
    "databricks": Dialect(
        Layout.EXCLUDE,
        days="UNIX_MICROS(CAST({0} AS TIMESTAMP)) / 86400e6",
        number="NANVL(CAST({0} AS DOUBLE), NULL)",
        exclude="EXCEPT",
    ),
    "snowflake": Dialect(
        Layout.EXCLUDE,
        days="DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_NTZ)) / CAST(86400e6 AS DOUBLE)",
        number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
        flag="CASE LOWER(CAST({0} AS VARCHAR)) WHEN 'nan' THEN NULL "
        f"{_TRUTHS} ELSE CAST(CAST({{0}} AS VARCHAR) AS DOUBLE) END",
        ignores_case=False,
    ),
}
