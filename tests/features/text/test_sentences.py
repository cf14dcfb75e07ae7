"""A sentence model's vectors and digest follow its files."""

from hashlib import sha256

import numpy as np
import onnx
import pytest
from command import posix
from sentence_models import (
    DENSE,
    TABLE,
    as_bytes,
    modules,
    save_folder,
    tiny_model,
    token_embeddings,
    tokenizer,
)

import kseed
from kseed.features.text.sentences import SentenceModel

TEXTS = ["dog bank cat", "loan", "hen tax tax unknown goat", "stock rate horse"]
BARE = tiny_model()
POOLING, SETTINGS = "1_Pooling/config.json", "config_sentence_transformers.json"
PROMPTED = {
    SETTINGS: {"prompts": {"topic": "tax ", "query": "hen "}, "default_prompt_name": "topic"}
}
WITH_DENSE = {
    "modules.json": modules("Transformer", "Pooling", "Dense", "Normalize"),
    POOLING: {"pooling_mode": "max"},
}
REFERENCE = {
    "cls": lambda rows: rows[0],
    "max": lambda rows: rows.max(axis=0),
    "mean": lambda rows: sum(rows) / len(rows),
    "mean_sqrt_len_tokens": lambda rows: sum(rows) / len(rows) ** 0.5,
    "weightedmean": lambda rows: (
        sum(place * row for place, row in enumerate(rows, 1)) / sum(range(len(rows) + 1))
    ),
    "lasttoken": lambda rows: rows[-1],
}


@pytest.fixture
def load(tmp_path_factory):
    return lambda files: SentenceModel(save_folder(tmp_path_factory.mktemp("model"), files))


def pooled(*modes, texts=TEXTS):
    return np.array(
        [np.hstack([REFERENCE[mode](token_embeddings(text)) for mode in modes]) for text in texts]
    )


def assert_embeds(model, expected, texts=TEXTS):
    found = model.embed(texts)
    assert found.dtype == np.float32
    lengths = np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(found, expected / lengths, atol=1e-6)


@pytest.mark.parametrize(
    ("config", "modes"),
    [
        *(({"pooling_mode": mode}, [mode]) for mode in REFERENCE),
        ({"pooling_mode": list(REFERENCE)[::-1]}, list(REFERENCE)[::-1]),
        ({"pooling_mode": "max", "pooling_mode_cls_token": True}, ["max"]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, ["cls"]),
        ({"pooling_mode_max_tokens": True}, ["max"]),
        ({"pooling_mode_weightedmean_tokens": True}, ["weightedmean"]),
        ({"pooling_mode_lasttoken": True}, ["lasttoken"]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}, ["cls", "mean"]),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_max_tokens": True},
            ["max", "mean_sqrt_len_tokens"],
        ),
        ({"pooling_mode_cls_token": False}, ["mean"]),
    ],
)
def test_pooling_follows_the_config(load, config, modes):
    assert_embeds(load(BARE | {POOLING: config}), pooled(*modes))


@pytest.mark.parametrize("package", ["sentence_transformers.models", "sentence_transformers.a.b"])
def test_the_list_of_modules_says_where_the_pooling_is(load, package):
    listed = modules("Transformer", "Dropout", "Pooling", "Normalize", package=package)
    files = {"modules.json": listed, "2_Pooling/config.json": {"pooling_mode": "lasttoken"}}
    assert_embeds(load(BARE | files), pooled("lasttoken"))


def test_a_sentence_embedding_output_stands_for_all_modules(load):
    files = tiny_model(outputs=["token_embeddings", "sentence_embedding"]) | WITH_DENSE
    assert_embeds(load(files), pooled("max") @ DENSE)


@pytest.mark.parametrize(
    ("outputs", "mode"), [(["pooled", "last_hidden_state"], "mean"), (["pooled"], "max")]
)
def test_token_embeddings_come_before_a_first_output_of_another_name(load, outputs, mode):
    assert_embeds(load(tiny_model(outputs)), pooled(mode))


def test_the_default_prompt_goes_before_each_text(load):
    assert_embeds(load(BARE | PROMPTED), pooled("mean", texts=[f"tax {text}" for text in TEXTS]))


