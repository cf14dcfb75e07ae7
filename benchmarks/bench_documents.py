"""Topics from a column of text, by words and by meaning."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from timing import KSEED, print_table, process_cost
from workloads import messages

import kseed

SCRIPT = """
import sys, pandas
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
texts = pandas.read_csv(sys.argv[1], keep_default_na=False)["text"]
rows = TfidfVectorizer(min_df=2, sublinear_tf=True, stop_words="english").fit_transform(texts)
rows = normalize(TruncatedSVD(100, random_state=0).fit_transform(rows))
print("\\n".join(map(str, KMeans(20, random_state=0).fit_predict(rows).tolist())))
"""


def run(data: Path) -> None:
    quality(data)
    with tempfile.TemporaryDirectory() as scratch:
        large(Path(scratch))


def quality(data: Path) -> None:
    def row(path: Path) -> list:
        frame = pd.read_csv(path, keep_default_na=False)
        k = frame["truth"].nunique()
        words = TfidfVectorizer(min_df=2, sublinear_tf=True, stop_words="english")
        rows = words.fit_transform(frame["text"])
        reduced = normalize(TruncatedSVD(100, random_state=0).fit_transform(rows))
        found = [
            kseed.fit_kmeans(frame, count, text="text", embed=embed).labels
            for embed in (False, True)
            for count in (k, "auto")
        ]
        found += [KMeans(k, n_init=10, random_state=0).fit_predict(X) for X in (rows, reduced)]
        scores = (round(adjusted_rand_score(frame["truth"], own), 2) for own in found)
        return [path.name.split(".")[0], *scores]

    rows = list(map(row, sorted((data / "documents").glob("*.csv.gz"))))
    print_table(
        "Documents: ARI, with the true k unless stated",
        ["set", "--text", "-k auto", "--embed", "--embed -k auto", "TF-IDF + KMeans", "with LSA"],
        [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()]],
    )


def large(scratch: Path) -> None:
    def row(rows: int) -> list:
        pd.DataFrame({"text": messages(rows)}).to_csv(data := scratch / "texts.csv", index=False)
        ours, memory = process_cost([KSEED, "kmeans", data, "--text", "text", "-k", "20"], 2)
        peer, peer_memory = process_cost([sys.executable, "-c", SCRIPT, data], 1)
        return [f"{rows:,}", ours, peer, peer / ours, round(memory), round(peer_memory)]

    print_table(
        "Texts of about 12 words, k = 20, CSV to topics, whole process",
        ["rows", "kseed s", "TF-IDF + LSA script s", "ratio", "kseed MB", "script MB"],
        map(row, [1000, 100_000, 1_000_000]),
    )
