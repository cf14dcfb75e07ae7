"""What the summary, the rules, `--stability` and `--report` cost, and how well the rules fit."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.tree import DecisionTreeClassifier
from timing import KSEED, best_time, print_table, process_cost
from workloads import mixture

import kseed
from kseed.cli.summary import fit_summary
from kseed.cli.terminal import console, render
from kseed.report.findings import Findings
from kseed.report.profiles.rule_counts import RuleCounter
from kseed.report.profiles.rules import RuleFinder
from kseed.report.stability import overlaps
from kseed.report.subject import subject_of
from kseed.runtime.threads import parallel_map, row_blocks
from kseed.tabular.sources.source import open_source


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        summary_share(Path(scratch))
        rules_share(Path(scratch))
        report(Path(scratch))
    rule_quality(data)
    stability()
    print_table(
        "Rows that keep their number when the second half of a table is fitted, k = 5",
        ["fit", "tables", "mean", "median", "worst"],
        refits(data),
    )


def summary_share(scratch: Path) -> None:
    def row(rows: int, columns: int, k: int) -> list:
        X = mixture(rows, columns, k, "f4")[0]
        np.save(data := scratch / "summary.npy", X)
        whole, _ = process_cost([KSEED, "kmeans", data, "-k", str(k)], repeats=2)
        fit = kseed.fit_kmeans(X, k, refine="none")
        with open_source(str(data)) as source:
            part, _ = best_time(
                lambda: render(console(), fit_summary(Findings(fit), source, False))
            )
        return [f"{rows:,} x {columns}, k = {k}", whole, part, f"{part / whole:.1%}"]

    jobs = [(5000, 16, 5), (1_000_000, 3, 3), (1_000_000, 16, 20), (100_000, 384, 10)]
    print_table(
        "Profiles and scores in a default kmeans run on NPY",
        ["data", "whole process s", "summary s", "share"],
        (row(*job) for job in jobs),
    )


def rules_share(scratch: Path) -> None:
    def row(command: str, rows: int, columns: int, k: int) -> list:
        X = mixture(rows, columns, min(k, 50), "f4")[0]
        np.save(data := scratch / "rules.npy", X)
        whole, _ = process_cost([KSEED, command, data, "-k", str(k), "--json"], repeats=2)
        fit = kseed.fit_kmeans(X, k, refine="none")
        findings, blocks = Findings(fit), row_blocks(rows, columns + 16, 1 << 21)

        def rules() -> None:
            finder = RuleFinder(fit, lambda: findings.shown, subject_of(fit).coordinates)
            found = finder.conditions(np.arange(k))
            count = RuleCounter(found, k)
            parallel_map(lambda at: count(X[at], fit.labels[at]), blocks)
            for conditions in found.values():
                finder.where(conditions), finder.words(conditions), finder.words(conditions)

        part, _ = best_time(rules)
        return [f"{command}, {rows:,} x {columns}, k = {k}", whole, part, f"{part / whole:.1%}"]

    jobs = [
        (2000, 24, 5),
        (1_000_000, 3, 3),
        (1_000_000, 16, 20),
        (5000, 16, 50),
        (50_000, 16, 1000),
    ]
    print_table(
        "Finding, counting and wording every cluster's rule, in a run with --json on NPY",
        ["job", "whole process s", "rules s", "share"],
        [*(row("kmeans", *job) for job in jobs), row("seed", 5000, 16, 500)],
    )


def rule_quality(data: Path) -> None:
    """The peer's rule is the best node of a tree of depth 3, with thresholds that are not round."""
    scores = []
    for at, path in enumerate(sorted((data / "published").glob("*.csv.gz"))):
        frame = pd.read_csv(path)
        try:
            fit = kseed.fit_kmeans(frame, (3, 5, 8)[at % 3])
        except ValueError:  # nothing to cluster, or too few distinct rows
            continue
        X = pd.get_dummies(frame[[name for name in fit.columns if name in frame]]).astype(float)
        X = X.clip(-1e30, 1e30)  # the tree works in float32
        for profile in fit.findings.profiles():
            rule, own, peer = profile.rule, fit.labels == profile.cluster, 0
            if X.shape[1]:
                tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, own)
                nodes = tree.decision_path(X).toarray()
                peer = (2 * (own @ nodes) / (nodes.sum(axis=0) + own.sum())).max()
            scores.append([2 / (1 / rule.precision + 1 / rule.recall) if rule else 0, peer])
    print_table(
        f"F1 of the rules of {len(scores)} clusters in the published tables, k = 3, 5 or 8",
        ["rule", "mean", "median", "5th percentile"],
        (
            [name, own.mean(), *np.quantile(own, [0.5, 0.05])]
            for name, own in zip(
                ["kseed", "scikit-learn's tree"], np.transpose(scores), strict=True
            )
        ),
    )


def refits(data: Path):
    """Against the labels that the first half's model gives, on tables of 300 rows or more."""
    kept = []
    for path in sorted((data / "published").glob("*.csv.gz")):
        frame = pd.read_csv(path).sample(frac=1, random_state=0)
        first, second = frame[: len(frame) // 2], frame[len(frame) // 2 :]
        try:
            model = kseed.fit_kmeans(first, 5)
            fits = kseed.fit_kmeans(second, init=model), kseed.fit_kmeans(second, model.k)
        except kseed.KseedError:  # nothing to cluster, or too few distinct rows
            continue
        if len(frame) >= 300:
            kept.append([np.mean(fit.labels == model.assign(second)) for fit in fits])
    for name, own in zip(["`--init MODEL`", "afresh"], np.transpose(kept), strict=True):
        yield (
            name,
            len(own),
            *(f"{share:.0%}" for share in np.r_[own.mean(), np.median(own), own.min()]),
        )


def report(scratch: Path) -> None:
    import pyarrow as pa
    import pyarrow.csv

    X, page = mixture(1_000_000, 16, 20)[0].round(6), scratch / "report.html"
    np.save(scratch / "rows.npy", X)
    table = pa.table({f"c{j}": column for j, column in enumerate(X.T)})
    pyarrow.csv.write_csv(table, scratch / "rows.csv")

    def row(kind: str) -> list:
        command = [KSEED, "kmeans", scratch / f"rows.{kind.lower()}", "-k", "20"]
        plain, full = process_cost(command)[0], process_cost([*command, "--report", page])[0]
        return [kind, plain, full, full / plain, page.stat().st_size / 1e6]

    print_table(
        "--report on 1M x 16, k = 20, whole process",
        ["input", "plain s", "with --report s", "times", "page MB"],
        map(row, ["CSV", "NPY"]),
    )


def stability(k: int = 10) -> None:
    X, rng = mixture(100_000, 16, k)[0], np.random.default_rng(0)

    def loop() -> np.ndarray:
        labels, scores = KMeans(k, random_state=0).fit_predict(X), []
        for seed in range(20):
            drawn = rng.integers(len(X), size=len(X))
            again = KMeans(k, random_state=seed).fit_predict(X[drawn])
            scores.append(overlaps(labels[drawn], again, np.ones(len(X)), k))
        return np.mean(scores, axis=0)

    ours, peer = best_time(lambda: kseed.fit_kmeans(X, k).stability)[0], best_time(loop)[0]
    print_table(
        f"A fit and its stability (20 refits) on 100k x 16, k = {k}, in Python",
        ["kseed s", "scikit-learn loop s", "ratio"],
        [[ours, peer, peer / ours]],
    )
