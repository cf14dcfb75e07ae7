"""Documents by their meaning: a sentence model's embeddings. This needs the `embed` extra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...runtime.arrays import Floats, Mask, Matrix
from ...runtime.errors import DataError, UsageError
from ...runtime.notes import option
from ...runtime.stored import require
from .default_model import DEFAULT_MODEL, MULTILINGUAL_MODEL
from .smoothing import check_map, smoothed, smoothing_map

if TYPE_CHECKING:
    from .sentences import SentenceModel

_MOST_FOREIGN = 0.15  # of the texts; fewer are not worth a model that is half as fast


@dataclass(frozen=True)
class Meaning:
    """`model` is a name on the hub or a folder, and `digest` tells whether it is still the same."""

    model: str
    digest: str
    smoothing: Matrix
    is_quantised: bool = False
    cache: str | None = field(default=None, init=False)  # of the fit alone, and so not saved

    @classmethod
    def fit(
        cls,
        documents: Sequence[str],
        masses: Floats,
        k: int | None,
        name: str | None = None,
        cache: str | None = None,
    ) -> tuple["Meaning", Matrix, Mask]:
        """With what `vectors` gives for these documents. One of weight 0 is not fitted."""
        name = _default_model(documents) if name is None else str(name)
        # Rounding is known to suit these two. Other models may have larger values inside.
        found = _loaded(name, False, name in (DEFAULT_MODEL, MULTILINGUAL_MODEL))
        rows, usable = _embeddings(found, documents, cache)
        counted = usable & (masses > 0)
        smoothing = smoothing_map(rows[counted], k, masses[counted])
        meaning = cls(found.name, found.digest, smoothing, found.is_quantised)
        return meaning._caching(cache), rows, usable

    def beside(self, refit: "Meaning") -> "Meaning":
        """With the refit's cache, and with its sentence model if that is the same one, moved."""
        model = refit.model if refit.digest == self.digest else self.model
        return replace(self, model=model)._caching(refit.cache)

    @property
    def width(self) -> int:
        return int(self.smoothing.shape[1])

    @property
    def names(self) -> list[str]:
        return [f"e_{column + 1}" for column in range(self.width)]

    def vectors(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        return _embeddings(self._sentence_model(), documents, self.cache)

    def points(self, vectors: Matrix) -> Matrix:
        return smoothed(vectors, self.smoothing)

    def refitter(self, documents: Sequence[str], k: int) -> Callable[[Floats], Matrix]:
        rows = self.vectors(documents)[0]
        return lambda masses: smoothed(rows, smoothing_map(rows[masses > 0], k))

    def decode(self, centers: Floats) -> Floats:
        return centers

    def describe(self) -> list[str]:
        return [f"their meaning ({self.model})"]

    def check(self) -> None:
        check_map(self.smoothing, len(self.smoothing) - 1)
        types = type(self.model), type(self.digest), type(self.is_quantised)
        require(types == (str, str, bool), "its sentence model is wrong")

    def _caching(self, cache: str | None) -> "Meaning":
        object.__setattr__(self, "cache", cache)
        return self

    def _sentence_model(self) -> "SentenceModel":
        legacy = ":" not in self.digest  # 0.2.0's digests have no prefix
        found = _loaded(self.model, legacy, self.is_quantised)
        if found.digest != self.digest:
            raise DataError(
                f"{self.model} is not the sentence model that these clusters were fitted with. "
                f"Give that one with {option('embed_model')}, or fit them again."
            )
        return found


def _default_model(documents: Sequence[str]) -> str:
    """The English model would group other texts by their language, or make nonsense of them."""
    from .languages import foreign_share

    return MULTILINGUAL_MODEL if foreign_share(documents) > _MOST_FOREIGN else DEFAULT_MODEL


def _embeddings(
    model: "SentenceModel", documents: Sequence[str], cache: str | None
) -> tuple[Matrix, Mask]:
    """With the documents that are not blank. Equal ones are embedded once."""
    texts = [" ".join(document.split()) for document in documents]
    places = {text: place for place, text in enumerate(dict.fromkeys(["", *texts]))}
    if cache is None:
        rows = model.embed(list(places))
    else:
        from .vector_cache import cached_vectors

        name = model.digest + " quantised" * model.is_quantised
        rows = cached_vectors(cache, name, list(places), model.embed)
    own = np.array([places[text] for text in texts], np.intp)
    return rows[own], own > 0


@lru_cache(1)
def _loaded(name: str, legacy: bool, is_quantised: bool) -> "SentenceModel":
    try:
        from .sentences import SentenceModel
    except ImportError as error:
        raise UsageError(
            f"{option('embed', True)} needs the embed extra: pip install 'kseed[embed]'"
        ) from error
    return SentenceModel(name, legacy, is_quantised)
