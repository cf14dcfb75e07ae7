"""A graph in whole numbers gives nearly the same vectors, whatever the batch."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from kseed.features.text.quantising import quantised


@pytest.mark.parametrize("version", [11, 18])
def test_each_token_is_rounded_on_its_own(version, tmp_path):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 32, 32)).astype(np.float32)
    nodes = [
        helper.make_node("MatMul", ["x", "first"], ["a"]),
        helper.make_node("MatMul", ["x", "second"], ["b"]),
        helper.make_node("Add", ["a", "b"], ["y"]),
    ]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    weights = [numpy_helper.from_array(first, "first"), numpy_helper.from_array(second, "second")]
    graph, opsets = (
        helper.make_graph(nodes, "g", [x], [y], weights),
        [helper.make_opsetid("", version)],
    )
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), tmp_path / "g.onnx")
    session = onnxruntime.InferenceSession(quantised(tmp_path / "g.onnx"))
    sizes = np.array([1, 1000, 0])[:, None, None]
    tokens = (rng.normal(size=(3, 5, 32)) * sizes).astype(np.float32)
    (together,), exact = session.run(None, {"x": tokens}), tokens @ (first + second)
    errors = np.linalg.norm(together - exact, axis=2)
    assert (errors <= 0.03 * np.linalg.norm(exact, axis=2)).all()
    assert errors.any()
    np.testing.assert_array_equal(session.run(None, {"x": tokens[:1]})[0], together[:1])
