"""The summary on standard error: what was read and assumed, and what was found."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from rich.console import RenderableType

from ..partitioned.dataset import Prepared
from ..report.agreement import Agreement
from ..report.profiles import Moments, Profile, Trait, dominant_column
from ..report.text import printable
from ..runtime.arrays import Indices
from ..tabular.sources.source import Source
from ..tabular.writers.destination import Outputs
from .findings import Findings
from .request import Request
from .terminal import Column, Parts, fitting, line, table, wide_tables
from .wording import count, listing, number

MOST_LISTED = 12
_NAME_LENGTH = 30


def input_summary(
    source: Source, read: Mapping[str, Any], notes: Sequence[str], most: int | None
) -> Parts:
    """The lines for an `input_report`, with lists cut to `most` items."""
    columns = [printable(column, _NAME_LENGTH) for column in read["columns"]]
    ignored = [
        f"{printable(c, _NAME_LENGTH)} ({why})" for c, why in read["ignored_columns"].items()
    ]
    origin = f"{count(len(source.parts), 'part')} of {source.name}" if source.parts else source.name
    lines = [
        f"Read {count(read['rows'], 'row')} from {origin}.",
        *notes,
        f"Used {count(len(columns), 'column')}: {listing(columns, most)}.",
    ]
    if ignored:
        lines.append(f"Left out: {listing(ignored, most)}.")
    return [line(text) for text in lines]


def prepared_summary(
    source: Source, prepared: Prepared, read: Mapping[str, Any], overall: Moments, most: int | None
) -> Parts:
    """The same, with what was done to the rows and what the user may want to do about it."""
    space = prepared.space
    parts = input_summary(source, read, prepared.table.notes, most)
    if skipped := read["skipped_rows"]:
        fix = " --missing mean fills blanks." if space.fill is None else ""
        parts.append(skipped_line(skipped, space.spherical, fix))
    if space.fill is not None:
        parts.append(line("Any blank took its column's mean."))
    if space.scale is not None:
        parts.append(line("Distances are between scaled columns; centers are in your units."))
    elif not space.spherical and (dominant := dominant_column(overall)):
        column = printable(read["columns"][dominant[0]], _NAME_LENGTH)
        advice = "To give each column an equal say, add --scale standard."
        parts.append(
            line(f"{column} dominates the distances ({dominant[1]:.0%}). {advice}", "yellow")
        )
    return parts


def skipped_line(skipped: int, spherical: bool, fix: str = "") -> RenderableType:
    cause = "a blank or no direction" if spherical else "a blank"
    return line(f"Skipped {count(skipped, 'row')} with {cause} (label -1).{fix}", "yellow")


def fit_summary(findings: Findings, source: Source, verbose: bool) -> Parts:
    fit, most = findings.fit, None if verbose else MOST_LISTED
    shown = largest(fit.sizes, most)
    if getattr(fit, "affinity", False):
        rows = count(len(fit.labels), "row")
        parts: Parts = [
            line(f"Read a graph of {rows} from {source.name}. Its embedding gives the centers.")
        ]
    else:
        parts = prepared_summary(source, fit.prepared, findings.read, findings.overall, most)
    parts += [
        *map(line, fit.notes),
        line(""),
        line(f"{count(fit.k, 'cluster')}: {', '.join(_scores(findings))}.", "bold"),
        *_centers(findings, shown, verbose),
        *_profiles(findings.profiles(shown)),
    ]
    if len(shown) < fit.k:
        parts.append(line(f"These are the {len(shown)} largest; -v or --json lists all."))
    if findings.agreement:
        parts += _agreement(findings.agreement, shown)
    return parts


def largest(sizes: Indices, most: int | None) -> Indices:
    """The numbers of the `most` largest clusters, in ascending order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def label_preview(blocks: Iterable[Indices], request: Request, outputs: Outputs) -> Parts:
    """The first labels, where they went nowhere else."""
    if outputs.uses_stdout or request.outputs.keys() & {"--labels", "--out"}:
        return []
    labels = list(islice(chain.from_iterable(blocks), 21))
    first = " ".join(map(str, labels[:20])) + (" ..." if len(labels) > 20 else "")
    advice = "Save them with --labels labels.txt, or beside your rows with --out clustered.csv."
    return [line(""), line(f"Labels: {first}"), line(advice)]


def _scores(findings: Findings) -> Iterator[str]:
    fit = findings.fit
    yield f"cost {fit.cost:.6g}"
    if (cut := getattr(fit, "normalized_cut", None)) is not None:
        yield f"normalized cut {number(cut)}"
    elif not math.isnan(findings.silhouette):
        yield f"silhouette {findings.silhouette:.2f}"
    if fit.iterations and not fit.converged:
        yield f"not converged ({count(fit.iterations, 'Lloyd step')})"


def _centers(findings: Findings, shown: Indices, verbose: bool) -> Parts:
    """Sizes and centers, in the columns that differ most among the clusters if not all fit."""
    fit, sizes = findings.fit, findings.fit.sizes
    ranked = np.argsort(-fit.model.centers[shown].std(axis=0), kind="stable")
    fixed = [("#", *map(str, shown)), ("rows", *(f"{size:,}" for size in sizes[shown]))]

    def column(j: int) -> Column:
        return printable(fit.model.columns[j], _NAME_LENGTH), *map(number, fit.centers[shown, j])

    if verbose:
        return wide_tables(fixed, map(column, range(len(ranked))))
    kept = sorted(ranked[: fitting(fixed, map(column, ranked))])
    parts = wide_tables(fixed, map(column, kept))
    if len(kept) < len(ranked):
        parts.append(line(f"Centers in {len(kept)} of {len(ranked):,} columns; -v shows all."))
    return parts


def _profiles(profiles: Sequence[Profile]) -> Parts:
    def words(profile: Profile) -> str:
        figures = f"spread {number(profile.spread)}, typical row {profile.typical_row + 1}"
        return f"{figures}\n{', '.join(map(_trait, profile.traits))}".strip()

    rows = [(str(profile.cluster), words(profile)) for profile in profiles]
    return [line(""), table(["#", "profile (own mean vs overall)"], rows, prose=1)]


def _trait(trait: Trait) -> str:
    side, name = "high" if trait.standing > 0 else "low", printable(trait.column, _NAME_LENGTH)
    return f"{side} {name} ({number(trait.mean)} vs {number(trait.overall_mean)})"


def _agreement(agreement: Agreement, shown: Indices) -> Parts:
    rows, totals = agreement.cross_table, Counter[str]()
    for row in rows:
        totals.update(row)
    fixed = [("#", *map(str, shown))]
    columns = [
        (printable(name, _NAME_LENGTH), *(f"{rows[cluster].get(name, 0):,}" for cluster in shown))
        for name, _ in totals.most_common(2 * MOST_LISTED)
    ]
    scores = line(f"Against --truth: ARI {agreement.ari:.3f}, NMI {agreement.nmi:.3f}.", "bold")
    parts = [line(""), scores, *wide_tables(fixed, columns)]
    if len(columns) < len(totals):
        parts.append(line(f"These are the {len(columns)} largest classes; --json lists all."))
    return parts
