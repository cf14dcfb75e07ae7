"""A sentence model's files: in a folder, in the Hugging Face cache, or downloaded into that."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from ...runtime.errors import DataError
from ...runtime.progress import announce

_GRAPHS, _TOKENIZER, _POOLING = (
    ("onnx/model.onnx", "model.onnx"),
    "tokenizer.json",
    "1_Pooling/config.json",
)

Files = tuple[Path, Path, Path | None]


def model_files(name: str) -> Files:
    """The graph, the tokenizer, and the pooling rule if there is one."""
    if Path(name).is_dir():
        return _gathered(name, lambda file: path if (path := Path(name, file)).is_file() else None)
    try:
        with suppress(DataError):
            return _gathered(name, partial(_cached, name))
        logging.getLogger("kseed").warning(
            "Downloading the sentence model %r from huggingface.co, once. Your text stays on this "
            "machine.",
            name,
        )
        return _gathered(name, partial(_downloaded, name))
    except DataError:
        raise
    except Exception as error:  # the hub's client has many types, and so has its HTTP library
        cause = str(error).strip().partition("\n")[0][:120]
        raise DataError(
            f"Cannot get the sentence model {name!r}: {cause.rstrip('.')}. Check the name and the "
            "network, or give --embed-model a folder."
        ) from error


def _gathered(name: str, find: Callable[[str], Path | None]) -> Files:
    pooling = find(_POOLING)  # first, so that a cached graph means that this was looked for
    tokenizer = find(_TOKENIZER)
    if not (tokenizer and (graph := next(filter(None, map(find, _GRAPHS)), None))):
        raise DataError(
            f"{name} has no {_GRAPHS[0]} with a {_TOKENIZER}. Give --embed-model a sentence model "
            "that was exported to ONNX."
        )
    return graph, tokenizer, pooling


def _cached(name: str, file: str) -> Path | None:
    found = try_to_load_from_cache(name, file)
    return Path(found) if isinstance(found, str) else None


def _downloaded(name: str, file: str) -> Path | None:
    try:
        return Path(hf_hub_download(name, file, tqdm_class=_Progress))
    except errors.RemoteEntryNotFoundError:
        return None


class _Progress(tqdm):  # type: ignore[misc]
    """It draws nothing, and announces megabytes."""

    def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
        super().__init__(disable=True, total=total, initial=initial)

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        announce("Downloading the model, MB", int(self.n) >> 20, self.total and self.total >> 20)
