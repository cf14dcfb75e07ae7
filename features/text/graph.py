"""What an ONNX graph declares: its outputs, and the files that hold its external weights."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import onnx


class Graph(NamedTuple):
    outputs: list[str]
    weight_files: list[str]  # relative to the graph's folder


def read_graph(path: Path) -> Graph:
    model = onnx.load(path, load_external_data=False)
    if not model.graph.output:
        raise ValueError("its graph has no output")
    locations = {
        entry.value
        for tensor in _tensors(model)
        if tensor.data_location == onnx.TensorProto.EXTERNAL
        for entry in tensor.external_data
        if entry.key == "location"
    }
    return Graph([output.name for output in model.graph.output], sorted(locations))


def _tensors(message: Any) -> Iterator[onnx.TensorProto]:
    """At any depth, as attributes, subgraphs and functions hold tensors too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if isinstance(value, Sequence) else [value]:
                yield from _tensors(part)
