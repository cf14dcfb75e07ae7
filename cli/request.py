"""One command's options, sorted by the stage that uses them."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..api.conflicts import check_conflicts
from ..features.preparation import Preparation
from ..runtime.errors import UsageError
from ..tabular.options import ReadOptions
from .process import has_piped_input

if TYPE_CHECKING:
    from ..features.model import Model

_OUTPUTS = ("labels", "centers", "out", "model", "plot", "embedding", "report", "picks")
_ABOUT_THE_FILE = ("truth", "header", "delimiter", "decimal", "encoding", "sheet")
_EXTRAS = ("distance", "confidence")
_PLACING = ("memory", "workers", "scheduler")


@dataclass(frozen=True)
class Request:
    """`outputs` maps flags to paths, and `settings` holds the keywords for the Python function."""

    file: str | None
    reading: ReadOptions
    outputs: dict[str, str]
    extras: tuple[str, ...]  # the columns that --out adds beside the labels
    settings: dict[str, Any]
    placing: dict[str, Any]  # where the rows are kept and worked on
    quiet: bool
    verbose: bool
    flags: frozenset[str]  # all that have a value

    @classmethod
    def of(cls, given: dict[str, Any], earlier: "Model | None" = None) -> "Request":
        """`earlier` is the model of a refit."""
        rest = {name: value for name, value in given.items() if _is_set(name, value)}
        options = dict.fromkeys(given) | rest
        if earlier:
            from ..api.kept_options import inherited

            options = inherited(options, earlier)
        check_conflicts(options)
        flags = frozenset(f"--{name.replace('_', '-')}" for name in rest)
        file = rest.pop("file", None)
        own = {name: rest.pop(name) for name in _ABOUT_THE_FILE if name in rest}
        extras = tuple(name for name in _EXTRAS if rest.pop(name, False))
        reading = replace(Preparation.of(options).reading, **own)
        outputs = {f"--{name}": rest.pop(name) for name in _OUTPUTS if name in rest}
        if rest.pop("json", False):
            outputs["--json"] = "-"
        quiet, verbose = rest.pop("quiet", False), rest.pop("verbose", False)
        placing = {name: rest.pop(name) for name in _PLACING if name in rest}
        return cls(file, reading, outputs, extras, rest, placing, quiet, verbose, flags)

    @property
    def has_input(self) -> bool:
        """Whether a file was named, or something is piped or redirected in."""
        return self.file is not None or has_piped_input()

    @property
    def is_graph(self) -> bool:
        return "--affinity" in self.flags or self.settings.get("metric") == "precomputed"

    def inputs(self) -> list[str]:
        """All that the command reads, where `-` is standard input."""
        if not self.has_input:
            raise UsageError("There is no input. Name a FILE, or pipe data in.")
        others = (self.settings.get("init"), self.settings.get("model_file"), self.reading.weights)
        names = ["-" if self.file is None else self.file, *filter(None, others)]
        kept = self.settings.get("embed_cache", ""), *self.settings.get("stop_words", ())[:1]
        names += filter(os.path.isfile, kept)  # so that no output replaces them
        if names.count("-") > 1:
            raise UsageError("Only one input can come from standard input. Name a FILE.")
        return names


def _is_set(name: str, value: Any) -> bool:
    """False means something only for --no-header."""
    return value is not None and value != () and (value is not False or name == "header")
