"""Repeated texts, the number of topics, keywords, examples, and texts that are off topic."""

import pickle

import numpy as np
import pandas as pd
import pytest
from segments import ari
from texts import TRUTH, keywords, messages, topics

import kseed
from kseed.api import documents
from kseed.features.text.off_topic import OffTopic
from kseed.geometry.points import Points
from kseed.kmeans.choose.evidence import Support
from kseed.kmeans.choose.rule import choose
from kseed.report.profiles.keywords import Keywords

MESSAGES = messages()


def test_copies_of_a_text_change_only_the_sizes():
    again = ["invoice zebra giraffe"] * 12
    once, many = topics(MESSAGES + again[:1], 3), topics(MESSAGES + again + MESSAGES[:90], 3)
    assert ari(once.labels, many.labels[:301]) == 1
    assert keywords(once) == keywords(many)
    assert many.sizes.sum() == 402
    assert many.cost == pytest.approx((many.distance**2).sum(), 1e-4)


def test_a_text_that_fills_many_rows_is_one_topic():
    fit = topics(MESSAGES + ["Automatic reply: on holiday"] * 900, "auto")
    assert (fit.sizes.tolist(), ari(TRUTH, fit.labels[:300])) == ([900, 100, 100, 100], 1)
    assert fit.findings.profiles()[0].typical_texts == ("Automatic reply: on holiday",)


def test_size_limits_count_every_copy():
    assert topics(MESSAGES + MESSAGES[:1] * 12, 3, balance="0%").sizes.tolist() == [104] * 3


@pytest.mark.parametrize(
    ("silhouettes", "k"),
    [
        ({2: 0.3, 5: 0.45, 8: 0.38, 12: 0.35}, 5),  # a peak
        ({2: 0.38, 5: 0.32, 8: 0.29, 12: 0.3, 30: 0.2}, 12),  # a slow fall
        ({2: 0.5, 5: 0.3, 8: 0.25, 12: 0.2}, 2),
        ({2: 0.7, 4: 0.9, 8: 0.88, 12: 0.87}, 4),  # a strong structure
        ({2: 0.1, 8: 0.2, 20: 0.33, 40: 0.32, 50: 0.32}, 40),
        ({2: 0.2, 8: 0.18, 20: 0.19, 100: 0.195}, 20),  # too many for so few texts
    ],
)
def test_k_leans_to_specific_topics(silhouettes, k):
    sample = Points(np.arange(2000.0)[:, None], np.ones(2000), are_texts=True)
    supports = dict.fromkeys(silhouettes, Support(1, 0.5))
    assert choose(supports, silhouettes.get, sample).ranked[0] == k


def test_keywords_are_common_and_may_be_phrases():
    calls = [f"the customer service, agent{n}, was rude" for n in range(38)]
    texts = [*calls, "zebra crossing", "zebra herd", *(f"Easy to use. Case{n}" for n in range(40))]
    first, second = Keywords(texts).of(np.arange(80) // 40, np.array([40, 40]), [0, 1]).values()
    assert (sorted(first[:2]), first[2:]) == (["customer service", "rude"], ["zebra"])
    assert second[0].startswith("easy")


def test_words_that_only_share_texts_make_no_phrase():
    assert not [word for word in keywords(topics(MESSAGES, 3)) if " " in word]


def test_examples_differ_from_each_other():
    variants = [MESSAGES[row] + "!" * marks for row in range(30) for marks in range(4)]
    for profile in topics(variants, 3).findings.profiles():
        assert len({text.rstrip("!") for text in profile.typical_texts}) == 3


JUNK = [f"lottery winner jackpot casino{n % 3} monday" for n in range(6)] + ["morning zebra"] * 3


@pytest.mark.parametrize("sampled", [False, True])
def test_trimming_takes_the_texts_that_are_off_topic(sampled, monkeypatch, tmp_path):
    monkeypatch.setattr(documents, "_SAMPLE_ROWS", 300 if sampled else 1000)
    fit = topics(MESSAGES + JUNK, 3, outliers="3%")
    assert (fit.labels[300:] == -1).all()
    assert 9 <= fit.outlier_rows == np.count_nonzero(fit.labels < 0) <= 9 + 2 * sampled
    assert "off topic" in " ".join(fit.notes)
    kseed.save_model(fit, tmp_path / "m")
    again = kseed.load_model(tmp_path / "m").assign(pd.DataFrame({"text": MESSAGES + JUNK}))
    np.testing.assert_array_equal(again, fit.labels)


def test_the_likeness_to_the_nearest_texts_matches_a_plain_mean():
    rng = np.random.default_rng(0)
    means, vectors, sizes = rng.normal(size=(4, 5)), rng.normal(size=(7, 5)), [1, 2, 3, 4]
    products = np.sort(vectors @ means.repeat(sizes, axis=0).T, axis=1)
    found = OffTopic(means, np.divide(sizes, 10), 0.3).similarities(vectors)
    np.testing.assert_allclose(found, products[:, -3:].mean(axis=1))


def test_prose_that_is_left_out_points_to_the_option():
    frame = pd.DataFrame({"stars": TRUTH + np.arange(300) % 7 / 10, "review": MESSAGES})
    assert 'use `text="review"`' in " ".join(kseed.fit_kmeans(frame, 2).notes)
    frame["review"] = MESSAGES[:150] * 2  # which might yet be a category
    assert "prose" in " ".join(kseed.fit_kmeans(frame, 2).notes)
    frame["review"] = [f"Ana Novak{n}" for n in range(300)]
    assert "prose" not in " ".join(kseed.fit_kmeans(frame, 2).notes)


def test_a_fit_can_be_pickled_after_its_keywords_were_found():
    fit = topics(MESSAGES, 3)
    assert keywords(fit) == keywords(pickle.loads(pickle.dumps(fit)))
