"""The HTML page of `--report`: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import BinaryIO

import jinja2

from ...runtime.notes import Note
from ...runtime.progress import announce
from ..findings import SILHOUETTE_ROWS, Findings
from ..notes import preparation_lines
from ..stability import stability_note, verdict
from ..text import printable
from ..wording import amount, count, percent, rounded
from .distributions import distributions
from .grids import heat_map, typical_rows

_MOST_CLUSTERS = 500  # of more, the largest
_MOST_COLUMNS, _NOTEBOOK_COLUMNS = 30, 12  # that about fill a screen downwards, and across
_MOST_DISTRIBUTIONS, _MOST_COMPARED = 6, 12  # two rows of panels that can be taken in at a glance
_MOST_DOTS = 20_000  # more only cover each other
_MOST_LISTED = 60  # columns whose preparation is listed


def write_page(
    file: BinaryIO, findings: Findings, name: str, call: str, worded: Callable[[Note], str]
) -> None:
    """`name` is that of the input, and `call` repeats the fit."""
    from ..drawing.figures import clusters_figure, png_of

    fit, subject = findings.fit, findings.subject
    if not fit.k:
        empty = _templates().get_template("empty.html")
        notes = list(map(worded, findings.notes))
        file.write(empty.render(title=Path(name).name, notes=notes).encode(errors="replace"))
        return
    announce("Writing the report")
    # The edges of territories are a matter of choice, so it is no fault if they move.
    profiles = findings.profiles(_MOST_CLUSTERS, stability=not subject.is_places)
    stability = None if profiles[0].stability is None else findings.stability
    overview, scene = findings.overview(_MOST_CLUSTERS), findings.scene(_MOST_DOTS)
    compared = [c for c in findings.largest(_MOST_COMPARED).tolist() if c in overview.clusters]
    shown = [] if findings.is_graph else overview.shown(_MOST_COLUMNS)
    ranked = [] if findings.is_graph or subject.series or subject.is_places else overview.ranked
    important = ranked[:_MOST_DISTRIBUTIONS] + overview.described[:_MOST_DISTRIBUTIONS]
    prepared = [] if findings.is_graph else list(preparation_lines(fit.prepared, 12))
    others = [note for note in findings.notes if note not in findings.stability_notes]
    page = (
        _templates()
        .get_template("report.html")
        .render(
            findings=findings,
            fit=fit,
            profiles=profiles,
            overview=overview,
            ranked=[] if findings.is_graph else overview.ranked,
            clustered=len(shown) - len(overview.described),
            means=heat_map(overview, profiles, shown),
            title=Path(name).name,
            call=call,
            colours=scene.colours,
            scene=scene,
            figure=base64.b64encode(png_of(clusters_figure(scene, size=(7, 5.2)))).decode(),
            verdict_of_all=None if stability is None else stability_note(stability, fit.clusters),
            distributions=distributions(overview.columns, findings.shown, compared, important),
            compared=compared,
            other_ks=fit.origin.other_ks(fit) if fit.origin.other_ks else {},
            notes=list(map(worded, prepared + others)),
            most_listed=_MOST_LISTED,
            silhouette_rows=SILHOUETTE_ROWS,
            typical=None if subject.is_places else typical_rows(overview, profiles, shown),
        )
    )
    file.write(page.encode(errors="replace"))


def notebook_table(findings: Findings, most: int) -> str:
    if not findings.fit.k:
        return "No clusters."
    overview = findings.overview(most)
    columns = overview.table([] if findings.is_graph else overview.shown(_NOTEBOOK_COLUMNS))
    template = _templates().get_template("notebook.html")
    return template.render(fit=findings.fit, profiles=findings.profiles(most), columns=columns)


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
        "rounded": rounded,
        "verdict": verdict,
        "short": _short,
        "counted": count,
    }
    return templates


def _short(text: str, most: int = 60) -> str:
    """On one line, and without codes that would turn the text around it."""
    line = " ".join(text[: 4 * most].split())
    return printable(line if len(line) <= most else line[: most - 1] + "…")
