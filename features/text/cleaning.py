"""What is taken off each text before it is compared, in a fit and in `assign` alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ...runtime.stored import require
from ...runtime.threads import row_blocks
from .markup import without_links, without_markup
from .passages import MOST_CHARACTERS, Passage, find_passages, split_words

_GAP = r"[\s\x0b\x85\xa0\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{3000}]"  # RE2's \s is ASCII
_BLOCK = 10_000  # texts that are copied at a time
_SIGNS = "<>&/@"


class TakenOff(NamedTuple):
    """How many texts had markup and links, and the passages with their shares."""

    markup: int = 0
    links: int = 0
    passages: Sequence[Passage] = ()


@dataclass(frozen=True)
class Cleaning:
    """Markup and links go first, then `passages` wherever they stand, and then whole `lines`."""

    passages: Sequence[str] = ()
    lines: Sequence[str] = ()

    @classmethod
    def fit(cls, documents: Sequence[str]) -> tuple["Cleaning", list[str], TakenOff]:
        """With what `clean` gives for these documents."""
        plain, markup, links = _plain(documents)
        found = find_passages(list(dict.fromkeys(plain)))
        cleaning = cls(
            [passage.text for passage in found if not passage.is_line],
            [passage.text for passage in found if passage.is_line],
        )
        return cleaning, cleaning._without_passages(plain), TakenOff(markup, links, found)

    def clean(self, documents: Sequence[str]) -> list[str]:
        return self._without_passages(_plain(documents)[0])

    def check(self) -> None:
        texts = [*self.passages, *self.lines]
        is_text = all(type(text) is str and text.strip() for text in texts)
        require(
            is_text and len("".join(texts).encode()) <= 4 * MOST_CHARACTERS, "a passage is wrong"
        )

    def _without_passages(self, texts: list[str]) -> list[str]:
        if not self._patterns:
            return texts
        from pyarrow import compute

        from ...tabular.arrow_arrays import arrow_strings

        def cut(at: slice) -> list[str]:
            # Arrow's RE2 looks for all passages in one pass, where `re` would try each in turn.
            cells = arrow_strings(texts[at])
            for pattern in self._patterns:
                cells = compute.replace_substring_regex(cells, pattern, "\n")
            return list(map(str.strip, cells.to_pylist()))

        return list(chain.from_iterable(map(cut, row_blocks(len(texts), 1, _BLOCK))))

    @cached_property
    def _patterns(self) -> list[str]:
        forms = {"{}": self.passages, f"(?m)^{_GAP}*(?:{{}}){_GAP}*$": self.lines}
        return [
            form.replace("{}", "|".join(map(_pattern, sorted(texts, key=len, reverse=True))))
            for form, texts in forms.items()
            if texts
        ]


def _plain(documents: Sequence[str]) -> tuple[list[str], int, int]:
    """Without markup and links, and how many texts had each."""
    everything = "".join(documents)
    if not any(sign in everything for sign in (*_SIGNS, "www.")):
        return list(documents), 0, 0
    bare = list(map(without_markup, documents))
    plain = list(map(without_links, bare))
    return plain, sum(map(str.__ne__, bare, documents)), sum(map(str.__ne__, plain, bare))


def _pattern(passage: str) -> str:
    """With any spaces between its words, and any digits for a number."""
    words = f"{_GAP}*".join(re.escape(word).replace("0", "[0-9]+") for word in split_words(passage))
    start, end = (r"\b" * (char.isascii() and char.isalnum()) for char in (passage[0], passage[-1]))
    return start + words + end
