"""Documents by their meaning: a sentence model's embeddings. This needs the `embed` extra."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...runtime.arrays import Floats, Mask, Matrix
from ...runtime.errors import DataError, UsageError
from ..encoders.encoder import require

if TYPE_CHECKING:
    from .sentences import SentenceModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Meaning:
    """`model` is a name on the hub or a folder, and `digest` tells whether it is still the same."""

    model: str
    digest: str
    width: int

    @classmethod
    def of(cls, name: str | None) -> "Meaning":
        found = _loaded(DEFAULT_MODEL if name is None else str(name))
        return cls(found.name, found.digest, found.embed(["a"]).shape[1])

    @property
    def names(self) -> list[str]:
        return [f"e_{column + 1}" for column in range(self.width)]

    def encode(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        if (found := _loaded(self.model)).digest != self.digest:
            raise DataError(
                f"{self.model} is not the sentence model that these clusters were fitted with. "
                "Give that one with --embed-model, or fit them again."
            )
        texts = [" ".join(document.split()) for document in documents]
        places = {text: place for place, text in enumerate(dict.fromkeys(["", *texts]))}
        rows = np.zeros((len(places), self.width), np.float32)
        if len(places) > 1:
            rows[1:] = found.embed(list(places)[1:])
        own = np.array([places[text] for text in texts], np.intp)
        return rows[own], own > 0

    def decode(self, centers: Floats) -> Floats:
        return centers

    def describe(self) -> list[str]:
        return [f"their meaning ({self.model})"]

    def check(self) -> None:
        kinds = [type(getattr(self, field.name)) for field in fields(self)]
        require(kinds == [str, str, int], "its sentence model is wrong")


@lru_cache(1)
def _loaded(name: str) -> "SentenceModel":
    try:
        from .sentences import SentenceModel
    except ImportError as error:
        raise UsageError("--embed needs the embed extra: pip install 'kseed[embed]'") from error
    return SentenceModel(name)
