"""`seed`, `kmeans`, `spectral` and `density`: read, fit, write, summarise."""

import shlex
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..api.kept_options import advising
from ..api.kmeans import check_centers_suit, check_k, fit_kmeans
from ..api.result import Clustering
from ..partitioned.budget import RowBytes, kmeans_row_bytes, spectral_row_bytes
from ..partitioned.table import is_partitioned
from ..report.findings import Findings
from ..runtime.errors import UsageError
from ..runtime.notes import Note
from ..tabular.read import read_table
from ..tabular.sources.source import Source, open_source
from ..tabular.writers.arrays import write_labels, write_matrix
from . import terminal
from .added import write_out
from .outputs import Writer, mention_renaming, open_job, write_json, write_outputs
from .request import Request
from .summary import MOST_LISTED, fit_summary, label_preview

Fitter = Callable[[Any, Request], Clustering]

_DEMONSTRATION = Path(__file__).parent.parent / "sample_data" / "lines.csv"
_NEED_INPUT = {"--quiet", "--verbose"}
_COPYING = {"--scale", "--metric", "--missing", "--column-weights", "--similarity"}
_SURELY_FITS = 4e6  # bytes of input, for which no time goes into asking what memory is free


def run_kmeans(given: dict[str, Any]) -> None:
    check_k(given["k"], given["init"], given["max_size"])
    if given["init"] is None:
        _run(
            Request.of(given),
            lambda X, request: fit_kmeans(X, **request.settings),
            kmeans_row_bytes,
        )
        return
    from ..features.model_file import is_model, read_model

    if given["init"] == "-" and given["file"] in (None, "-"):
        Request.of(given).inputs()  # which refuses that
    with open_source(given["init"]) as start:
        earlier = read_model(start.path, start.name) if is_model(start.path) else None
        request = Request.of(given, earlier)
        check_centers_suit(not earlier and request.reading.text is not None)

        def fitter(X: Any, request: Request) -> Clustering:
            init: Any = earlier or read_table(start, like=X.head if is_partitioned(X) else X)
            return fit_kmeans(X, **request.settings | {"init": init})

        with advising(earlier):
            _run(request, fitter, kmeans_row_bytes)


def run_spectral(request: Request) -> None:
    if request.has_input or request.outputs or request.is_graph or request.flags & _NEED_INPUT:
        _run(request, _fit_spectral, spectral_row_bytes)
    else:
        _demonstrate(request)


def run_density(request: Request) -> None:
    from ..api.density import check_density, fit_density

    check_density(*map(request.settings.get, ("within", "min_size")))
    _run(request, lambda X, request: fit_density(X, **request.settings), None)


def _run(request: Request, fitter: Fitter, row_bytes: RowBytes | None) -> None:
    with open_job(request) as job, _rows(job.source, request, row_bytes) as X:
        fit = fitter(X, request)
        if job.part_writers:
            mention_renaming(
                request, max(fit.labelling.write_parts(job.part_writers, request.extras))
            )
        write_outputs(job.outputs, _writers(fit, job.source, request))
        if request.quiet:
            return
        summary = fit_summary(fit.findings, job.source, request.verbose)
        summary += map(terminal.line, fit.graph.eigenpairs.notes if fit.graph else ())
        summary += label_preview((block["cluster"] for block in fit.added()), request, job.outputs)
    terminal.show(summary)


@contextmanager
def _rows(source: Source, request: Request, row_bytes: RowBytes | None) -> Iterator[Any]:
    """The input in memory, or in shards if it does not fit or a cluster is to work on it.

    A method with no `row_bytes` takes no shards.
    """
    if (
        source.parts
        and (request.is_graph or request.reading.transpose)
        and request.outputs.keys() & {"--labels", "--out"}
    ):
        raise UsageError("These labels belong to no part. Redirect them, or join the parts first.")
    if request.is_graph:
        from ..tabular.graphs import read_graph

        yield read_graph(source, request.reading, edges="--affinity" in request.flags)
    elif not row_bytes or (
        not request.placing and source.format in ("text", "npy") and source.size < _SURELY_FITS
    ):
        yield read_table(source, request.reading)
    else:
        from ..partitioned.backends.files import open_partitioned

        copies = bool(request.flags & _COPYING)
        with open_partitioned(
            source, request.reading, row_bytes, copies, **request.placing
        ) as shards:
            yield shards or read_table(source, request.reading)


