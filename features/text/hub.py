"""A sentence model's files: in a folder, in the Hugging Face cache, or downloaded into that.

A file counts as absent only after a 404 from a hub that serves the rest of that commit.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import (
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from tqdm import tqdm

from ...runtime.errors import DataError
from ...runtime.notes import option
from ...runtime.progress import announce
from .default_model import DEFAULT_COMMIT, DEFAULT_FILES, DEFAULT_MODEL
from .recipe import GRAPHS, TOKENIZER, Find, Recipe

_log = logging.getLogger("kseed")


def fetch_recipe(name: str, read: Callable[[Find], Recipe]) -> Recipe:
    """What `read` makes of the model's files. The network is used only if the cache falls short."""
    if Path(name).is_dir():
        return read(lambda file: path if (path := Path(name, file)).is_file() else None)
    with _asking_the_hub(name):
        snapshots = _cached_snapshots(name)
    for snapshot in snapshots:
        with suppress(_NotCachedError):
            return read(partial(_cached, name, snapshot))
    if name == DEFAULT_MODEL:
        download = _Download(name, DEFAULT_COMMIT)
    else:
        download = _Download(name, snapshots[0].name if snapshots else None)
    recipe = read(download.find)
    download.mark_absent_files(recipe.tokenizer.parent)
    return recipe


class _NotCachedError(Exception):
    """The cache has neither the file nor word of its absence."""


def _cached_snapshots(name: str) -> list[Path]:
    """The folders of the commits that we would use, if they have a graph."""
    snapshots = []
    for revision in [DEFAULT_COMMIT, "main"] if name == DEFAULT_MODEL else ["main"]:
        for file in GRAPHS:
            if isinstance(path := try_to_load_from_cache(name, file, revision=revision), str):
                snapshots.append(Path(path).parents[file.count("/")])
    return snapshots


def _cached(name: str, snapshot: Path, file: str) -> Path | None:
    if _is_left_out(snapshot.name, file):
        return None
    found = try_to_load_from_cache(name, file, revision=snapshot.name)
    if found is None and not _absence_mark(snapshot, file).exists():
        raise _NotCachedError
    return Path(found) if isinstance(found, str) else None


def _is_left_out(commit: str, file: str) -> bool:
    return commit == DEFAULT_COMMIT and file not in DEFAULT_FILES


def _absence_mark(snapshot: Path, file: str) -> Path:
    """The client keeps no plain 404. Other programs read its marks, so ours lie apart."""
    return snapshot.parents[1] / ".kseed_no_exist" / snapshot.name / file


class _Download:
    """The files of one commit: the wanted one if the hub has it, or else the main branch's."""

    def __init__(self, name: str, wanted: str | None) -> None:
        self._name = name
        self._absent: list[str] = []
        with _asking_the_hub(name):
            self._revision, self._commit = _served_revision(name, wanted)
        _log.warning(
            "Downloading the sentence model %r from huggingface.co, once. Your text stays on this "
            "machine.",
            name,
        )
        if wanted and wanted != self._commit:
            _log.warning("The hub lacks commit %.7s of that model, so main is used.", wanted)

    def find(self, file: str) -> Path | None:
        if _is_left_out(self._commit, file):
            return None
        with _asking_the_hub(self._name):
            path = _downloaded(self._name, self._revision, file)
            if path is None:
                self._absent.append(file)
            elif path.parents[file.count("/")].name != self._commit:
                raise ValueError("it changed during the download")
        return path

    def mark_absent_files(self, snapshot: Path) -> None:
        for file in self._absent:
            mark = _absence_mark(snapshot, file)
            with suppress(OSError):  # a shared cache may be read-only
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def _served_revision(name: str, wanted: str | None) -> tuple[str, str]:
    """The revision to ask for, and its commit. Some mirrors know no revision but `main`."""
    main = _served_commit(name, "main")
    if wanted and wanted != main and _served_commit(name, wanted):
        return wanted, wanted
    if main is None:
        raise ValueError(f"the hub has no {TOKENIZER} under that name")
    return "main", main


def _served_commit(name: str, revision: str) -> str | None:
    try:
        return get_hf_file_metadata(hf_hub_url(name, TOKENIZER, revision=revision)).commit_hash
    except errors.HfHubHTTPError as error:
        if _is_404(error):
            return None
        raise


def _downloaded(name: str, revision: str, file: str) -> Path | None:
    try:
        return Path(hf_hub_download(name, file, revision=revision, tqdm_class=_Progress))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.LocalEntryNotFoundError as error:
        # The client gives a mirror's plain 404 the same type as a network failure.
        if _is_404(error.__cause__):
            return None
        raise


def _is_404(error: BaseException | None) -> bool:
    return isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 404


@contextmanager
def _asking_the_hub(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client has many types, and so has its HTTP library
        cause = str(error).strip().partition("\n")[0][:120]
        raise DataError(
            f"Cannot get the sentence model {name!r}: {cause.rstrip('.')}. Check the name and the "
            f"network, or give {option('embed_model')} a folder."
        ) from error


class _Progress(tqdm):  # type: ignore[misc]
    """It draws nothing, and announces megabytes."""

    def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
        super().__init__(disable=True, total=total, initial=initial)

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        announce("Downloading the model, MB", int(self.n) >> 20, self.total and self.total >> 20)
