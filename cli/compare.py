"""`compare`: the table of scores is the data, so it goes to standard output."""

from collections.abc import Sequence
from typing import BinaryIO

from ..api.compare import DataComparison, compare
from ..api.comparison import Candidate, Comparison
from ..report.findings import input_report
from ..report.notes import preparation_of, row_notes
from ..report.wording import number, segments_note
from ..runtime.notes import Note
from ..tabular.read import read_table
from . import terminal
from .outputs import Writer, open_job, write_json, write_outputs
from .request import Request
from .summary import MOST_LISTED, prepared_summary

_TABLE = "the table"
_SCORES = {  # a field of Candidate: its heading in the table, and its title in a figure
    "cost": ("cost", "Cost"),
    "evidence": ("evidence", "Evidence (higher is better)"),
    "distinctness": ("distinctness", "Distinctness (higher is better)"),
    "silhouette": ("silhouette", "Silhouette (higher is better)"),
    "calinski_harabasz": ("C-H", "Calinski-Harabasz (higher is better)"),
    "davies_bouldin": ("D-B", "Davies-Bouldin (lower is better)"),
}
_LEGEND = (
    "C-H is Calinski-Harabasz (higher is better) and D-B is Davies-Bouldin (lower is better). "
    "A seeder's column is its mean cost above the lowest, then the spread over its runs."
)


def run_compare(request: Request) -> None:
    with open_job(request, main=_TABLE) as (source, outputs, _):
        table = read_table(source, request.reading)
        found = compare(table, **request.settings)
        writers: dict[str, Writer] = {
            "--plot": lambda file: _write_plot(file, request.outputs["--plot"], found),
            "--json": lambda file: write_json(file, _report(found)),
            _TABLE: lambda file: file.write(terminal.for_stdout(_tables(found))),
        }
        write_outputs(outputs, writers)
    if not request.quiet:
        read = prepared_summary(source, found.prepared, _read(found), _cautions(found), MOST_LISTED)
        notes = [*found.notes, *[_LEGEND] * (_TABLE in outputs), _verdict(found)]
        terminal.show([terminal.line(""), *read, *map(terminal.line, notes)])


def _read(found: DataComparison) -> dict[str, object]:
    data = found.prepared
    return input_report(data.source.head, data.source.rows, data.counts.skipped_rows)


def _cautions(found: DataComparison) -> tuple[Note, ...]:
    data = found.prepared
    return tuple(row_notes(data, data.shown.points, data.counts.skipped_rows))


def _report(found: DataComparison) -> dict[str, object]:
    return {
        "recommended_k": found.recommended_k,
        "k_candidates": found.k_candidates,
        **_read(found),
        "preparation": preparation_of(found.prepared),
        "candidates": found.candidates,
        "notes": [
            *found.notes,
            *map(Note.for_command, _cautions(found)),
            *(Note(note).for_command() for note in found.prepared.source.head.notes),
        ],
    }


def _verdict(found: Comparison) -> str:
    low, high = found.candidates[0].k, found.candidates[-1].k
    if found.recommended_k is None:
        span = f"k = {low}" if low == high else f"k from {low} to {high}"
        return f"The data shows no clusters at {span}. `kseed kmeans -k auto` looks further."
    if low == high:
        return f"k = {low} beats a single cloud. Give a range, such as -k 2..12, to choose a k."
    at_edge = found.recommended_k == high or found.recommended_k == low > 2
    edge = " That is at the end of the range, so widen -k." if at_edge else ""
    segments = "" if found.is_clear else f" {segments_note(found.k_candidates[1:])}"
    return f"Recommended k: {found.recommended_k}.{edge}{segments}"


def _tables(found: Comparison) -> terminal.Parts:
    rows = found.candidates
    ks = ("k", *(f"{'*' * (row.k == found.recommended_k)}{row.k}" for row in rows))
    columns = [(name, *map(number, _values(rows, key))) for key, (name, _) in _SCORES.items()]
    for runs in zip(*(row.seeders for row in rows), strict=True):
        columns.append((runs[0].method, *(f"+{r.excess:.1%} sd {r.spread:.1%}" for r in runs)))
    return terminal.wide_tables([ks], columns)[1:]


def _write_plot(file: BinaryIO, path: str, found: Comparison) -> None:
    rows, ks = found.candidates, [row.k for row in found.candidates]
    if path == "-":
        from .sketch import sketch_curve

        width = terminal.console(stderr=False).width
        for key in ("cost", "silhouette", "evidence"):
            curve = sketch_curve(ks, _values(rows, key), ("k", _SCORES[key][1]), width)
            file.write(terminal.for_stdout(curve))
    else:
        from ..report.drawing.figures import draw_curves

        curves = {title: _values(rows, key) for key, (_, title) in _SCORES.items()}
        draw_curves(file, path, ks, curves, found.recommended_k)


def _values(rows: Sequence[Candidate], key: str) -> list[float]:
    return [getattr(row, key) for row in rows]
