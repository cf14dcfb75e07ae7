"""`seed`, `kmeans` and `spectral`: read, fit, write, summarise."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from ..api.result import Clustering
from ..geometry.errors import UsageError
from ..tabular.read import read_table
from ..tabular.source import Source, open_source
from ..tabular.write import write_labels, write_matrix
from . import terminal
from .findings import Findings
from .outputs import Writer, open_job, write_added, write_json, write_outputs
from .request import Request
from .summary import fit_summary, label_preview

Fitter = Callable[[Source, Request], Clustering]

_DEMONSTRATION = Path(__file__).parent.parent / "sample_data" / "lines.csv"
_NEED_INPUT = {"--quiet", "--verbose", "--affinity"}


def run_kmeans(request: Request) -> None:
    if not request.flags & {"--k", "--init"}:
        raise UsageError("Give the number of clusters with -k, or let -k auto choose it.")
    request.refuse_with("--init", "--method", "--trials", "--similarity", "--sigma", "--restarts")
    _run(request, _fit_kmeans)


def run_spectral(request: Request) -> None:
    about_rows = ("--knn", "--columns", "--exclude", "--weights", "--missing", "--truth")
    request.refuse_with("--affinity", *about_rows, "--model", "--out")
    if request.has_input or request.outputs or request.flags & _NEED_INPUT:
        _run(request, _fit_spectral)
    else:
        _demonstrate(request)


def _run(request: Request, fitter: Fitter) -> None:
    with open_job(request) as (source, outputs):
        findings = Findings(fitter(source, request))
        summary = [] if request.quiet else fit_summary(findings, source.name, request.verbose)
        write_outputs(outputs, _writers(findings, source, request))
    terminal.show(summary + label_preview(findings.fit.labels, outputs))


def _fit_kmeans(source: Source, request: Request) -> Clustering:
    from ..api.kmeans import fit_kmeans

    table, settings = read_table(source, request.reading), dict(request.settings)
    if "init" in settings:
        with open_source(settings["init"]) as centers:
            settings["init"] = read_table(centers, like=table)
        settings.setdefault("k", len(settings["init"].values))
    return fit_kmeans(table, missing=request.reading.missing, **settings)


def _fit_spectral(source: Source, request: Request) -> Clustering:
    from ..api.spectral import fit_spectral
    from ..tabular.matrix import read_matrix

    settings = {name: value for name, value in request.settings.items() if value != "auto"}
    read: Any = read_matrix if "affinity" in settings else read_table
    return fit_spectral(read(source, request.reading), missing=request.reading.missing, **settings)


def _writers(findings: Findings, source: Source, request: Request) -> dict[str, Writer]:
    fit, paths = findings.fit, request.outputs

    def write_embedding(file: BinaryIO) -> None:
        vectors = vars(fit)["embedding"]
        names = [f"v{rank + 1}" for rank in range(vectors.shape[1])]
        write_matrix(file, paths["--embedding"], vectors, names)

    def save_model(file: BinaryIO) -> None:
        from ..tabular.model_file import write_model

        write_model(file, fit.model)

    return {
        "--centers": lambda f: write_matrix(f, paths["--centers"], fit.centers, fit.model.columns),
        "--embedding": write_embedding,
        "--model": save_model,
        "--plot": lambda file: _write_plot(file, paths["--plot"], findings),
        "--out": lambda file: write_added(file, source, request, [{"cluster": fit.labels}]),
        "--labels": lambda file: write_labels(file, fit.labels),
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
        findings = Findings(_fit_spectral(source, request))
    terminal.show(
        [
            terminal.line("No input, so this is a demonstration on three parallel lines.", "bold"),
            *fit_summary(findings, "the bundled lines.csv", verbose=False),
            terminal.line(""),
            *sketch_clusters(findings.scene(), terminal.console().width),
            terminal.line("To cluster your own data, run: kseed spectral FILE"),
        ]
    )
