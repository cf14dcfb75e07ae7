"""Markup, links and recurring passages come off, and what a text says stays."""

import numpy as np
import pandas as pd
import pytest
from boilerplate import DRESSES, dressed
from command import run
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array
from segments import TICKETS, ari
from texts import TOPICS, TRUTH, messages, topics

import kseed
from kseed.features.text.association import association
from kseed.features.text.cleaning import Cleaning
from kseed.features.text.tokens import weighed

MESSAGES = messages()


def words(texts):
    return [text.split() for text in texts]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("<p>late</p><p>parcel</p>", "late parcel"),
        ("<head><style>p {color: red}</style></head>late<br>parcel<!-- x -->", "late parcel"),
        ("fish &amp; chips&nbsp;&#34;hot&#34;", 'fish & chips "hot"'),
        ("&lt;b&gt;late&lt;/b&gt;", "late"),
        ("<p>it&amp;#39;s late</p>", "it's late"),
        ("see https://example.com/a?b=1&copy=2 or www.example.org now", "see or now"),
        ("write to ana@example.com, or example.com/help", "write to , or"),
        ("请看 https://example.com/a包裹", "请看 包裹"),
        ("still late\n> Is it there yet?\n>> Sent today.", "still late"),
    ],
)
def test_markup_and_links_come_off(text, left):
    assert Cleaning().clean([text])[0].split() == left.split()


@pytest.mark.parametrize(
    "text",
    ["List<String> in ASP.NET", "a < b and c > d", "R&D at AT&T", "and/or 24/7 @home", "> 5 days"],
)
def test_what_only_looks_like_them_stays(text):
    assert Cleaning().clean([text]) == [text]


@pytest.mark.parametrize("dress", DRESSES)
@pytest.mark.parametrize("share", [0.3, 1])
def test_boilerplate_makes_no_topic(dress, share):
    assert ari(TRUTH, topics(dressed(MESSAGES, dress, share), "auto").labels) > 0.95


@pytest.mark.parametrize("dress", ["markup", "footer", "link", "quoted reply"])
def test_nothing_else_comes_off(dress):
    assert words(Cleaning.fit(dressed(MESSAGES, dress))[1]) == words(MESSAGES)


def test_a_passage_is_found_however_it_is_wrapped_and_numbered():
    notice = "Ticket 1234 was sent from a mailbox that nobody reads on weekends"
    cleaning = Cleaning.fit([f"{text} {notice}" for text in MESSAGES[:200]] + MESSAGES[200:])[0]
    other = notice.replace("1234", "7").replace(" that ", "\r\n\u00a0that ")
    assert cleaning.clean([f"late parcel {other}", notice]) == ["late parcel", ""]


def test_a_passage_is_found_in_a_script_without_spaces():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("包裹快递送货地址物流密码登录账户验证"), 12)) for _ in TRUTH]
    assert (
        Cleaning.fit([text + "。此邮件含有保密信息" * (n % 2) for n, text in enumerate(texts)])[1]
        == texts
    )


def test_a_sentence_that_goes_with_its_topic_stays():
    openings = ["I was charged twice.", "My parcel is late.", "I cannot sign in."]
    texts = [f"{openings[topic]} {text}" for topic, text in zip(TRUTH, MESSAGES, strict=True)]
    assert Cleaning.fit(texts)[1] == texts


def test_texts_of_stock_sentences_stay_whole_but_lose_a_signature():
    texts = pd.read_csv(TICKETS).message.tolist()
    assert Cleaning.fit(texts)[1] == texts
    assert not [text for text in Cleaning.fit(dressed(texts, "signature"))[1] if "sender" in text]


def test_the_templates_of_a_log_stay():
    forms = ["Disk {} is above its limit of {} percent", "No answer from port {} after {} ms"]
    texts = [forms[n % 2].format(n, 7 * n) for n in range(200)]
    assert Cleaning.fit(texts)[1] == texts


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.text(), max_size=8), st.text(min_size=8))
def test_any_text_is_cleaned_alike_in_a_fit_and_alone(texts, ending):
    texts = [*texts, *(f"{text}\n{ending}" for text in MESSAGES[:12])]
    cleaning, cleaned, _ = Cleaning.fit(texts)
    assert [cleaning.clean([text])[0] for text in texts] == cleaned


def test_association_matches_the_mean_cosines():
    counts = random_array((40, 15), density=0.5, rng=0).tocsr().sign()
    holds = np.arange(40) < 12
    weights = 1 + np.log(41 / (1 + counts.sum(axis=0)))
    rows = weighed(counts.copy(), weights).toarray()
    cosines = rows @ rows.T
    np.fill_diagonal(cosines, np.nan)
    within, without, between = (
        np.nanmean(cosines[np.ix_(a, b)])
        for a, b in ((holds, holds), (~holds, ~holds), (holds, ~holds))
    )
    found = association(csr_array(holds[:, None] * 1.0), counts)[0]
    np.testing.assert_allclose(found, [within + without - 2 * between])


def test_the_summary_says_what_came_off_and_assign_takes_it_off_too(tmp_path):
    frame = pd.DataFrame({"text": dressed(dressed(MESSAGES, "signature"), "markup"), "n": TRUTH})
    frame.to_csv(table := tmp_path / "texts.csv", index=False)
    fitted = run("kmeans", table, "--text", "text", "-k", 3, "--model", saved := tmp_path / "m")
    said = " ".join(fitted.err.split())
    assert "markup (7" in said
    assert "Example Trading Ltd" in said.partition("3 clusters")[0]
    assert "Example" not in said.partition("3 clusters")[2]
    assigned = run("assign", saved, table)
    assert (assigned.out, "recurring passages" in assigned.err) == (fitted.out, True)


def test_a_saved_model_ignores_the_words_of_a_signature(tmp_path):
    signature = f"\nOur team handles {TOPICS[0]}"
    fit = topics([text + signature * (n % 2) for n, text in enumerate(MESSAGES)], 3)
    kseed.save_model(fit, tmp_path / "m")
    new = pd.DataFrame({"text": [f"<p>parcel</p>{signature}", signature]})
    assert kseed.load_model(tmp_path / "m").assign(new).tolist() == [fit.labels[1], -1]


def test_raw_keeps_the_texts_whole():
    assert "arial" in topics(dressed(MESSAGES, "markup"), 3, raw=True).model.center_columns
