"""One command's options, sorted by the stage that uses them."""

from dataclasses import dataclass, fields
from typing import Any

from ..runtime.errors import UsageError
from ..tabular.options import ReadOptions
from .process import has_piped_input

_OUTPUTS = ("labels", "centers", "out", "model", "plot", "embedding")
_PLACING = ("memory", "workers", "scheduler")


@dataclass(frozen=True)
class Request:
    """`outputs` maps flags to paths, and `settings` holds the keywords for the Python function."""

    file: str | None
    reading: ReadOptions
    outputs: dict[str, str]
    settings: dict[str, Any]
    placing: dict[str, Any]  # where the rows are held and worked on
    quiet: bool
    verbose: bool
    flags: frozenset[str]  # all that have a value

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Request":
        rest = {name: value for name, value in given.items() if _is_set(name, value)}
        flags = frozenset(f"--{name.replace('_', '-')}" for name in rest)
        file = rest.pop("file", None)
        reading = {f.name: rest.pop(f.name) for f in fields(ReadOptions) if f.name in rest}
        outputs = {f"--{name}": rest.pop(name) for name in _OUTPUTS if name in rest}
        if rest.pop("json", False):
            outputs["--json"] = "-"
        quiet, verbose = rest.pop("quiet", False), rest.pop("verbose", False)
        placing = {name: rest.pop(name) for name in _PLACING if name in rest}
        request = cls(file, ReadOptions(**reading), outputs, rest, placing, quiet, verbose, flags)
        request.refuse_with("--workers", "--scheduler")
        request.refuse_with("--quiet", "--verbose")
        return request

    @property
    def has_input(self) -> bool:
        """Whether a file was named, or something is piped or redirected in."""
        return self.file is not None or has_piped_input()

    def inputs(self) -> list[str]:
        """All that the command reads, where `-` is standard input."""
        if not self.has_input:
            raise UsageError("There is no input. Name a FILE, or pipe data in.")
        others = (self.settings.get("init"), self.settings.get("model_file"), self.reading.weights)
        names = ["-" if self.file is None else self.file, *filter(None, others)]
        if names.count("-") > 1:
            raise UsageError("Only one input can come from standard input. Name a FILE.")
        return names

    def refuse_with(self, flag: str, *others: str) -> None:
        """Where `flag` was given, `others` would contradict it or do nothing."""
        if flag in self.flags and (clash := [other for other in others if other in self.flags]):
            raise UsageError(f"{clash[0]} does not go with {flag}. Leave one of them out.")


def _is_set(name: str, value: Any) -> bool:
    """False means something only for --no-header."""
    return value is not None and value != () and (value is not False or name == "header")
