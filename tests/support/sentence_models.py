"""Tiny sentence models, as files by name, with a plain reference for what their graphs compute."""

import json
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

ANIMALS = ["dog", "cat", "horse", "rabbit", "goat", "hen"]
MONEY = ["bank", "loan", "stock", "rate", "bond", "tax"]
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *ANIMALS, *MONEY]
WIDTH = 6

_random = np.random.default_rng(0)
TABLE = _random.normal(0, 0.3, (len(VOCABULARY), WIDTH)).astype(np.float32)
TABLE[3:9, 0] += 2
TABLE[9:, 1] += 2
DENSE = _random.normal(size=(WIDTH, 4)).astype(np.float32)


def token_embeddings(text):
    """Each token's row of the table, plus the text's mean row as its context."""
    words = ["[CLS]", *text.split(), "[SEP]"]
    rows = TABLE[[VOCABULARY.index(word) if word in VOCABULARY else 0 for word in words]]
    return rows + rows.mean(axis=0)


def tiny_model(outputs=("last_hidden_state",), weights=None, graph="onnx/model.onnx", table=TABLE):
    """`weights` names a file for external weights. `sentence_embedding` has a dense layer."""
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
        helper.make_node("ReduceMean", ["rows"], ["context"], axes=[1]),
        helper.make_node("Add", ["rows", "context"], ["last_hidden_state"]),
        helper.make_node("Identity", ["last_hidden_state"], ["token_embeddings"]),
        helper.make_node("ReduceMax", ["last_hidden_state"], ["pooled"], axes=[1], keepdims=0),
        helper.make_node("Constant", [], ["dense"], value=numpy_helper.from_array(DENSE, "dense")),
        helper.make_node("MatMul", ["pooled", "dense"], ["sentence_embedding"]),
    ]
    body = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(body, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, graph)
        path.parent.mkdir(exist_ok=True)
        if weights is not None:
            onnx.external_data_helper.convert_model_to_external_data(
                model, bool(weights), weights, size_threshold=0, convert_attribute=True
            )
        onnx.save(model, path)
        files = {
            file.relative_to(scratch).as_posix(): file.read_bytes()
            for file in path.parent.iterdir()
        }
    return files | {"tokenizer.json": tokenizer()}


def tokenizer(special_tokens=True):
    ids = {word: number for number, word in enumerate(VOCABULARY)}
    ends = {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}
    return {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": ends if special_tokens else None,
        "model": {"type": "WordLevel", "vocab": ids, "unk_token": "[UNK]"},
    }


def modules(*kinds, package="sentence_transformers.models"):
    """The content of a modules.json."""
    return [
        {"path": f"{place}_{kind}" if place else "", "type": f"{package}.{kind}"}
        for place, kind in enumerate(kinds)
    ]


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def save_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return str(folder)
