"""The query of `kseed sql` in DuckDB, beside `kseed assign`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import KSEED, print_table, process_cost

ROWS, K = 10_000_000, 8

DUCKDB = """
import sys, duckdb
table, query, out = sys.argv[1:]
duckdb.sql(f"CREATE VIEW data AS FROM '{table}'")
columns = "*" if out.endswith(".parquet") else "cluster"
duckdb.sql(f"COPY (SELECT {columns} FROM ({open(query).read()})) TO '{out}'")
"""


def customers(rows: int, categories: int) -> pd.DataFrame:
    """Ten numbers, of which three have long tails, and categories of five values."""
    rng = np.random.default_rng(0)
    truth = rng.integers(K, size=rows)
    frame = pd.DataFrame()
    for name in "abcdefghij":
        values = rng.normal(size=K)[truth] + rng.normal(0, 0.5, rows)
        frame[name] = (np.exp(values + 3) if name in "abc" else 50 + 10 * values).round(2)
    words = ["North", "South", "East", "West", "Online"]
    for name in "vwxyz"[:categories]:
        codes = (rng.integers(5, size=K)[truth] + (rng.random(rows) < 0.2)) % 5
        frame[name] = pd.Categorical.from_codes(codes, words)
    return frame


def purchases(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    key = rng.integers(rows // 20, size=rows)
    return pd.DataFrame(
        {
            "customer": key,
            "date": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(365, size=rows), "D"),
            "amount": rng.lognormal(2 + key % 3).round(2),
            "channel": pd.Categorical.from_codes(
                (key + rng.integers(2, size=rows)) % 3, ["Web", "Shop", "Phone"]
            ),
            "country": pd.Categorical.from_codes(key % 3, ["NL", "FR", "DE"]),
        }
    )


JOBS = {
    "10 numbers": (lambda rows: customers(rows, 0), []),
    "10 numbers, 5 categories": (lambda rows: customers(rows, 5), []),
    "a log of 500,000 customers": (purchases, ["--per", "customer"]),
}


def prepare(folder: Path, job: str) -> None:
    make, options = JOBS[job]
    table, model = folder / "data.parquet", folder / "model.kseed"
    make(ROWS).to_parquet(table)
    fit = [KSEED, "kmeans", table, "-k", str(K), "--model", model, "-q", *options]
    subprocess.run(fit, check=True, stdout=subprocess.DEVNULL)


def measure(folder: Path) -> list[float]:
    import duckdb

    table, model, query = folder / "data.parquet", folder / "model.kseed", folder / "query.sql"
    query.write_bytes(subprocess.check_output([KSEED, "sql", model, "--dialect", "duckdb"]))
    outs = folder / "assign.parquet", folder / "duckdb.parquet"
    assign = [KSEED, "assign", model, table, "-q"]
    database = [sys.executable, "-c", DUCKDB, table, query]
    commands = (
        [*assign, "--labels", folder / "assign.csv"],
        [*database, folder / "duckdb.csv"],
        [*assign, "--out", outs[0]],
        [*database, outs[1]],
    )
    seconds = [process_cost(command, 2)[0] for command in commands]
    order = "ORDER BY customer" if "rolled_up" in query.read_text() else ""
    wanted, found = (
        duckdb.sql(f"SELECT cluster FROM '{out}' {order}").fetchnumpy()["cluster"] for out in outs
    )
    return [*seconds, int((wanted != found).sum())]


def run(data: Path) -> None:
    def row(job: str) -> list[object]:
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder), job)
            return [job, *measure(Path(folder))]

    print_table(
        f"10M rows, k = {K}, from Parquet, whole process, in seconds",
        ["Table", "Labels: `assign`", "DuckDB", "Table: `assign`", "DuckDB", "Labels that differ"],
        map(row, JOBS),
    )
