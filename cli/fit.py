"""`seed`, `kmeans` and `spectral`: read, fit, write, summarise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from ..api.result import Clustering
from ..partitioned.budget import RowBytes, kmeans_row_bytes, spectral_row_bytes
from ..partitioned.table import is_partitioned
from ..runtime.errors import UsageError
from ..tabular.read import read_table
from ..tabular.sources.source import Source, open_source
from ..tabular.writers.arrays import write_labels, write_matrix
from . import terminal
from .findings import Findings
from .outputs import Writer, mention_renaming, open_job, write_added, write_json, write_outputs
from .request import Request
from .summary import fit_summary, label_preview

Fitter = Callable[[Any, Request], Clustering]

_DEMONSTRATION = Path(__file__).parent.parent / "sample_data" / "lines.csv"
_NEED_INPUT = {"--quiet", "--verbose", "--affinity"}
_SURELY_FITS = 4e6  # bytes of input, for which no time goes into asking what memory is free


def run_kmeans(request: Request) -> None:
    if not request.flags & {"--k", "--init"}:
        raise UsageError("Give the number of clusters with -k, or let -k auto choose it.")
    request.refuse_with("--init", "--method", "--trials", "--similarity", "--sigma", "--restarts")
    _run(request, _fit_kmeans, kmeans_row_bytes)


def run_spectral(request: Request) -> None:
    about_rows = ("--knn", "--columns", "--exclude", "--weights", "--missing", "--truth")
    request.refuse_with("--affinity", *about_rows, "--model", "--out")
    request.refuse_with("--affinity", "--memory", "--workers", "--scheduler")
    if request.has_input or request.outputs or request.flags & _NEED_INPUT:
        _run(request, _fit_spectral, spectral_row_bytes)
    else:
        _demonstrate(request)


def _run(request: Request, fitter: Fitter, row_bytes: RowBytes) -> None:
    with open_job(request) as job, _rows(job.source, request, row_bytes) as X:
        findings = Findings(fit := fitter(X, request))
        summary = [] if request.quiet else fit_summary(findings, job.source, request.verbose)
        if job.part_writers:
            mention_renaming(request, max(fit.labelling.write_parts(job.part_writers)))
        write_outputs(job.outputs, _writers(findings, job.source, request))
        summary += label_preview(fit.labelling.blocks(), request, job.outputs)
    terminal.show(summary)


@contextmanager
def _rows(source: Source, request: Request, row_bytes: RowBytes) -> Iterator[Any]:
    """The input in memory, or in shards if it does not fit or a cluster is to work on it."""
    if "--affinity" in request.flags:
        from ..tabular.readers.matrix import read_matrix

        yield read_matrix(source, request.reading)
    elif not request.placing and source.size < _SURELY_FITS:
        yield read_table(source, request.reading)
    else:
        from ..partitioned.backends.files import open_partitioned

        with open_partitioned(source, request.reading, row_bytes, **request.placing) as shards:
            yield shards or read_table(source, request.reading)


def _fit_kmeans(X: Any, request: Request) -> Clustering:
    from ..api.kmeans import fit_kmeans

    settings = dict(request.settings)
    if "init" in settings:
        with open_source(settings["init"]) as centers:
            settings["init"] = read_table(centers, like=X.head if is_partitioned(X) else X)
        settings.setdefault("k", len(settings["init"].values))
    return fit_kmeans(X, missing=request.reading.missing, **settings)


def _fit_spectral(X: Any, request: Request) -> Clustering:
    from ..api.spectral import fit_spectral

    if is_partitioned(X) and "--embedding" in request.outputs:
        raise UsageError("--embedding needs all rows in memory. Leave it out, or use fewer rows.")
    settings = {name: value for name, value in request.settings.items() if value != "auto"}
    return fit_spectral(X, missing=request.reading.missing, **settings)


def _writers(findings: Findings, source: Source, request: Request) -> dict[str, Writer]:
    fit, paths = findings.fit, request.outputs

    def write_embedding(file: BinaryIO) -> None:
        vectors = vars(fit)["embedding"]
        names = [f"v{rank + 1}" for rank in range(vectors.shape[1])]
        write_matrix(file, paths["--embedding"], vectors, names)

    def write_all_labels(file: BinaryIO) -> None:
        for labels in fit.labelling.blocks():
            write_labels(file, labels)

    def save_model(file: BinaryIO) -> None:
        from ..features.model_file import write_model

        write_model(file, fit.model)

    return {
        "--centers": lambda f: write_matrix(f, paths["--centers"], fit.centers, fit.model.columns),
        "--embedding": write_embedding,
        "--model": save_model,
        "--plot": lambda file: _write_plot(file, paths["--plot"], findings),
        "--out": lambda file: write_added(
            file, source, request, ({"cluster": own} for own in fit.labelling.blocks())
        ),
        "--labels": write_all_labels,
        "--json": lambda file: write_json(file, findings.report()),
    }


def _write_plot(file: BinaryIO, path: str, findings: Findings) -> None:
    if path == "-":
        from .sketch import sketch_clusters

        width = terminal.console(stderr=False).width
        file.write(terminal.for_stdout(sketch_clusters(findings.scene(), width)))
    else:
        from ..report.figures import draw_clusters

        draw_clusters(file, path, findings.scene(), getattr(findings.fit, "eigenvalues", None))


def _demonstrate(request: Request) -> None:
    from .sketch import sketch_clusters

    request = replace(request, settings={"k": 3} | request.settings)
    with open_source(str(_DEMONSTRATION)) as source:
        findings = Findings(_fit_spectral(read_table(source, request.reading), request))
    terminal.show(
        [
            terminal.line("No input, so this is a demonstration on three parallel lines.", "bold"),
            *fit_summary(findings, replace(source, name="the bundled lines.csv"), verbose=False),
            terminal.line(""),
            *sketch_clusters(findings.scene(), terminal.console().width),
            terminal.line("To cluster your own data, run: kseed spectral FILE"),
        ]
    )
