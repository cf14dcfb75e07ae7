"""Every command's way out: check the destinations, then write to each."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from ..report.drawing.formats import figure_format
from ..report.text import printable
from ..runtime.arrays import Indices
from ..runtime.errors import DataError
from ..runtime.progress import announce
from ..runtime.threads import thread_limit
from ..tabular.sources.parts import find_parts, open_input
from ..tabular.sources.source import Source
from ..tabular.writers.arrays import check_array_output
from ..tabular.writers.destination import Outputs
from ..tabular.writers.screen import harmless
from .process import explain_bus_errors
from .progress import end_progress, progress
from .request import Request
from .terminal import line, show

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter

Writer = Callable[[BinaryIO], object]


class Job(NamedTuple):
    """`part_writers` has a writer for each part of the source, if any output is a folder."""

    source: Source
    outputs: Outputs
    part_writers: "dict[str, PartWriter]"


@contextmanager
def open_job(request: Request, main: str = "--labels") -> Iterator[Job]:
    """The input and the outputs, which are checked now and put in place when the block succeeds.

    The output `main` goes to standard output, unless it was moved or another is sent there.
    """
    typed_in = request.file == "-" and os.isatty(0)
    parts = find_parts(request.file)
    folders = _folders(request) if parts and request.reading.per is None else {}
    inputs = [*request.inputs(), *parts]
    with (
        _part_outputs(request, folders, parts, inputs) as part_writers,
        _outputs(request, main, folders, inputs) as outputs,
        progress(request.quiet or typed_in),
        open_input(request.file, parts) as source,
        thread_limit(request.settings.get("threads")),
    ):
        if "--out" in outputs:
            from ..tabular.writers.table import check_table_fits, check_table_output

            check_table_output(request.outputs["--out"], source, request.reading)
            if not request.flags & {"--affinity", "--transpose"}:
                check_table_fits(request.outputs["--out"], source, request.reading)
        if "--picks" in outputs:
            from ..tabular.writers.table import check_picks_output

            check_picks_output(request.outputs["--picks"], source, request.reading)
        with _watched(source, request):
            yield Job(source, outputs, part_writers)


@contextmanager
def _watched(source: Source, request: Request) -> Iterator[None]:
    """Notice an input that is saved again. That is a fault if its rows are still being read."""
    if source.format in ("npy", "parts"):
        explain_bus_errors(
            f"{printable(source.name)} was cut short or saved again while it was in use, or the "
            "disk failed. No file was written. Try again."
        )
    try:
        yield
    except Exception:
        source.check_unchanged()  # the likelier cause
        raise
    if request.outputs.keys() & {"--out", "--picks"} or source.format == "npy":
        source.check_unchanged()
    elif name := source.changed_file():
        end_progress()
        show([line(f"{name} changed during the run. The results are for its earlier rows.")])


def _folders(request: Request) -> dict[str, str]:
    """The outputs that get one file for each part. Labels may go to one stream or text file."""
    folders = {
        flag: path for flag, path in request.outputs.items() if flag in ("--labels", "--out")
    }
    labels = folders.get("--labels", "")
    is_file = labels.lower().endswith((".txt", ".csv")) and not Path(labels).is_dir()
    if is_file or labels in ("-", os.devnull):
        del folders["--labels"]
    return folders


def _part_outputs(
    request: Request, folders: dict[str, str], parts: tuple[str, ...], inputs: list[str]
) -> "AbstractContextManager[dict[str, PartWriter]]":
    if not folders:
        return nullcontext({})
    from ..tabular.writers.parts import part_outputs

    others = [path for flag, path in request.outputs.items() if flag not in folders]
    return part_outputs(folders, parts, request.reading, inputs, others)


def _outputs(request: Request, main: str, folders: dict[str, str], inputs: list[str]) -> Outputs:
    paths = {flag: path for flag, path in request.outputs.items() if flag not in folders}
    if paths.get("--plot", "-") != "-":
        figure_format(paths["--plot"])
    for flag, path in paths.items():
        check_array_output(flag, path)
    if sys.stdout is None:
        raise DataError("Standard output is closed. To discard it, use > /dev/null.")
    # A terminal gets no stream of labels: the summary shows the first of them.
    previewed = main == "--labels" and sys.stdout.isatty()
    previewed &= not request.quiet or bool(request.outputs.keys() & {"--out", "--picks"})
    if not (previewed or main in folders or Outputs(paths).uses_stdout):
        paths = {main: "-"} | paths
    return Outputs(paths, inputs)


def write_outputs(outputs: Outputs, writers: Mapping[str, Writer]) -> bool:
    """Call the writer of each output that was asked for. False if a pipe's reader has left.

    Such a reader, `head` for one, has all it wants, and the other outputs are still written.
    """
    all_open = True
    for flag, write in writers.items():
        if flag in outputs:
            announce("Writing")
            if outputs[flag].isatty():
                end_progress()
            try:
                with outputs.writing(flag) as file:
                    write(harmless(file) if file.isatty() and flag != "--plot" else file)
                    file.flush()
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), outputs[flag].fileno())
                all_open = False
    return all_open


def write_added(
    file: BinaryIO,
    source: Source,
    request: Request,
    added: Iterable[dict[str, Any]],
    chosen: Indices | None,
) -> None:
    """`--out`: the user's table with the `added` columns, which come block by block.

    `--picks` writes some `chosen` rows instead.
    """
    from ..tabular.writers.table import write_table

    source.check_unchanged()  # standard output cannot be taken back
    path = request.outputs["--out" if chosen is None else "--picks"]
    names = write_table(file, path, source, request.reading, added, chosen)
    mention_renaming(request, names if chosen is None else [])


def mention_renaming(request: Request, names: list[str]) -> None:
    """`names` are those that --out gave its columns, if it wrote any."""
    if names and names[0] != "cluster" and not request.quiet:
        end_progress()
        show([line(f"The table has a cluster column already, so --out adds {names[0]}.")])


def write_json(file: BinaryIO, report: Mapping[str, Any]) -> None:
    """Strict JSON with one key a line. A number that is not finite becomes null."""
    lines = (f"  {json.dumps(key)}: {json.dumps(_plain(value))}" for key, value in report.items())
    file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return _plain(vars(value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
