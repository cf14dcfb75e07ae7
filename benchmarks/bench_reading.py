"""Reading tables and handing them back, beside pandas."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from timing import best_time, print_table, process_cost
from workloads import mixture

from kseed.tabular.options import ReadOptions
from kseed.tabular.read import read_table
from kseed.tabular.readers.formats import open_reader
from kseed.tabular.sources.source import open_source
from kseed.tabular.writers.arrays import write_labels
from kseed.tabular.writers.table import write_table

ROWS, COLUMNS = 1_000_000, 16
_READ = """
import sys
from kseed.tabular.read import read_blocks, read_table
from kseed.tabular.sources.source import open_source
with open_source(sys.argv[1]) as source:
    print({})
"""
READ_WHOLE = _READ.format("read_table(source).values.sum()")
READ_BLOCKS = _READ.format("sum(block.values.sum() for block in read_blocks(source))")


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_files(folder)
        reading(folder)
        beside_arrow(folder)
        memory(folder)
        writing(folder)


def make_files(folder: Path) -> None:
    X, truth = mixture(ROWS, COLUMNS, 20)
    np.save(folder / "plain.npy", X)
    names = [f"v{column}" for column in range(COLUMNS)]
    rounded = pa.table(list(X.round(6).T), names)
    pyarrow.csv.write_csv(rounded, folder / "plain.csv")
    pyarrow.csv.write_csv(pa.table(list(X.T), names), folder / "exact.csv")
    german = (folder / "plain.csv").read_bytes().translate(bytes.maketrans(b",.", b";,"))
    (folder / "german.csv").write_bytes(german)
    mixed = rounded.add_column(0, "id", pa.array(np.arange(ROWS)))
    mixed = mixed.add_column(1, "name", pa.array([f"Doe, J. {row}" for row in range(ROWS)]))
    mixed = mixed.append_column("group", pa.array([f"group {label}" for label in truth]))
    pyarrow.csv.write_csv(mixed, folder / "mixed.csv")
    survey, rng = rounded.select(range(10)), np.random.default_rng(0)
    for column in range(5):
        levels = np.array([f"level {level}" for level in range(3 + 4 * column)])
        survey = survey.append_column(f"c{column}", pa.array(rng.choice(levels, ROWS)))
    pyarrow.csv.write_csv(survey, folder / "categories.csv")


def read(path: Path) -> np.ndarray:
    with open_source(str(path)) as source:
        return read_table(source).values


def reading(folder: Path) -> None:
    def row(title: str, name: str, **settings: str) -> list:
        def with_pandas() -> np.ndarray:
            return pd.read_csv(folder / name, **settings).filter(regex=r"^v\d").to_numpy()

        ours, values = best_time(lambda: read(folder / name), repeats=7)
        theirs, expected = best_time(with_pandas, repeats=7)
        np.testing.assert_allclose(values[::100], expected[::100], atol=1e-12)
        return [title, ours, theirs, theirs / ours]

    rows = [
        row("six decimals", "plain.csv"),
        row("every digit", "exact.csv"),
        row("semicolons and decimal commas", "german.csv", sep=";", decimal=","),
        row("an ID and two quoted text columns", "mixed.csv"),
    ]
    print_table("A 1M x 16 CSV to a matrix", ["File", "kseed (s)", "pandas (s)", "Ratio"], rows)


def beside_arrow(folder: Path) -> None:
    def row(title: str, name: str, numeric: range, text: range) -> list:
        def with_kseed() -> None:
            with open_source(str(folder / name)) as source:
                open_reader(source, ReadOptions()).whole(numeric, text)

        def with_arrow() -> None:
            coded = pyarrow.csv.ConvertOptions(auto_dict_encode=True)
            pyarrow.csv.read_csv(folder / name, convert_options=coded)

        jobs = with_kseed, with_arrow, lambda: pd.read_csv(folder / name)
        return [title, *(best_time(job)[0] for job in jobs)]

    rows = [
        row("16 numbers", "plain.csv", range(COLUMNS), range(0)),
        row("10 numbers and 5 categories", "categories.csv", range(10), range(10, 15)),
    ]
    print_table("1M rows of CSV", ["Columns", "kseed (s)", "Arrow alone (s)", "pandas (s)"], rows)


def memory(folder: Path) -> None:
    def row(title: str, script: str, name: str) -> list:
        peak = process_cost([sys.executable, "-c", script, folder / name], repeats=1)[1]
        return [title, peak, peak / (ROWS * COLUMNS * 8 / 1e6)]

    rows = [
        row("CSV", READ_WHOLE, "plain.csv"),
        row("CSV with an ID and text", READ_WHOLE, "mixed.csv"),
        row("CSV in blocks", READ_BLOCKS, "plain.csv"),
        row("NPY", READ_WHOLE, "plain.npy"),
        row("NPY in blocks", READ_BLOCKS, "plain.npy"),
    ]
    print_table("Peak memory of a process that reads 1M x 16", ["Input", "MB", "Matrices"], rows)


def writing(folder: Path) -> None:
    labels = np.random.default_rng(0).integers(100, size=10 * ROWS)
    table, out = folder / "plain.csv", folder / "out.csv"

    def table_with_kseed() -> None:
        with open_source(str(table)) as source, out.open("wb") as file:
            read_table(source)
            write_table(file, str(out), source, ReadOptions(), [{"cluster": labels[:ROWS]}])

    def table_with_pandas() -> None:
        pd.read_csv(table).assign(cluster=labels[:ROWS]).to_csv(out, index=False)

    def labels_with_kseed() -> None:
        with out.open("wb") as file:
            write_labels(file, labels)

    def labels_with_pandas() -> None:
        pd.Series(labels).to_csv(out, index=False, header=False)

    def row(title: str, *jobs) -> list:
        ours, theirs = (best_time(job)[0] for job in jobs)
        return [title, ours, theirs, theirs / ours]

    rows = [
        row("read a 1M x 16 CSV and write it with --out", table_with_kseed, table_with_pandas),
        row("write 10M labels", labels_with_kseed, labels_with_pandas),
    ]
    print_table("Writing", ["Job", "kseed (s)", "pandas (s)", "Ratio"], rows)
