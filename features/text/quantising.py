"""A sentence model's graph with its weight products in whole numbers, which is twice as fast.

The usual dynamic quantisation takes one scale for a whole batch, so a text's vector would depend
on the texts beside it. Here each token has a scale of its own.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_RUNTIME_OPS = "com.microsoft"
_LARGEST_WEIGHT = 63  # with 127, processors without VNNI overflow their 16-bit sums
_CONSTANTS: dict[str, Any] = {
    "kseed.largest": np.float32(127),
    "kseed.tiny": np.float32(1e-30),
    "kseed.one": np.float32(1),
    "kseed.zero_point": np.uint8(128),
    "kseed.last_axis": np.array([-1], np.int64),
}


def quantised(path: Path) -> bytes:
    """The serialised graph. Its weights must lie in the same file."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    version = next(own.version for own in model.opset_import if own.domain in ("", "ai.onnx"))
    weights = {own.name: own for own in graph.initializer if len(own.dims) == 2}
    added = dict(_CONSTANTS)
    nodes, rounded = list[onnx.NodeProto](), set[str]()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        tokens, name = node.input
        matrix = numpy_helper.to_array(weights[name])
        scales = np.abs(matrix).max(axis=0).clip(min=1e-30) / _LARGEST_WEIGHT
        added |= {
            f"{name}.whole": np.rint(matrix / scales).astype(np.int8),
            f"{name}.scale": scales,
        }
        if tokens not in rounded:
            rounded.add(tokens)
            nodes += _rounding(tokens, version)
        nodes += _product(tokens, name, node.output[0])
    used = {name for node in nodes for name in node.input}
    for name in weights.keys() - used:
        graph.initializer.remove(weights[name])
    graph.initializer.extend(numpy_helper.from_array(np.asarray(a), n) for n, a in added.items())
    del graph.node[:]
    graph.node.extend(nodes)
    if all(own.domain != _RUNTIME_OPS for own in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_RUNTIME_OPS, 1))
    return bytes(model.SerializeToString())


def _rounding(tokens: str, version: int) -> Iterator[onnx.NodeProto]:
    """Makes `.whole`, in bytes, and the `.scale` of each token."""
    parts = "size", "peak", "floor", "scale", "factor", "scaled", "whole"
    size, peak, floor, scale, factor, scaled, whole = (f"{tokens}.{part}" for part in parts)
    yield helper.make_node("Abs", [tokens], [size])
    if version < 18:  # the axes then became an input
        yield helper.make_node("ReduceMax", [size], [peak], axes=[-1])
    else:
        yield helper.make_node("ReduceMax", [size, "kseed.last_axis"], [peak])
    yield helper.make_node("Add", [peak, "kseed.tiny"], [floor])
    yield helper.make_node("Div", [floor, "kseed.largest"], [scale])
    yield helper.make_node("Div", ["kseed.largest", floor], [factor])  # to multiply is faster
    yield helper.make_node("Mul", [tokens, factor], [scaled])
    yield helper.make_node("QuantizeLinear", [scaled, "kseed.one", "kseed.zero_point"], [whole])


def _product(tokens: str, weights: str, output: str) -> Iterator[onnx.NodeProto]:
    factors = [f"{tokens}.whole", f"{weights}.whole", "kseed.one", f"{weights}.scale"]
    unscaled = f"{output}.unscaled"
    yield helper.make_node(
        "MatMulIntegerToFloat", [*factors, "kseed.zero_point"], [unscaled], domain=_RUNTIME_OPS
    )
    yield helper.make_node("Mul", [unscaled, f"{tokens}.scale"], [output])
