"""The shape of the package."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILES = [file for top in ROOT.glob("*/__init__.py") for file in top.parent.rglob("*.py")]


def name_of(file):
    return ".".join(["kseed", *file.relative_to(ROOT).with_suffix("").parts])


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            package = name_of(file).rpartition(".")[0]
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{name.name}" for name in node.names))


def test_no_file_imports_another_in_a_circle():
    graph = {name_of(file): set(imports_of(file)) for file in FILES}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("kseed.runtime.errors") < order.index("kseed.cli.main")