def test_lower_case_and_fewer_dimensions(load):
    files = {"sentence_bert_config.json": {"do_lower_case": True}, SETTINGS: {"truncate_dim": 3}}
    assert_embeds(load(BARE | files), pooled("mean")[:, :3], [text.upper() for text in TEXTS])


def test_a_long_text_is_cut_and_changes_no_other(load):
    expected = pooled("mean", texts=[*TEXTS, "dog " * 126])
    assert_embeds(load(BARE), expected, [*TEXTS, "dog " * 126 + "tax " * 9000])


@pytest.mark.parametrize("mode", REFERENCE)
def test_a_text_without_tokens_has_no_direction(load, mode):
    files = {"tokenizer.json": tokenizer(special_tokens=False), POOLING: {"pooling_mode": mode}}
    assert load(BARE | files).embed(["", "dog"]).any(axis=1).tolist() == [False, True]


def weights_at(location):
    graph = onnx.load_from_string(tiny_model(weights="w")["onnx/model.onnx"])
    graph.graph.initializer[0].external_data[0].value = location
    return {"onnx/model.onnx": graph.SerializeToString()}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (WITH_DENSE, "lacks the Dense module"),
        ({"modules.json": modules("Transformer", "Normalize")}, "lacks the Normalize module"),
        ({"modules.json": modules("Transformer", package="own")}, "lacks the own.Transformer"),
        ({"modules.json": modules("Transformer", "Pooling")}, f"has no {POOLING}"),
        ({POOLING: {"pooling_mode": "median"}}, "mode 'median' is not one of"),
        ({POOLING: {"pooling_mode": []}}, "is not one of"),
        (PROMPTED | {POOLING: {"include_prompt": False}}, "leaves its prompt out"),
        ({SETTINGS: {"default_prompt_name": "topic"}}, "lacks its default prompt"),
        ({SETTINGS: {"truncate_dim": 0}}, "truncate_dim"),
        (weights_at("lost"), "has no onnx/lost"),
        (weights_at("../../w"), "outside its folder"),
        ({POOLING: b"{"}, "Cannot load"),
        ({"onnx/model.onnx": b"not a graph"}, "Cannot load"),
        ({"onnx/model.onnx": b""}, "has no output"),
    ],
)
def test_what_cannot_be_run_is_refused(load, files, cause):
    with pytest.raises(kseed.DataError, match=cause):
        load(BARE | files)


def test_all_that_shapes_the_vectors_is_in_the_digest(load):
    external = tiny_model(weights="w")
    changes = [
        {},
        tiny_model(weights="w", table=-TABLE),
        {"tokenizer.json": tokenizer(special_tokens=False)},
        {POOLING: {"pooling_mode": "cls"}},
        {POOLING: {"pooling_mode": "max"}},
        PROMPTED,
        {SETTINGS: {"truncate_dim": 3}},
        {"sentence_bert_config.json": {"do_lower_case": True}},
    ]
    assert changes[1]["onnx/model.onnx"] == external["onnx/model.onnx"]
    assert len({load(external | change).digest for change in changes}) == len(changes)


def test_the_spelling_of_a_config_is_not_in_the_digest(load):
    configs = [{"pooling_mode": "mean"}, {"pooling_mode_mean_tokens": True}]
    assert {load(BARE | {POOLING: config}).digest for config in configs} == {load(BARE).digest}


@posix
@pytest.mark.parametrize("weights", ["model.onnx_data", "./w", ""])
def test_a_graph_and_its_weights_may_be_links_into_different_folders(tmp_path, weights):
    """The hub's client stores large files so."""
    files = tiny_model(["sentence_embedding"], weights)
    for number, (name, content) in enumerate(files.items()):
        save_folder(tmp_path / str(number), {"blob": content})
        (link := tmp_path / "snapshot" / name).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(tmp_path / str(number) / "blob")
    assert_embeds(SentenceModel(str(tmp_path / "snapshot")), pooled("max") @ DENSE)


def test_the_digest_is_the_documented_one(load):
    """Saved models hold it."""
    files = tiny_model(weights="")
    order = ["onnx/model.onnx", "tokenizer.json", "onnx/dense", "onnx/table"]
    hashes = b"".join(sha256(as_bytes(files[name])).digest() for name in order)
    settings = b'["last_hidden_state", ["mean"], "", false, null]'
    assert load(files).digest == f"v2:{sha256(hashes + settings).hexdigest()}"
