"""`kseed sql` as a process."""

import subprocess
import sys

import pandas as pd
from command import run
from databases import duck, sqlite
from segments import CUSTOMERS


def test_the_command_prints_the_query(tmp_path):
    model, frame = tmp_path / "m.kseed", pd.read_csv(CUSTOMERS)
    labels = run("kmeans", CUSTOMERS, "-k", 4, "--model", model).labels.tolist()
    assert duck(frame, "data", run("sql", model).out).sort_values(
        "customer_id"
    ).cluster.tolist() == [labels[row] for row in frame.customer_id.argsort()]
    query = run("sql", model, "--table", 'main."a.b"', "--dialect", "sqlite").out
    assert sqlite(frame, "a.b", query).cluster.tolist() == labels


def test_other_runs_do_not_load_sqlglot():
    code = "import sys, kseed.cli.fit, kseed.cli.assign; sys.exit('sqlglot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
