"""Stems, accents and stop words, in the languages that the texts are in."""

import numpy as np
import pandas as pd
import pytest
from command import run
from segments import ari
from texts import TRUTH, keywords, messages, topics

import kseed
from kseed.features.text.languages import foreign_share
from kseed.features.text.terms import count_terms
from kseed.features.text.tokens import folded

# Each with two forms of one word.
SENTENCES = {
    "english": ("the delay of my train was long", "we had delays and they were not told"),
    "german": ("die Rechnung ist nicht bei mir", "ich habe die Rechnungen nicht und bin müde"),
    "spanish": ("la factura no es para nosotros", "las facturas que tengo son de ayer"),
    "french": ("je ne vois pas la livraison", "nous avons des livraisons dans la rue"),
    "russian": ("моя посылка ещё не здесь", "мы не видели посылки уже очень давно"),
}
FORMS = {
    "english": ("delay", "delays"),
    "german": ("rechnung", "rechnungen"),
    "spanish": ("factura", "facturas"),
    "french": ("livraison", "livraisons"),
    "russian": ("посылка", "посылки"),
}


@pytest.mark.parametrize("languages", [*([name] for name in SENTENCES), list(SENTENCES)])
def test_the_forms_of_a_word_are_one_term(languages):
    found = count_terms([text for name in languages for text in SENTENCES[name] * 3])
    assert sorted(found.languages) == sorted(languages)
    for name in languages:
        one, many = (found.by_word[word] for word in FORMS[name])
        assert one == many != ""
    assert not {"the", "nicht", "la", "pas", "не"} & set(found.counts.spellings)


def test_another_languages_stop_word_counts_in_english():
    assert {"van", "os", "die", "mit"} <= set(
        count_terms(["the van", "my os", "die at mit"])[0].terms
    )


def test_a_listed_word_counts_where_it_is_a_topic():
    texts = messages(
        ["order parcel courier late", "bill refund fee card", "tv remote hdmi cable"],
        "really thanks hello just",
        3,
    )
    terms = set(count_terms(texts).counts.spellings)
    assert {"order", "bill", "tv"} <= terms
    assert not {"really", "thanks", "hello", "just"} & terms


def test_accents_are_folded_but_not_the_vowels_of_other_scripts():
    assert list(map(folded, ["cobrança", "straße", "łódź", "पार्सल", "パスワード"])) == [
        "cobranca", "strasse", "lodz", "पार्सल", "パスワード",
    ]  # fmt: skip


def test_a_saved_model_reads_words_as_the_fit_did(tmp_path):
    written = messages(
        ["cartão cobrança crédito", "caminhão endereço devolução", "usuário código sessão"],
        "não de que para uma meu",
        2,
    )
    written[::2] = map(folded, written[::2])
    fit = topics(written + list(SENTENCES["english"]) * 9, 3)
    assert ari(TRUTH, fit.labels[:300]) == 1
    kseed.save_model(fit, tmp_path / "m")
    new = pd.DataFrame({"text": [*written, "COBRANCAS", "não de"]})
    expected = [*fit.labels[:300], fit.labels[0], -1]
    assert kseed.load_model(tmp_path / "m").assign(new).tolist() == expected


def test_the_share_of_other_languages():
    assert foreign_share(SENTENCES["english"] * 5) == foreign_share(messages()) == 0
    assert foreign_share([*SENTENCES["english"], *SENTENCES["german"]] * 5) == 0.5
    assert foreign_share(["ติดตามพัสดุ", "ลืมรหัสผ่าน"]) == 1


@pytest.mark.parametrize("in_file", [False, True])
def test_stop_words_of_ones_own_go_in_all_their_forms(in_file, tmp_path):
    (path := tmp_path / "mine").write_text("Invoices\r\nparcel\r\n", "utf-8-sig")
    fit = topics(messages(), 3, stop_words=path if in_file else ["Invoices", "parcel"])
    assert not {"invoice", "parcel"} & {*keywords(fit), *fit.model.center_columns}
    assert "refund" in fit.model.center_columns
    assert fit.assign(pd.DataFrame({"text": ["parcels"]})) == [-1]


def test_a_missing_file_of_stop_words_is_no_word():
    with pytest.raises(kseed.DataError, match=r"cannot read mine\.txt"):
        topics(messages(), 3, stop_words="mine.txt")
    with pytest.raises(kseed.UsageError, match="needs `text`"):
        kseed.fit_kmeans(np.eye(3), 2, stop_words=["a"])


def test_several_columns_are_one_text(tmp_path):
    first, rest = zip(*(text.split(" ", 1) for text in messages()), strict=True)
    frame = pd.DataFrame({"body": rest, "n": TRUTH, "subject": first})
    frame.loc[0, ["body", "subject"]], frame.loc[1, "body"] = ("", "invoice"), "parcel"
    frame.to_csv(table := tmp_path / "texts.csv", index=False)
    fitted = run("kmeans", table, "--text", "subject,body", "-k", 3, "--model", tmp_path / "m")
    assert ari(TRUTH, fitted.labels) > 0.98
    assert fitted.labels[0] == fitted.labels[3]
    assert run("assign", tmp_path / "m", table).out == fitted.out
    fit = kseed.fit_kmeans(frame, 3, text=["subject", "body"])
    assert (list(fit.preparation), list(fit.labels)) == (["subject", "body"], list(fitted.labels))
