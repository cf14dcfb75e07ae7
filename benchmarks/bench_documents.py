"""Topics from a column of text, by words and by meaning."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from boilerplate import DRESSES, dressed
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from timing import KSEED, best_time, print_table, process_cost
from workloads import messages

import kseed
from kseed.features.text.default_model import DEFAULT_FILES, DEFAULT_MODEL
from kseed.features.text.sentences import SentenceModel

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
    with tempfile.TemporaryDirectory() as scratch:
        cache = str(Path(scratch, "vectors"))
        quality(data, cache)
        messy(data, cache)
        reviews(data, cache)
        off_topic(data, cache)
        embedding(data, Path(scratch))
        large(Path(scratch))


def sets(data: Path) -> dict[str, pd.DataFrame]:
    paths = sorted((data / "documents").glob("*.csv.gz"))
    return {path.name.split(".")[0]: pd.read_csv(path, keep_default_na=False) for path in paths}


def topics(frame: pd.DataFrame, k, cache: str | None, **options):
    """By meaning if there is a `cache`, and else by words."""
    embed = cache is not None
    return kseed.fit_kmeans(frame, k, text="text", embed=embed, embed_cache=cache, **options)


def quality(data: Path, cache: str) -> None:
    def row(name: str, frame: pd.DataFrame) -> list:
        k = frame["truth"].nunique()
        words = TfidfVectorizer(min_df=2, sublinear_tf=True, stop_words="english")
        rows = words.fit_transform(frame["text"])
        reduced = normalize(TruncatedSVD(100, random_state=0).fit_transform(rows))
        found = [
            topics(frame, count, route).labels for route in (None, cache) for count in (k, "auto")
        ]
        found += [KMeans(k, n_init=10, random_state=0).fit_predict(X) for X in (rows, reduced)]
        scores = (round(adjusted_rand_score(frame["truth"], own), 2) for own in found)
        return [name, *scores]

    rows = [row(*own) for own in sets(data).items()]
    print_table(
        "Documents: ARI, with the true k unless stated",
        ["set", "--text", "-k auto", "--embed", "--embed -k auto", "TF-IDF + KMeans", "with LSA"],
        [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()]],
    )


def messy(data: Path, cache: str) -> None:
    def row(name: str, frame: pd.DataFrame, route: str | None) -> list:
        texts = [frame["text"], *(dressed(frame["text"], dress) for dress in DRESSES)]
        fits = (topics(frame.assign(text=own), frame["truth"].nunique(), route) for own in texts)
        scores = (f"{adjusted_rand_score(frame['truth'], fit.labels):.3f}" for fit in fits)
        return [name, "meaning" if route else "words", *scores]

    print_table(
        "Boilerplate on three quarters of the texts: ARI with the true k",
        ["set", "by", "clean", *DRESSES],
        (row(*own, route) for route in (None, cache) for own in sets(data).items()),
    )


def reviews(data: Path, cache: str) -> None:
    frame = pd.read_csv(data / "files" / "reviews.tsv.gz", sep="\t", keep_default_na=False)
    frame = frame.rename(columns={"verified_reviews": "text"})

    def row(route: str | None) -> list:
        fit = topics(frame, "auto", route)
        parts = (frame.sample(frac=0.8, random_state=seed) for seed in range(5))
        ks = [topics(part, "auto", route).k for part in parts]
        names = "; ".join(profile.name for profile in fit.findings.profiles(4))
        return ["meaning" if route else "words", fit.k, f"{min(ks)} to {max(ks)}", names]

    print_table(
        "Product reviews with -k auto",
        ["by", "k", "k on five samples of 80%", "the largest topics"],
        map(row, (None, cache)),
    )


def off_topic(data: Path, cache: str) -> None:
    frames = sets(data)

    def row(name: str) -> list:
        others = [own["text"][:15] for other, own in frames.items() if other != name]
        junk = [" ".join(text.split()[:25]) for text in pd.concat(others)]
        frame = pd.DataFrame({"text": [*junk, *frames[name]["text"][:2000]]})
        k, share = min(frames[name]["truth"].nunique(), 20), len(junk) / len(frame)
        fits = (topics(frame, k, route, outliers=share) for route in (None, cache))
        return [name, *(int(np.sum(fit.labels[: len(junk)] < 0)) for fit in fits)]

    print_table(
        "Of 60 texts from the other sets among 2,000, those that trimming as many finds",
        ["set", "--text", "--embed"],
        map(row, frames),
    )


def embedding(data: Path, scratch: Path, rows: int = 1000) -> None:
    """fastembed gets the same graph, and the same 128 tokens of each text."""
    from fastembed import TextEmbedding
    from huggingface_hub import hf_hub_download

    for file in (*DEFAULT_FILES, "config.json", "tokenizer_config.json", "special_tokens_map.json"):
        shutil.copy(hf_hub_download(DEFAULT_MODEL, file), scratch / Path(file).name)
    settings = json.loads((path := scratch / "tokenizer_config.json").read_text())
    path.write_text(json.dumps(settings | {"model_max_length": 128}))
    peer = TextEmbedding("sentence-transformers/all-MiniLM-L6-v2", specific_model_path=str(scratch))
    ours = SentenceModel(DEFAULT_MODEL, is_quantised=True)

    def row(name: str, frame: pd.DataFrame) -> list:
        texts = frame["text"][: rows // 4 if name == "bbc" else rows].tolist()
        seconds, vectors = best_time(lambda: ours.embed(texts), 2)
        usual, exact = best_time(lambda: np.array(list(peer.embed(texts))), 1)
        tuned, _ = best_time(lambda: list(peer.embed(sorted(texts, key=len), batch_size=16)), 2)
        cosine = f"{(vectors * exact).sum(axis=1).mean():.4f}"
        return [name, len(texts), seconds, usual, usual / seconds, tuned, tuned / seconds, cosine]

    print_table(
        "Embedding beside fastembed, warm",
        ["set", "texts", "kseed s", "fastembed s", "ratio", "sorted, by 16", "ratio", "cosine"],
        (row(*own) for own in sets(data).items()),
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