def _fit_spectral(X: Any, request: Request) -> Clustering:
    from ..api.spectral import fit_spectral

    if is_partitioned(X) and "--embedding" in request.outputs:
        raise UsageError("--embedding needs all rows in memory. Leave it out, or use fewer rows.")
    settings = dict(request.settings)
    if settings.get("k") == "auto":
        del settings["k"]
    return fit_spectral(X, **settings)


def _added(fit: Clustering, request: Request, extras: Collection[str]) -> Iterator[dict[str, Any]]:
    """Streamed rows are profiled for the summary on their way out."""
    if request.quiet or fit.prepared.source.in_memory:
        return fit.added(extras)
    return fit.findings.added(extras, None if request.verbose else MOST_LISTED)


def _writers(fit: Clustering, source: Source, request: Request) -> dict[str, Writer]:
    findings, paths = fit.findings, request.outputs

    def write_centers(file: BinaryIO) -> None:
        centers, names = fit.centers, fit.model.center_columns
        if centers.dtype == object and paths["--centers"].lower().endswith(".npy"):
            raise UsageError("These centers hold categories or times. Give --centers a .csv path.")
        write_matrix(file, paths["--centers"], centers, names)

    def write_embedding(file: BinaryIO) -> None:
        assert fit.graph
        vectors = fit.graph.eigenpairs.vectors
        names = [f"v{rank + 1}" for rank in range(vectors.shape[1])]
        write_matrix(file, paths["--embedding"], vectors, names)

    def write_all_labels(file: BinaryIO) -> None:
        for block in _added(fit, request, ()):
            write_labels(file, block["cluster"])

    def save_model(file: BinaryIO) -> None:
        from ..features.model_file import write_model

        write_model(file, findings.saved_model())

    def write_picks(file: BinaryIO) -> None:
        rows = fit.picks
        labels = np.arange(fit.k) if len(rows) == fit.k else np.flatnonzero(fit.sizes)
        write_out(file, source, request, fit.head, [fit.model.map.columns(labels)], rows)

    def write_report(file: BinaryIO) -> None:
        from ..report.page.page import write_page

        call = shlex.join(["kseed", *sys.argv[1:]])
        write_page(file, findings, source.name, call, Note.for_command)

    return {
        "--centers": write_centers,
        "--embedding": write_embedding,
        "--model": save_model,
        "--plot": lambda file: _write_plot(file, paths["--plot"], findings),
        "--report": write_report,
        "--out": lambda file: write_out(
            file, source, request, fit.head, _added(fit, request, request.extras)
        ),
        "--picks": write_picks,
        "--labels": write_all_labels,
        "--json": lambda file: write_json(file, findings.report()),
    }


def _write_plot(file: BinaryIO, path: str, findings: Findings) -> None:
    if path == "-":
        from .sketch import sketch_clusters

        width = terminal.console(stderr=False).width
        file.write(terminal.for_stdout(sketch_clusters(findings.scene(), width)))
    else:
        from ..report.drawing.figures import draw_clusters

        draw_clusters(file, path, findings.scene(), findings.fit.graph)


def _demonstrate(request: Request) -> None:
    from .sketch import sketch_clusters

    request = replace(request, settings={"k": 3} | request.settings)
    with open_source(str(_DEMONSTRATION)) as source:
        findings = _fit_spectral(read_table(source, request.reading), request).findings
    terminal.show(
        [
            terminal.line("No input, so this is a demonstration on three parallel lines.", "bold"),
            *fit_summary(findings, replace(source, name="the bundled lines.csv"), verbose=False),
            terminal.line(""),
            *sketch_clusters(findings.scene(), terminal.console().width),
            terminal.line("To cluster your own data, run: kseed spectral FILE"),
        ]
    )
