"""Topics from the words of a column."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array
from segments import TICKETS, ari

import kseed
from kseed.api import documents
from kseed.features.text import tokens
from kseed.features.text.languages import stop_lists
from kseed.features.text.smoothing import smoothed, smoothing_map
from kseed.features.text.tokens import KnownColumns, count_words, folded
from kseed.features.text.topics import topic_axes
from kseed.report.profiles.keywords import Keywords

FRAME = pd.read_csv(TICKETS)
OTHER_SCRIPTS = {
    "Chinese": ["包裹 快递 送货 地址 物流", "密码 登录 账户 验证 重置"],
    "Japanese": ["荷物 配達 住所 トラック 到着", "パスワード ログイン 認証 画面 変更"],
    "Thai": ["พัสดุ จัดส่ง ที่อยู่ ขนส่ง ติดตาม", "รหัสผ่าน บัญชี เข้าสู่ระบบ ยืนยัน อีเมล"],
    "Hindi": ["पार्सल डिलीवरी पता कूरियर देरी", "पासवर्ड खाता लॉगिन सत्यापन रीसेट"],
    "Russian": ["посылка доставка адрес курьер склад", "пароль вход аккаунт почта логин"],
}


def test_topics_have_their_keywords_and_typical_texts():
    fit = kseed.fit_kmeans(FRAME, 4, text="message")
    assert ari(FRAME.team, fit.labels) == 1
    profiles = {FRAME.team[p.typical_row]: p for p in fit.findings.profiles()}
    assert "parcel" in profiles["delivery"].keywords[:3]
    assert "password" in profiles["login"].keywords[:3]
    assert not {word for own in profiles.values() for word in own.keywords} & {
        word for word, votes in stop_lists()["english"].items() if votes == 2
    }
    assert all(p.typical_texts[0] == FRAME.message[p.typical_row] for p in profiles.values())


@pytest.mark.parametrize("script", OTHER_SCRIPTS)
def test_any_script_has_words(script):
    rng, gap = np.random.default_rng(0), " " * (script in ("Hindi", "Russian"))
    texts = [gap.join(rng.choice(OTHER_SCRIPTS[script][n % 2].split(), 4)) for n in range(80)]
    labels = kseed.fit_kmeans(pd.DataFrame({"t": texts}), 2, text="t").labels
    assert ari(np.arange(80) % 2, labels) > 0.9


@given(st.lists(st.lists(st.sampled_from(["cat", "Cat", "dog", "fox", "the"])), min_size=1))
def test_counts_match_a_plain_count(texts):
    counts = count_words([", ".join(words) for words in texts])
    for words, row in zip(texts, counts.matrix.toarray(), strict=True):
        found = {term: n for term, n in zip(counts.terms, row, strict=True) if n}
        assert found == Counter(word.lower() for word in words)


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_any_text_counts_the_same_alone_and_under_a_vocabulary(texts):
    whole = count_words(texts)
    places = {term: column for column, term in enumerate(whole.terms)}
    known = KnownColumns(lambda word: places[folded(word)], len(places))
    alone = np.vstack([known.count([text]).toarray() for text in texts])
    np.testing.assert_array_equal(alone, whole.matrix.toarray())


def test_much_text_is_counted_as_little_is(monkeypatch):
    texts = [*FRAME.message, "", "  C++ und\tSträße!! ", "包裹的地址"]
    little = count_words(texts)
    monkeypatch.setattr(tokens, "_ARROW_BYTES", 0)
    much = count_words(texts)
    assert (much[1:], (much.matrix != little.matrix).nnz) == (little[1:], 0)


def test_the_axes_match_a_full_decomposition():
    rows = random_array((300, 12), density=0.3, rng=0, dtype=np.float32).tocsr()
    degrees = rows @ (rows.T @ np.ones(300))
    scaled = rows.toarray() / np.sqrt(degrees + 0.1 * degrees.mean())[:, None]
    _, values, axes = np.linalg.svd(scaled)
    expected = axes[:4].T * values[:4] / values[0]
    np.testing.assert_allclose(abs(topic_axes(rows, np.ones(300), 4)), abs(expected), atol=1e-3)


def test_smoothing_draws_a_topics_rows_together():
    rng, truth = np.random.default_rng(0), np.arange(900) % 3
    rows = (np.eye(3, 30)[truth] * 3 + rng.normal(size=(900, 30))).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    before, after = (
        (own @ own.T)[truth[:, None] == truth].mean()
        for own in (rows, smoothed(rows, smoothing_map(rows, 3)))
    )
    assert before < 0.3 < 0.6 < after


def test_a_saved_model_repeats_the_labels_and_takes_new_texts(tmp_path):
    frame = FRAME.assign(message=FRAME.message.mask(FRAME.index == 3, ""))
    fit = kseed.fit_kmeans(frame, 4, text="message")
    kseed.save_model(fit, tmp_path / "m")
    saved = kseed.load_model(tmp_path / "m")
    np.testing.assert_array_equal(saved.assign(frame), fit.labels)
    new = saved.assign(pd.DataFrame({"message": ["PARCELS are late!", "zzz", None]}))
    assert (fit.labels[3], *new) == (-1, fit.labels[frame.team == "delivery"][-1], -1, -1)


def test_many_documents_are_fitted_on_a_sample_and_all_labelled(monkeypatch):
    monkeypatch.setattr(documents, "_SAMPLE_ROWS", 120)
    fit = kseed.fit_kmeans(FRAME, 4, text="message")
    assert ari(FRAME.team, fit.labels) > 0.95
    assert "sample of 120 documents" in " ".join(fit.notes)


def test_topics_in_noise_do_not_hold():
    words = np.random.default_rng(0).zipf(1.1, (300, 15)) % 2000
    frame = pd.DataFrame({"t": [" ".join(f"w{n}" for n in row) for row in words]})
    assert kseed.fit_kmeans(frame, 5, text="t").stability.mean() < 0.6
    assert kseed.fit_kmeans(FRAME, 4, text="message").stability.min() > 0.9


def test_a_column_with_no_word_is_refused():
    with pytest.raises(kseed.DataError, match="no usable word"):
        kseed.fit_kmeans(pd.DataFrame({"t": ["the", "?!", ""]}), 2, text="t")


@pytest.mark.parametrize(
    ("texts", "word"),
    [
        (["我的包裹还没到", "包裹的地址错了", "忘记了我的密码", "密码的链接过期"], "包裹"),
        (
            ["荷物が届いていません", "荷物が壊れています", "画面が消えています", "画面が暗い"],
            "荷物",
        ),
        (["พัสดุยังไม่มา", "ติดตามพัสดุ", "ลืมรหัสผ่าน", "รหัสผ่านผิด"], "พัสดุ"),
    ],
)
def test_keywords_are_whole_words_in_scripts_without_spaces(texts, word):
    assert Keywords(texts * 5).of(np.array([0, 0, 1, 1] * 5), np.array([10, 10]), [0])[0][0] == word


def test_texts_with_other_words_are_unlike_the_fitted_ones(tmp_path):
    kseed.save_model(kseed.fit_kmeans(FRAME, 4, text="message"), tmp_path / "m")
    notes = kseed.load_model(tmp_path / "m").drift(FRAME.assign(message="ganz andere Wörter"))
    assert "unlike the fitted ones" in notes[-1]
