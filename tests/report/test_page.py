"""The HTML report, and a fit in a notebook."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs
from scipy.sparse import csr_array
from segments import STOPS, TICKETS, mixed

import kseed
from kseed.cli.overview import overview
from kseed.cli.terminal import console, render

MARKUP = '<img src=x onerror="document.title=1"><script>{{ 7*7 }}</script>'
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
X = blobs(TRIANGLE, 100)[0]
FITS = {
    "table": lambda: kseed.fit_kmeans(mixed()[0], 3),
    "documents": lambda: kseed.fit_kmeans(pd.read_csv(TICKETS), 4, text="message"),
    "places": lambda: kseed.fit_kmeans(pd.read_csv(STOPS), 4, weights="parcels", balance="5%"),
    "spectral": lambda: kseed.fit_spectral(X, 3),
    "graph": lambda: kseed.fit_spectral(np.kron(np.eye(2), np.ones((5, 5))), 2, affinity=True),
    "sparse": lambda: kseed.fit_kmeans(csr_array(X), 3, metric="cosine"),
    "one": lambda: kseed.fit_kmeans(X, 1),
    "many": lambda: kseed.fit_kmeans(X, 200),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def hostile_fit():
    frame = pd.DataFrame({MARKUP: X[:, 0], "y": X[:, 1], "kind": MARKUP + "a"})
    frame.loc[:100, "kind"] = MARKUP
    return kseed.fit_kmeans(frame, 3, describe=["kind"])


@pytest.mark.parametrize("kind", FITS)
def test_the_report_is_one_file_that_names_every_cluster(kind, tmp_path):
    (fit := FITS[kind]()).report(path := tmp_path / "r.html")
    page = Page(path.read_text(encoding="utf-8"))
    links = [own[key] for _, own in page.tags for key in ("src", "href") if key in own]
    assert [link[:14] for link in links] == ["data:image/png"]
    assert kind == "graph" or all(name in page.text for name in fit.profile()["name"])
    assert f"kseed.fit_{'spectral' if kind in ('spectral', 'graph') else 'kmeans'}(X" in page.text
    assert not re.search(r"\b(nan|None)\b", page.text)


def test_users_text_stays_text(tmp_path):
    (fit := hostile_fit()).report(path := tmp_path / "r.html")
    for page in Page(path.read_text(encoding="utf-8")), Page(fit._repr_html_()):
        assert not [tag for tag, own in page.tags if tag == "script" or "onerror" in own]
        assert MARKUP[:20] in page.text


def test_a_fit_shows_as_a_short_table():
    fit = FITS["many"]()
    assert repr(fit).startswith("200 clusters of 300 rows")
    assert len(repr(fit).splitlines()) < 35
    assert fit.profile()["rows"].tolist() == fit.sizes.tolist()


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_a_browser_shows_the_report(tmp_path):
    hostile_fit().report(path := tmp_path / "r.html")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)  # root has none
    command = [BROWSER, *flags, f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    page = Page(subprocess.run(command, capture_output=True, check=True).stdout.decode())
    assert "3 segments in the data" in page.text
    assert [tag for tag, _ in page.tags if tag in ("img", "script")] == ["img"]


@pytest.mark.parametrize("k", [3, 12])
def test_cited_and_described_columns_are_shown_and_fit_a_terminal(k, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    rng, letters = np.random.default_rng(0), "abcdefgh"
    names = [f"measure_{first}{second}" for first in letters for second in letters]
    frame = pd.DataFrame(blobs(rng.normal(size=(k, 64)), 30)[0], columns=names)
    (fit := kseed.fit_kmeans(frame, k, describe=names[-2:])).report(path := tmp_path / "r.html")
    wanted = {*names[-2:], *re.findall(r"measure_\w+", " ".join(fit.profile()["name"]))}
    tables = render(console(), overview(fit.findings, 12)).split("\n\n", 1)[1]
    heat_map = Page(path.read_text(encoding="utf-8")).text.split("How they differ")[1]
    assert max(map(len, tables.splitlines())) <= 80
    assert wanted <= set(tables.split())
    assert wanted <= set(re.findall(r"^measure_[a-h]{2}", heat_map.split("The spread")[0], re.M))


def test_a_fit_without_clusters_says_so(tmp_path):
    (fit := kseed.fit_density(X, within=1e-9)).report(path := tmp_path / "r.html")
    assert "All rows are noise" in Page(path.read_text(encoding="utf-8")).text
    assert fit.profile().empty
    assert fit._repr_html_() == "No clusters."
    assert "noise in grey" in fit.plot().axes[0].get_title("left")
