"""`sql`: print a saved model as a query."""

from ..features.model_file import read_model
from ..sql.query import query_of
from ..tabular.sources.source import open_source
from ..tabular.writers.destination import Outputs
from .outputs import write_outputs


def run_sql(model_file: str, table: str, dialect: str) -> None:
    with open_source(model_file) as saved:
        query = query_of(read_model(saved.path, saved.name), table, dialect)
    with Outputs({"the query": "-"}) as outputs:
        write_outputs(outputs, {"the query": lambda file: file.write(f"{query}\n".encode())})
