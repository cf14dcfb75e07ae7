"""Documents by their meaning: a sentence model's embeddings. This needs the `embed` extra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.groups import any_rows
from ...runtime.arrays import Floats, Indices, Mask, Matrix
from ...runtime.errors import DataError, UsageError
from ...runtime.notes import option
from ...runtime.stored import require
from .default_model import DEFAULT_MODEL
from .smoothing import check_map, smoothed, smoothing_map

if TYPE_CHECKING:
    from .sentences import SentenceModel

_LAST_LATIN = "\u024f"


@dataclass(frozen=True)
class Meaning:
    """`model` is a name on the hub or a folder, and `digest` tells whether it is still the same."""

    model: str
    digest: str
    smoothing: Matrix

    @classmethod
    def fit(
        cls, documents: Sequence[str], masses: Floats, name: str | None, k: int | None
    ) -> tuple["Meaning", Matrix, Mask]:
        """With what `encode` gives for these documents. One of weight 0 is not fitted."""
        if name is None:
            _check_script(documents)
        found = _loaded(DEFAULT_MODEL if name is None else str(name), legacy=False)
        rows, places = _distinct_embeddings(found, documents)
        counted = np.unique(places[(masses > 0) & (places > 0)])
        meaning = cls(found.name, found.digest, smoothing_map(rows[counted], k))
        return meaning, smoothed(rows, meaning.smoothing)[places], places > 0

    @property
    def width(self) -> int:
        return int(self.smoothing.shape[1])

    @property
    def names(self) -> list[str]:
        return [f"e_{column + 1}" for column in range(self.width)]

    def encode(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        rows, places = _distinct_embeddings(self._sentence_model(), documents)
        return smoothed(rows, self.smoothing)[places], places > 0

    def refitter(self, documents: Sequence[str], k: int) -> Callable[[Floats], Matrix]:
        rows, places = _distinct_embeddings(self._sentence_model(), documents)
        return lambda masses: smoothed(rows[places], smoothing_map(rows[places[masses > 0]], k))

    def decode(self, centers: Floats) -> Floats:
        return centers

    def describe(self) -> list[str]:
        return [f"their meaning ({self.model})"]

    def check(self) -> None:
        check_map(self.smoothing, len(self.smoothing) - 1)
        require(type(self.model) is type(self.digest) is str, "its sentence model is wrong")

    def _sentence_model(self) -> "SentenceModel":
        found = _loaded(self.model, legacy=":" not in self.digest)  # 0.2.0's digests have no prefix
        if found.digest != self.digest:
            raise DataError(
                f"{self.model} is not the sentence model that these clusters were fitted with. "
                f"Give that one with {option('embed_model')}, or fit them again."
            )
        return found


def _check_script(documents: Sequence[str]) -> None:
    """The default model would make nonsense of other scripts."""
    sample = "".join(documents[at][:200] for at in any_rows(len(documents), 500))
    letters = [letter for letter in sample if letter.isalpha()]
    if 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters):
        raise DataError(
            f"The default sentence model knows only English. Leave out {option('embed', True)}, or "
            f"give {option('embed_model')} a multilingual one."
        )


def _distinct_embeddings(
    model: "SentenceModel", documents: Sequence[str]
) -> tuple[Matrix, Indices]:
    """With each document's place among them. The empty text has place 0."""
    texts = [" ".join(document.split()) for document in documents]
    places = {text: place for place, text in enumerate(dict.fromkeys(["", *texts]))}
    return model.embed(list(places)), np.array([places[text] for text in texts], np.intp)


@lru_cache(1)
def _loaded(name: str, *, legacy: bool) -> "SentenceModel":
    try:
        from .sentences import SentenceModel
    except ImportError as error:
        raise UsageError(
            f"{option('embed', True)} needs the embed extra: pip install 'kseed[embed]'"
        ) from error
    return SentenceModel(name, legacy)
