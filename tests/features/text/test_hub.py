"""Downloads and the cache, with the real client and a mock hub."""

import pytest
from huggingface_hub import hf_hub_download
from mock_hub import DROP
from sentence_models import TABLE, modules, save_folder, tiny_model

import kseed
from kseed.features.text.default_model import DEFAULT_COMMIT, DEFAULT_MODEL
from kseed.features.text.sentences import SentenceModel

NAME = "tiny/model"
POOLING = "1_Pooling/config.json"
BARE = tiny_model()
POOLED = BARE | {POOLING: {"pooling_mode": "max"}}
OTHER = tiny_model(table=-TABLE)
MODELS = {
    "bare": BARE,
    "pooled": POOLED | {"modules.json": modules("Transformer", "Pooling")},
    "graph at the top": tiny_model(graph="model.onnx"),
    "external weights": tiny_model(weights="any name.bin"),
    "a file for each tensor": tiny_model(weights=""),
}
on_hub_and_mirror = pytest.mark.parametrize("is_mirror", [False, True])


@pytest.fixture
def digest_of(tmp_path_factory):
    return lambda files: SentenceModel(save_folder(tmp_path_factory.mktemp("m"), files)).digest


@on_hub_and_mirror
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_downloads_whole_and_then_needs_no_network(hub, is_mirror, kind, digest_of):
    hub.is_mirror = is_mirror
    hub.publish(MODELS[kind])
    assert SentenceModel(NAME).digest == digest_of(MODELS[kind])
    hub.requests.clear()
    assert SentenceModel(NAME).digest == digest_of(MODELS[kind])
    assert hub.requests == []


@pytest.mark.parametrize("fault", [DROP, 401, 403, 429, 500, 503])
@pytest.mark.parametrize("file", [POOLING, "modules.json", "onnx/model.onnx"])
def test_a_failure_is_never_taken_for_an_absent_file(hub, file, fault, digest_of):
    hub.publish(POOLED | tiny_model(graph="model.onnx", table=-TABLE))
    hub.faults[file] = fault
    for _ in ("empty cache", "partly filled cache"):
        with pytest.raises(kseed.DataError, match="Cannot get"):
            SentenceModel(NAME)
    hub.faults.clear()
    assert SentenceModel(NAME).digest == digest_of(POOLED)


def test_a_404_for_a_needed_file_is_not_remembered(hub, digest_of):
    hub.publish(MODELS["pooled"])
    hub.faults[POOLING] = 404
    with pytest.raises(kseed.DataError, match=f"has no {POOLING}"):
        SentenceModel(NAME)
    hub.faults.clear()
    assert SentenceModel(NAME).digest == digest_of(POOLED)


@on_hub_and_mirror
def test_a_cache_that_another_program_filled_in_part_is_completed(hub, is_mirror, digest_of):
    hub.is_mirror = is_mirror
    hub.publish(POOLED)
    for file in BARE:
        hf_hub_download(NAME, file)
    hub.is_down = True
    with pytest.raises(kseed.DataError, match="Cannot get"):
        SentenceModel(NAME)
    hub.is_down = False
    hub.publish(newer := POOLED | OTHER, "b" * 40)
    assert SentenceModel(NAME).digest == digest_of(newer if is_mirror else POOLED)


def test_files_of_two_commits_are_not_mixed(hub):
    hub.publish(BARE)
    hub.on_request = lambda file: file.endswith(".onnx") and hub.publish(OTHER, "b" * 40)
    with pytest.raises(kseed.DataError, match="changed during the download"):
        SentenceModel(NAME)


@on_hub_and_mirror
def test_a_model_without_a_graph_is_refused_until_it_has_one(hub, is_mirror):
    hub.is_mirror = is_mirror
    hub.publish({"tokenizer.json": BARE["tokenizer.json"]})
    with pytest.raises(kseed.DataError, match="exported to ONNX"):
        SentenceModel(NAME)
    hub.publish(BARE, "b" * 40)
    SentenceModel(NAME)


@pytest.mark.parametrize("name", [NAME, "no/such/folder"])
def test_an_unknown_name_is_refused(hub, name):
    with pytest.raises(kseed.DataError, match="Check the name"):
        SentenceModel(name)


def test_the_default_model_stays_at_its_commit(hub, digest_of):
    hub.is_mirror = False
    hub.publish(BARE, DEFAULT_COMMIT)
    hub.publish(OTHER)
    assert SentenceModel(DEFAULT_MODEL).digest == digest_of(BARE)
    hub.is_down = True
    assert SentenceModel(DEFAULT_MODEL).digest == digest_of(BARE)


@pytest.mark.parametrize("commit", [DEFAULT_COMMIT, "b" * 40])
def test_the_default_model_comes_through_a_mirror_of_main(hub, commit, digest_of, caplog):
    hub.publish(BARE, commit)
    assert SentenceModel(DEFAULT_MODEL).digest == digest_of(BARE)
    assert ("lacks commit" in caplog.text) == (commit != DEFAULT_COMMIT)
    hub.is_down = True
    assert SentenceModel(DEFAULT_MODEL).digest == digest_of(BARE)


def test_the_default_model_needs_only_its_graph_and_tokenizer_in_the_cache(hub, digest_of):
    hub.publish(BARE, DEFAULT_COMMIT)
    for file in BARE:
        hf_hub_download(DEFAULT_MODEL, file)
    hub.is_down = True
    assert SentenceModel(DEFAULT_MODEL).digest == digest_of(BARE)
