"""`sql`: print a saved model as a query."""

from ..sql.query import query_of
from ..tabular.writers.destination import Outputs
from .edit import open_model
from .outputs import write_outputs


def run_sql(model_file: str, table: str, dialect: str) -> None:
    query = query_of(open_model(model_file), table, dialect)
    with Outputs({"the query": "-"}) as outputs:
        write_outputs(outputs, {"the query": lambda file: file.write(f"{query}\n".encode())})
