"""Folders with one output for each part of the input, filled only when all of them are whole."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ...runtime.errors import DataError, UsageError
from ..options import ReadOptions
from ..sources.parts import TABLE_ENDING, is_bare_parquet
from ..sources.signatures import format_of, notation_of
from ..sources.source import open_source
from .added import AddedBlock
from .arrays import write_labels
from .destination import explained
from .extensions import is_table_format, suffixes, unpacked_name
from .table import write_table


@dataclass(frozen=True)
class PartWriter:
    """Writes one part's outputs to `drafts`, by flag. It may run on a worker."""

    part: Path
    options: ReadOptions
    drafts: dict[str, Path]

    def __call__(self, blocks: Iterable[AddedBlock]) -> list[str]:
        """Take the columns to add, block by block. Returns the names that --out gave them."""
        added, names = self._with_labels_written(blocks), []
        with explained(f"the output for {self.part}"):
            first, path = next(added, None), self.drafts.get("--out")
            if path and first and len(first["cluster"]):
                with open_source(str(self.part)) as source, path.open("wb") as file:
                    rest = chain([first], added)
                    names = write_table(file, path.name, source, self.options, rest)
            for _ in added:  # those that --out did not take
                pass
        return names

    def _with_labels_written(self, blocks: Iterable[AddedBlock]) -> Iterator[AddedBlock]:
        with self.drafts.get("--labels", Path(os.devnull)).open("wb") as file:
            for columns in blocks:
                write_labels(file, columns["cluster"])
                yield columns


@contextmanager
def part_outputs(
    folders: Mapping[str, str],
    parts: Sequence[str],
    options: ReadOptions,
    inputs: Iterable[str],
    other_outputs: Iterable[str],
) -> Iterator[dict[str, PartWriter]]:
    """A writer for each part. Its files move into the `folders` when the block succeeds."""
    targets = {flag: _targets(flag, folder, parts) for flag, folder in folders.items()}
    _refuse_clashes(
        targets, dict.fromkeys(other_outputs, "an output") | dict.fromkeys(inputs, "an input")
    )
    writers = {part: PartWriter(Path(part).absolute(), options, {}) for part in parts}
    with ExitStack() as cleanup:
        for flag, folder in folders.items():
            with explained(f"{flag} {folder}"):
                staging = _staging(Path(folder).absolute(), cleanup)
            for number, (part, target) in enumerate(targets[flag].items()):
                writers[part].drafts[flag] = staging / f"{number}-{target.name}"
        yield writers
        for flag, folder in folders.items():
            with explained(f"{flag} {folder}"):
                for part, target in targets[flag].items():
                    _put_in_place(writers[part].drafts[flag], target)


def _targets(flag: str, folder: str, parts: Sequence[str]) -> dict[str, Path]:
    """Outputs lie in `folder` as the parts lie in the folder that holds them all."""
    if folder == "-" or (Path(folder).exists() and not Path(folder).is_dir()):
        raise UsageError(f"The input has parts, so {flag} must name a folder, not {folder}.")
    paths = {part: Path(os.path.abspath(part)) for part in parts}  # noqa: PTH100 (keeps links)
    root = os.path.commonpath([path.parent for path in paths.values()])
    name_of = _table_name if flag == "--out" else _labels_name
    return {
        part: Path(folder, path.parent.relative_to(root), name_of(path))
        for part, path in paths.items()
    }


def _labels_name(part: Path) -> str:
    return TABLE_ENDING.sub("", part.name) + ".txt"


def _table_name(part: Path) -> str:
    """The part's own name where --out can write what that promises, and else one in .csv."""
    if is_bare_parquet(str(part)):
        return f"{part.name}.parquet"
    unpacked = unpacked_name(part.name)
    for name in part.name, unpacked:
        if is_table_format(suffixes(name)[0]):
            return name
    is_delimited = part.is_file() and format_of(part) == "text" and not notation_of(part)
    return part.name if is_delimited else f"{Path(unpacked).stem}.csv"


def _refuse_clashes(targets: Mapping[str, Mapping[str, Path]], files: Mapping[str, str]) -> None:
    taken = {os.path.realpath(name): role for name, role in files.items()}
    for flag, by_part in targets.items():
        for part, target in by_part.items():
            place = os.path.realpath(target)
            if place in taken:
                raise UsageError(
                    f"{flag} would overwrite {taken[place]} at {target}. Move one of them."
                )
            if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
                raise DataError(f"{flag} cannot replace {target}. Give another folder.")
            taken[place] = f"the output for {part}"


def _staging(folder: Path, cleanup: ExitStack) -> Path:
    """A hidden folder on the same disk. A failed run does not even create `folder`."""
    home = folder if folder.exists() else folder.parent
    return Path(
        cleanup.enter_context(
            TemporaryDirectory(prefix=".kseed-", dir=home, ignore_cleanup_errors=True)
        )
    )


def _put_in_place(draft: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.touch()  # a part with no rows has empty outputs
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)
