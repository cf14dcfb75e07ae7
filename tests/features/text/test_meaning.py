"""`--embed`, on the real sentence model."""

import shutil

import numpy as np
import pandas as pd
import pytest
from segments import ari

import kseed
from kseed.features.text.hub import model_files
from kseed.features.text.meaning import DEFAULT_MODEL
from kseed.features.text.sentences import SentenceModel

# No two share a word that counts.
TEXTS = [
    "My puppy barks at night", "A kitten purrs", "Horses gallop across fields", "Feed the rabbit",
    "Interest rates rose", "Stock markets fell", "Inflation hurts savers", "Banks cut lending",
]  # fmt: skip
FRAME = pd.DataFrame({"text": [*TEXTS, " "]})


@pytest.fixture(scope="module", autouse=True)
def files():
    try:
        return model_files(DEFAULT_MODEL)
    except kseed.DataError as error:
        if "Cannot get" not in str(error):
            raise
        pytest.skip("the model hub cannot be reached")


@pytest.fixture(scope="module")
def fit():
    return kseed.fit_kmeans(FRAME, 2, text="text", embed=True)


def test_texts_are_grouped_by_meaning(fit):
    assert (ari([0] * 4 + [1] * 4, fit.labels[:8]), fit.labels[8]) == (1, -1)
    assert fit.assign(pd.DataFrame({"text": ["a hungry dog"]}))[0] == fit.labels[0]


def test_a_text_embeds_the_same_in_any_company():
    model = SentenceModel(DEFAULT_MODEL)
    alone = np.vstack([model.embed([text]) for text in TEXTS])
    np.testing.assert_allclose(model.embed([*TEXTS, "long " * 9000])[:-1], alone, atol=1e-5)


def test_a_saved_model_follows_its_sentence_model_and_notices_another(fit, files, tmp_path):
    kseed.save_model(fit, path := tmp_path / "m.kseed")
    for folder in ("same", "other"):
        (tmp_path / folder).mkdir()
        shutil.copy(files[0], tmp_path / folder / "model.onnx")
        tables = files[1].read_bytes() + b" " * (folder == "other")
        (tmp_path / folder / "tokenizer.json").write_bytes(tables)
    moved = kseed.load_model(path, embed_model=str(tmp_path / "same"))
    np.testing.assert_array_equal(moved.assign(FRAME), fit.labels)
    with pytest.raises(kseed.DataError, match="not the sentence model"):
        kseed.load_model(path, embed_model=str(tmp_path / "other")).assign(FRAME)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(kseed.DataError, match="exported to ONNX"):
        kseed.fit_kmeans(FRAME, 2, text="text", embed=True, embed_model=str(tmp_path))


def test_the_default_model_refuses_a_script_that_it_does_not_know():
    with pytest.raises(kseed.DataError, match="only English"):
        kseed.fit_kmeans(pd.DataFrame({"t": ["ติดตามพัสดุ", "ลืมรหัสผ่าน"]}), 2, text="t", embed=True)
