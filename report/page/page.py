"""The HTML page of `--report`: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import jinja2
import numpy as np

from ...geometry.rows import is_sparse
from ...runtime.notes import Note
from ...runtime.progress import announce
from ..findings import SILHOUETTE_ROWS, Findings
from ..notes import preparation_lines
from ..profiles.overview import Overview
from ..stability import stability_note, verdict
from ..text import printable
from ..wording import amount, count, percent
from .distributions import distributions

_MOST_CLUSTERS = 500  # of more, the largest
_MOST_COLUMNS, _MOST_DISTRIBUTIONS, _MOST_COMPARED = 12, 6, 12  # fit a page's width
_MOST_DOTS = 20_000  # more only cover each other
_MOST_LISTED = 60  # columns whose preparation is listed


def write_page(
    file: BinaryIO, findings: Findings, name: str, call: str, worded: Callable[[Note], str]
) -> None:
    """`name` is that of the input, and `call` repeats the fit."""
    from ..drawing.figures import clusters_figure, png_of

    fit, content = findings.fit, _table(findings, _MOST_CLUSTERS, stability=True)
    announce("Writing the report")
    scene, stability = findings.scene(_MOST_DOTS), findings.stability
    compared = [
        c for c in findings.largest(_MOST_COMPARED).tolist() if c in content["overview"].clusters
    ]
    important = (
        content["ranked"][:_MOST_DISTRIBUTIONS]
        + content["overview"].described[:_MOST_DISTRIBUTIONS]
    )
    prepared = [] if findings.is_graph else list(preparation_lines(fit.prepared, 12))
    notes = [note for note in findings.notes if note not in findings.stability_notes]
    page = (
        _templates()
        .get_template("report.html")
        .render(
            content,
            title=Path(name).name,
            call=call,
            colours=scene.colours,
            scene=scene,
            figure=base64.b64encode(png_of(clusters_figure(scene, size=(7, 5.2)))).decode(),
            verdict_of_all=None if stability is None else stability_note(stability.tolist()),
            distributions=distributions(
                findings.columns(_MOST_CLUSTERS), findings.shown, compared, important
            ),
            compared=compared,
            other_ks=fit.origin.other_ks(fit) if fit.origin.other_ks else {},
            notes=list(map(worded, prepared + notes)),
            most_listed=_MOST_LISTED,
            silhouette_rows=SILHOUETTE_ROWS,
            typical=_typical_rows(findings, content),
        )
    )
    file.write(page.encode(errors="replace"))


def notebook_table(findings: Findings, most: int) -> str:
    return (
        _templates().get_template("notebook.html").render(_table(findings, most, stability=False))
    )


def _table(findings: Findings, most: int, stability: bool) -> dict[str, Any]:
    profiles = findings.profiles(most, stability)
    overview = Overview(findings.columns(most), [profile.cluster for profile in profiles])
    ranked = [] if findings.is_graph else overview.ranked
    return {
        "findings": findings,
        "fit": findings.fit,
        "profiles": profiles,
        "overview": overview,
        "ranked": ranked,
        "columns": overview.table(ranked[:_MOST_COLUMNS] + overview.described),
    }


def _typical_rows(findings: Findings, content: dict[str, Any]) -> dict[int, list[str]]:
    """Each cluster's most typical row, in the columns of the heat map."""
    columns, profiles = findings.columns(_MOST_CLUSTERS), content["profiles"]
    rows = sorted(profile.typical_row for profile in profiles)
    table = findings.fit.prepared.source.take(np.array(rows))
    positions, spelled = [column.position for column in content["columns"]], []
    cells: Any = columns.cells(table)[:, positions]
    cells = cells.toarray() if is_sparse(cells) else cells
    for position, values in zip(positions, cells.T.tolist(), strict=True):
        known = table.spellings.get(columns.names[position])
        spelled.append(
            columns.spelled(position, values)
            if known is None
            else [known.get(v, "-") for v in values]
        )
    return {p.cluster: [own[rows.index(p.typical_row)] for own in spelled] for p in profiles}


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": percent,
        "amount": amount,
        "verdict": verdict,
        "short": _short,
        "counted": count,
    }
    return templates


def _short(text: str, most: int = 60) -> str:
    """On one line, and without codes that would turn the text around it."""
    line = " ".join(text[: 4 * most].split())
    return printable(line if len(line) <= most else line[: most - 1] + "…")
