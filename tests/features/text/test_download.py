"""The default sentence model from the real hub. `pytest -m download` runs this."""

import pandas as pd
import pytest
from command import run
from segments import ari

from kseed.features.text.default_model import DEFAULT_COMMIT, DEFAULT_MODEL
from kseed.features.text.sentences import SentenceModel

# No two share a word that counts.
TEXTS = [
    "My puppy barks at night", "A kitten purrs", "Horses gallop across fields", "Feed the rabbit",
    "Interest rates rose", "Stock markets fell", "Inflation hurts savers", "Banks cut lending",
]  # fmt: skip
DIGEST_IN_RELEASE_0_2 = "b50d52d62ab886a14bbc2e82419ae0c75f334fde990b0c4278e76b49564a7a5b"


@pytest.mark.download
@pytest.mark.timeout(900)
def test_the_default_model_downloads_into_an_empty_cache_and_then_works_offline(tmp_path):
    pd.DataFrame({"text": TEXTS}).to_csv(table := tmp_path / "texts.csv")
    cache, saved = tmp_path / "cache", tmp_path / "m.kseed"
    env = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(cache)}
    fitted = run("kmeans", table, "--text", "text", "--embed", "-k", 2, "--model", saved, env=env)
    assert DEFAULT_MODEL in fitted.err
    assert ari([0] * 4 + [1] * 4, fitted.labels) == 1
    assert run("assign", saved, table, env=env | {"HF_HUB_OFFLINE": "1"}).out == fitted.out
    (snapshot,) = cache.glob("*/snapshots/*")
    assert snapshot.name == DEFAULT_COMMIT
    assert SentenceModel(str(snapshot), legacy=True).digest == DIGEST_IN_RELEASE_0_2
