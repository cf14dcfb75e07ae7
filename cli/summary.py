"""The summary on standard error: what was read and assumed, and what was found."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ..partitioned.prepared import Prepared
from ..report.agreement import Agreement
from ..report.findings import Findings
from ..report.fit import Fit
from ..report.notes import NAME_LENGTH, preparation_lines
from ..report.text import printable
from ..report.wording import count, listing, number
from ..runtime.arrays import Indices
from ..runtime.notes import Note
from ..tabular.sources.source import Source
from ..tabular.writers.destination import Outputs
from .overview import group_overview, node_overview, overview
from .request import Request
from .terminal import Parts, line, table

MOST_LISTED = 12  # clusters or columns, so that the summary fits a screen
_MOST_CLASSES = 3  # for each cluster, which fit one line


def input_summary(
    source: Source, read: Mapping[str, Any], notes: Sequence[str], most: int | None
) -> Parts:
    """The lines for an `input_report`, with lists cut to `most` items."""
    columns = read["columns"]
    used = [
        *(printable(column, NAME_LENGTH) for column in columns[:most]),
        *columns[most or len(columns) :],
    ]
    if most and len(columns) > most and _are_numbered(columns):
        used = [f"{used[0]} to {printable(columns[-1], NAME_LENGTH)}"]
    ignored = [f"{printable(c, NAME_LENGTH)} ({why})" for c, why in read["ignored_columns"].items()]
    origin = f"{count(len(source.parts), 'part')} of {source.name}" if source.parts else source.name
    lines = [
        f"Read {count(read['rows'], 'row')} from {origin}.",
        *(Note(note).for_command() for note in notes),
        f"Used {count(len(columns), 'column')}: {listing(used, most)}.",
    ]
    if ignored:
        lines.append(f"Left out: {listing(ignored, most)}.")
    return [line(text) for text in lines]


def _are_numbered(columns: Sequence[str]) -> bool:
    """As a vector's are."""
    stem = columns[0][:-1]
    first = int(columns[0].endswith("1"))
    return all(name == f"{stem}{number}" for number, name in enumerate(columns, first))


def prepared_summary(
    source: Source,
    data: Prepared,
    read: Mapping[str, Any],
    cautions: Sequence[Note],
    most: int | None,
) -> Parts:
    """The same, with what was done to the rows and what the user may want to do about it."""
    return [
        *input_summary(source, read, data.source.head.notes, most),
        *map(line, preparation_lines(data, most)),
        *(line(note, "yellow") for note in cautions),
    ]


def fit_summary(findings: Findings, source: Source, verbose: bool) -> Parts:
    fit, most = findings.fit, None if verbose else MOST_LISTED
    if findings.is_graph:
        parts = _graph_summary(fit, source, most)
    else:
        parts = prepared_summary(source, fit.prepared, findings.read, findings.cautions, most)
    if not fit.k:
        return [*parts, line(""), line("No clusters.", "bold")]
    parts += [
        *map(line, fit.method_notes),
        line(""),
        line(f"{count(len(fit.clusters), 'cluster')}{_scores(findings)}.", "bold"),
        *(node_overview if findings.is_graph else overview)(findings, most),
    ]
    if most and most < len(fit.clusters):
        parts.append(line(f"These are the {most} largest; -v or --json lists all."))
    if findings.groups:
        parts += group_overview(findings, most)
    if trust := findings.sampling_notes + findings.stability_notes:
        parts += [line(""), *(line(note, "yellow") for note in trust)]
    if findings.agreement:
        parts += _agreement(findings.agreement, findings.largest(most), bool(fit.noise_rows))
    return parts


def label_preview(blocks: Iterable[Indices], request: Request, outputs: Outputs) -> Parts:
    """The first labels, where they went nowhere else."""
    if outputs.uses_stdout or request.outputs.keys() & {"--labels", "--out"}:
        return []
    labels = list(islice(chain.from_iterable(blocks), 21))
    first = " ".join(map(str, labels[:20])) + (" ..." if len(labels) > 20 else "")
    advice = "Save them with --labels labels.txt, or beside your rows with --out clustered.csv."
    return [line(""), line(f"Labels: {first}"), line(advice)]


def _graph_summary(fit: Fit, source: Source, most: int | None) -> Parts:
    assert fit.graph and fit.graph.network
    head, edges = fit.head, fit.graph.network.edges
    if edges is None:
        return [line(f"Read the distances of {count(head.rows, 'row')} from {source.name}.")]
    sizes = f"{count(head.rows, 'node')} and {count(edges, 'edge')}"
    lines = [f"Read a graph of {sizes} from {source.name}.", *head.notes]
    if names := [printable(name, NAME_LENGTH) for name in head.columns]:
        weighted = f", weighted by {names[2]}" if names[2:] else ", with no column of weights"
        lines.append(f"The edges join {names[0]} and {names[1]}{weighted}.")
    if ignored := [printable(name, NAME_LENGTH) for name in head.ignored]:
        lines.append(f"Left out: {listing(ignored, most)}. --columns A,B,WEIGHT chooses others.")
    return [line(Note(text)) for text in lines]


def _scores(findings: Findings) -> str:
    fit, scores = findings.fit, []
    if fit.origin.k_rule == "density":  # whose clusters no cost or silhouette judges
        return f" of {count(int(fit.sizes.sum()), 'row')}"
    if fit.graph:
        if findings.is_graph:
            scores.append(f"modularity {fit.graph.modularity:z.3f}")
        scores.append(f"normalized cut {number(fit.graph.normalized_cut)}")
    else:
        scores.append(f"cost {fit.cost:.6g}")
        if not math.isnan(findings.silhouette):
            scores.append(f"silhouette {findings.silhouette:.2f}")
    if fit.iterations and not fit.converged:
        scores.append(f"not converged after {count(fit.iterations, 'Lloyd step')}")
    return f" ({', '.join(scores)})"


def _agreement(agreement: Agreement, shown: Indices, has_noise: bool) -> Parts:
    def classes(cluster: int) -> str:
        counts = Counter(agreement.cross_table[cluster]).most_common()
        return listing(
            [f"{printable(name, NAME_LENGTH)} {n:,}" for name, n in counts], _MOST_CLASSES
        )

    scores = line(f"Against --truth: ARI {agreement.ari:.3f}, NMI {agreement.nmi:.3f}.", "bold")
    rows = [(str(cluster), classes(cluster)) for cluster in shown]
    if has_noise and agreement.cross_table[-1]:
        rows.append(("-1", classes(-1)))
    return [line(""), scores, table(["#", "rows by class"], rows, prose=1)]
