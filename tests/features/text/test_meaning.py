"""`--embed` and its saved models, on tiny sentence models."""

import contextlib
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import run
from huggingface_hub import errors, hf_hub_download
from segments import ari
from sentence_models import ANIMALS, MONEY, TABLE, modules, save_folder, tiny_model

import kseed
from kseed.features.text.default_model import DEFAULT_MODEL, MULTILINGUAL_MODEL
from kseed.features.text.sentences import SentenceModel

FRAME = pd.DataFrame({"text": [*ANIMALS[1:], *MONEY[1:], " "]})
MODEL = tiny_model(weights="model.onnx_data")
POOLING = "1_Pooling/config.json"


@pytest.fixture
def fit(tmp_path):
    folder = save_folder(tmp_path / "fitted", MODEL)
    return kseed.fit_kmeans(FRAME, 2, text="text", embed=True, embed_model=folder)


def test_texts_are_grouped_by_meaning(fit):
    assert (ari([0] * 5 + [1] * 5, fit.labels[:10]), fit.labels[10]) == (1, -1)
    assert fit.assign(pd.DataFrame({"text": [ANIMALS[0]]}))[0] == fit.labels[0]


def test_the_command_downloads_the_default_model_and_assigns_offline(hub, tmp_path):
    hub.publish(MODEL)
    FRAME[:10].to_csv(table := tmp_path / "texts.csv")
    env = {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": "0",
    }
    saved = tmp_path / "m.kseed"
    fitted = run("kmeans", table, "--text", "text", "--embed", "-k", 2, "--model", saved, env=env)
    assert "Downloading" in fitted.err
    assert ari([0] * 5 + [1] * 5, fitted.labels) == 1
    hub.is_down = True
    assert run("assign", saved, table, env=env).out == fitted.out


def test_a_saved_model_follows_its_sentence_model(fit, tmp_path):
    kseed.save_model(fit, path := tmp_path / "m.kseed")
    moved = kseed.load_model(path, embed_model=save_folder(tmp_path / "moved", MODEL))
    np.testing.assert_array_equal(moved.assign(FRAME), fit.labels)


@pytest.mark.parametrize(
    "change",
    [
        {POOLING: {"pooling_mode_cls_token": True}},
        tiny_model(weights="model.onnx_data", table=-TABLE),
    ],
)
def test_a_saved_model_notices_another_sentence_model(fit, change, tmp_path):
    kseed.save_model(fit, path := tmp_path / "m.kseed")
    other = save_folder(tmp_path / "other", MODEL | change)
    with pytest.raises(kseed.DataError, match="not the sentence model"):
        kseed.load_model(path, embed_model=other).assign(FRAME)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(kseed.DataError, match="exported to ONNX"):
        kseed.fit_kmeans(FRAME, 2, text="text", embed=True, embed_model=str(tmp_path))


