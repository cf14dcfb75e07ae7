"""Real databases that hold a DataFrame and answer a query, each under its dialect's name."""

import os
import sqlite3

import duckdb
import pandas as pd
import psycopg
from psycopg import sql

POSTGRES = "KSEED_TEST_POSTGRES"  # the connection string of a server for the tests


def sqlite(frame, table, query):
    connection = sqlite3.connect(":memory:")
    try:
        frame.to_sql(table, connection, index=False)
        return _frame(connection.execute(query))
    finally:
        connection.close()


def duck(frame, table, query):
    with duckdb.connect() as connection:
        connection.register(table, frame)
        return _frame(connection.execute(query))


def postgres(frame, table, query):
    types = {"b": "boolean", "i": "bigint", "f": "double precision", "M": "timestamp"}
    columns = (
        sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(types.get(dtype.kind, "text")))
        for name, dtype in frame.dtypes.items()
    )
    name = sql.Identifier(table)
    with psycopg.connect(os.environ[POSTGRES]) as connection, connection.cursor() as cursor:
        cursor.execute(
            sql.SQL("CREATE TEMP TABLE {} ({})").format(name, sql.SQL(",").join(columns))
        )
        with cursor.copy(sql.SQL("COPY {} FROM STDIN").format(name)) as copy:
            for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
                copy.write_row(row)
        cursor.execute(sql.SQL("ANALYZE {}").format(name))
        return _frame(cursor.execute(query.encode()))


def _frame(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


DATABASES = {"sqlite": sqlite, "duckdb": duck}
if POSTGRES in os.environ:  # as in .ci/run, which starts a server
    DATABASES["postgres"] = postgres