@pytest.mark.parametrize(
    ("words", "model"),
    [
        ("the one that we have", DEFAULT_MODEL),
        ("ist nicht bei mir und", MULTILINGUAL_MODEL),
        ("ลืมรหัสผ่านติดตามพัสดุ", MULTILINGUAL_MODEL),
    ],
)
def test_the_default_model_follows_the_language(hub, words, model):
    hub.publish(tiny_model())
    frame = FRAME.assign(text=FRAME.text + " " + words)
    text = kseed.fit_kmeans(frame, 2, text="text", embed=True, raw=True).model.space.text
    assert (text.model, text.is_quantised) == (model, True)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Fits with a cache, and gives the labels and the texts that were embedded."""
    embed, embedded = SentenceModel.embed, []
    monkeypatch.setattr(SentenceModel, "embed", lambda m, t: embedded.extend(t) or embed(m, t))

    def fit(frame, files=MODEL, name="model", cache=tmp_path / "cache"):
        embedded.clear()
        options = {"embed_model": save_folder(tmp_path / name, files), "embed_cache": cache}
        fit = kseed.fit_kmeans(frame, 2, text="text", embed=True, **options)
        kseed.save_model(fit, tmp_path / "m.kseed")
        return fit.labels.tolist(), list(embedded)

    return fit


def test_a_cache_spares_the_texts_that_it_has_of_that_model(fit, cached, tmp_path):
    assert len(cached(FRAME[1:])[1]) == 10
    assert cached(FRAME) == (fit.labels.tolist(), [FRAME.text[0]])
    assert cached(FRAME) == (fit.labels.tolist(), [])
    assert len(cached(FRAME, tiny_model(table=-TABLE), "other")[1]) == 11
    assert b"rabbit" not in (tmp_path / "cache").read_bytes()
    assert b'"cache"' not in (tmp_path / "m.kseed").read_bytes()


def test_a_refit_shares_its_cache_and_its_moved_sentence_model_with_the_old_fit(
    fit, tmp_path, monkeypatch
):
    kseed.save_model(fit, tmp_path / "m.kseed")
    old, embedded, embed = kseed.load_model(tmp_path / "m.kseed"), [], SentenceModel.embed
    monkeypatch.setattr(SentenceModel, "embed", lambda s, t: embedded.extend(t) or embed(s, t))
    moved = str((tmp_path / "fitted").rename(tmp_path / "moved"))
    again = kseed.fit_kmeans(FRAME, init=old, embed_model=moved, embed_cache=tmp_path / "cache")
    assert again.labels.tolist() == fit.labels.tolist()
    assert len(embedded) == len(FRAME)


@pytest.mark.parametrize("is_database", [False, True])
def test_another_file_is_not_taken_for_a_cache(cached, is_database, tmp_path):
    if is_database:
        with contextlib.closing(sqlite3.connect(tmp_path / "cache")) as file:
            file.execute("CREATE TABLE mine (a)")
    else:
        FRAME.to_csv(tmp_path / "cache")
    before = (tmp_path / "cache").read_bytes()
    with pytest.raises(kseed.DataError, match="Cannot keep vectors"):
        cached(FRAME)
    assert (tmp_path / "cache").read_bytes() == before


FIXTURES = Path(__file__).parents[1] / "models"
WORDS = [*ANIMALS, *MONEY]
NEW_ROWS = pd.DataFrame(
    {"text": [" ".join(WORDS[at : at + count]) for count in (1, 3, 6) for at in range(12)]}
)
# By the pooling that release 0.2.0 used: the config that it was given, and the labels that it gave.
RELEASED = {
    "mean": ({"pooling_mode": "max"}, "000000111111000031111111003421111111"),
    "cls": (
        {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True},
        "111111333330112220000000222440000000",
    ),
}


def released_files(pooling):
    return {
        "onnx/model.onnx": (FIXTURES / "meaning.onnx").read_bytes(),  # with a sentence_embedding
        "tokenizer.json": (FIXTURES / "meaning-tokenizer.json").read_bytes(),
        "modules.json": modules("Transformer", "Pooling", "Dense"),
        POOLING: RELEASED[pooling][0],
    }


def labels_of(path, **options):
    return "".join(map(str, kseed.load_model(path, **options).assign(NEW_ROWS)))


@pytest.mark.parametrize("pooling", RELEASED)
def test_a_model_of_release_0_2_gives_its_old_labels_even_if_saved_again(hub, pooling, tmp_path):
    hub.publish(released_files(pooling))
    path = FIXTURES / f"meaning-{pooling}-2.kseed"
    kseed.save_model(kseed.load_model(path), again := tmp_path / "again.kseed")
    assert labels_of(path) == labels_of(again) == RELEASED[pooling][1]


@pytest.mark.parametrize("has_config", [False, True])
def test_a_model_of_release_0_2_works_offline_from_the_cache_of_that_release(hub, has_config):
    hub.is_mirror = False
    hub.publish({k: v for k, v in released_files("mean").items() if has_config or k != POOLING})
    for file in (POOLING, "tokenizer.json", "onnx/model.onnx"):
        with contextlib.suppress(errors.RemoteEntryNotFoundError):
            hf_hub_download("tiny/mean", file)
    hub.is_down = True
    assert labels_of(FIXTURES / "meaning-mean-2.kseed") == RELEASED["mean"][1]


def test_a_model_of_release_0_2_notices_another_sentence_model(tmp_path):
    with pytest.raises(kseed.DataError, match="not the sentence model"):
        labels_of(FIXTURES / "meaning-mean-2.kseed", embed_model=save_folder(tmp_path, MODEL))
