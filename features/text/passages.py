"""Find boilerplate: passages that recur word for word, and say nothing about the rest of a text.

A common run of three words grows for as long as nearly all of its uses go on alike. The lines that
are left between such passages, such as a sender's name, may recur too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...geometry.groups import any_rows, members
from ...runtime.arrays import Indices, Mask
from .association import CHANCE, association
from .tokens import count_words

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 4000, 1_500_000  # more would show rarer passages, more slowly
_HEAD, _TAIL = 1000, 3000  # characters of a long text; boilerplate lies at its ends
_FEWEST, _LEAST_SHARE = 5, 0.004  # of the texts; a rarer passage cannot make a topic
_SEED = 3  # words; pairs recur in any prose
_NEARLY_ALL = 0.85  # of a passage's uses
_LONG = 8  # words; turns of phrase such as "I would like to know" are shorter
_COMMON = 0.3  # words in the average text; such turns of phrase come to half of this
_NOTICEABLE = 0.03  # the same for a whole sentence; "I love it." has less in reviews
_OWN_WORDS = 3  # a template with fewer words filled in is itself the message
_ADDED_SHARE = 0.2  # of the texts; a template's sentences are mostly rarer
_TOLERANCE = 0.002  # of association, for each word: the longer a passage, the more it distorts
MOST_CHARACTERS = 30_000  # of all passages, which become one regular expression

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # each of these characters counts as a word
_STOPS = tuple(".!?,:;)]|-\u3002\uff01\uff1f\uff0c")
_DIGITS = re.compile("[0-9]+")
_TEXT_END, _LINE_END = "\x00", "\x01"


class Passage(NamedTuple):
    """In `text`, 0 stands for any number. It `is_line` if it counts only as a line of its own."""

    text: str
    is_line: bool
    share: float


class _Repeat(NamedTuple):
    starts: Indices
    length: int
    is_line: bool = False
    is_doubtful: bool = False  # a short sentence, which may well be what the text is about


def split_words(text: str) -> list[str]:
    """At spaces, with their signs."""
    return text.split() if text.isascii() else re.findall(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+", text)


def find_passages(texts: Sequence[str]) -> list[Passage]:
    """In distinct texts. Those that take up most room come first."""
    sample = [_ends(texts[at]) for at in any_rows(len(texts), _SAMPLE_TEXTS)]
    most = len(sample) * _SAMPLE_CHARACTERS // max(1, sum(map(len, sample)))
    stream = _Stream([sample[at] for at in any_rows(len(sample), most)])
    repeats = [*stream.runs(), *stream.lines()]
    if not repeats:
        return []
    repeats = [
        own for own, is_it in zip(repeats, _are_boilerplate(stream, repeats), strict=True) if is_it
    ]
    repeats.sort(key=lambda own: -own.length * len(own.starts))
    passages = [
        Passage(stream.spelled(own), own.is_line, len(stream.holders(own)) / stream.texts)
        for own in repeats
    ]
    ends = np.cumsum([len(passage.text) for passage in passages])
    return passages[: np.searchsorted(ends, MOST_CHARACTERS, "right")]


def _ends(text: str) -> str:
    text = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    return text.encode(errors="replace").decode()


class _Stream:
    """The words of all texts in a row, as numbers. A 0 lies before and after each text."""

    def __init__(self, texts: Sequence[str]) -> None:
        lines = (f" {_LINE_END} ".join(text.replace(_TEXT_END, " ").splitlines()) for text in texts)
        words = split_words(_DIGITS.sub("0", f" {_TEXT_END} ".join(["", *lines, ""])))
        known: defaultdict[str, int] = defaultdict(count(2).__next__, {_TEXT_END: 0, _LINE_END: 1})
        numbers = np.fromiter(map(known.__getitem__, words), np.int64, len(words))
        self.spellings, self.texts = list(known), len(texts)
        self.words = numbers[numbers != 1]
        self.starts_line = (np.r_[0, numbers[:-1]] < 2)[numbers != 1] | (self.words == 0)
        self.owners = (self.words == 0).cumsum() - 1
        self.is_free = self.words != 0  # and in no repeat yet
        self.fewest = max(_FEWEST, _LEAST_SHARE * len(texts))
        self.seeds, self.is_stock = self._seeds(), np.zeros(len(self.words), bool)
        for seeds in self.seeds:
            self.is_stock[seeds[:, None] + np.arange(_SEED)] = True

    def runs(self) -> Iterator[_Repeat]:
        """Repeats that are long, common, or set off like a sentence. Each takes up its words."""
        is_tried = ~self.is_free
        for seeds in self.seeds:
            while len(seeds := seeds[~is_tried[seeds[:, None] + np.arange(_SEED)].any(axis=1)]):
                if len(self.holders(_Repeat(seeds, _SEED))) < self.fewest:
                    break
                run = self._grown(seeds)
                places = run.starts[:, None] + np.arange(run.length)
                room = run.length * len(run.starts) / self.texts
                is_doubtful = run.length < _LONG and room < _COMMON
                if is_doubtful and not (room >= _NOTICEABLE and self._is_set_off(run)):
                    break
                is_tried[places], self.is_free[places] = True, False
                yield run._replace(is_doubtful=is_doubtful)

    def lines(self) -> Iterator[_Repeat]:
        """Of what the runs have left, the whole lines that recur."""
        edges = np.flatnonzero(self.starts_line | ~self.is_free | np.r_[True, ~self.is_free[:-1]])
        is_short = self.is_free[edges[:-1]] & (np.diff(edges) < _LONG)
        found = defaultdict[bytes, list[int]](list)
        for start, end in zip(
            edges[:-1][is_short].tolist(), edges[1:][is_short].tolist(), strict=True
        ):
            found[self.words[start:end].tobytes()].append(start)
        for words, starts in found.items():
            if len(starts) >= self.fewest:
                line = _Repeat(np.array(starts), len(words) // self.words.itemsize, True)
                self.is_free[line.starts[:, None] + np.arange(line.length)] = False
                yield line

    def bodies(self) -> Mask:
        """Each text's longest stretch outside the repeats. Others may be parts of signatures."""
        stretches = (~self.is_free).cumsum()
        lengths = np.bincount(stretches, self.is_free)[stretches] * self.is_free
        longest = np.maximum.reduceat(lengths, np.flatnonzero(self.words == 0))
        is_body: Mask = self.is_free & (lengths == longest[self.owners])
        return is_body

    def holders(self, repeat: _Repeat) -> Indices:
        return np.unique(self.owners[repeat.starts])

    def spelled(self, repeat: _Repeat) -> str:
        words = self.words[repeat.starts[0] :][: repeat.length]
        text = " ".join(self.spellings[word] for word in words)
        return text if text.isascii() else re.sub(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])", "", text)

    def _seeds(self) -> list[Indices]:
        """The places of each run of three words that recurs, the commonest first."""
        base = len(self.spellings)
        keys = (self.words[:-2] * base + self.words[1:-1]) * base + self.words[2:]
        places = np.flatnonzero(self.is_free[:-2] & self.is_free[1:-1] & self.is_free[2:])
        _, kinds, uses = np.unique(keys[places], return_inverse=True, return_counts=True)
        recurs = uses[kinds] >= self.fewest
        common, kinds = np.unique(kinds[recurs], return_inverse=True)
        seeds = [places[recurs][own] for own in members(kinds, len(common))] if len(common) else []
        return sorted(seeds, key=len, reverse=True)

    def _grown(self, starts: Indices) -> _Repeat:
        length, enough = _SEED, max(self.fewest, _NEARLY_ALL * len(starts))
        for leftwards in (False, True):
            while True:
                beside = starts - 1 if leftwards else starts + length
                words = self.words[beside] * self.is_free[beside]
                word = np.sort(words)[len(words) // 2]  # any majority holds the middle
                if not word or np.count_nonzero(words == word) < enough:
                    break
                starts, length = starts[words == word] - leftwards, length + 1
        return _Repeat(starts, length)

    def _is_set_off(self, run: _Repeat) -> bool:
        """Whether it starts and ends as a sentence or a line does."""
        first, last = (self.spellings[self.words[run.starts[0] + at]] for at in (0, run.length - 1))
        after = run.starts + run.length
        ends = self.starts_line[after] | ~self.is_free[after]
        if not last.endswith(_STOPS) and ends.mean() < _NEARLY_ALL:
            return False
        follows_stop = [
            self.spellings[word].endswith(_STOPS) for word in self.words[run.starts - 1]
        ]
        starts = self.starts_line[run.starts] | ~self.is_free[run.starts - 1] | follows_stop
        return first[0].isupper() or bool(starts.mean() >= _NEARLY_ALL)


def _are_boilerplate(stream: _Stream, repeats: Sequence[_Repeat]) -> Mask:
    """Those that lie beside a text's own words and tell little about them."""
    holders = [stream.holders(repeat) for repeat in repeats]
    lengths, uses = np.array([r.length for r in repeats]), np.array(list(map(len, holders)))
    held = csr_array(
        (np.ones(uses.sum()), np.concatenate(holders), np.r_[0, uses.cumsum()]),
        (len(repeats), stream.texts),
    )
    is_body = stream.bodies()
    places = stream.owners[is_body], stream.words[is_body]
    free = csr_array((np.ones(len(places[0])), places), (stream.texts, len(stream.spellings)))
    words = count_words(stream.spellings).matrix
    is_worded = np.diff(words.indptr) > 0
    is_own = is_body & is_worded[stream.words] & ~stream.is_stock
    has_own = held @ (np.bincount(stream.owners, is_own)[:-1] >= _OWN_WORDS) > uses / 2
    # Where texts are made of stock sentences, a signature still shows: it adds to their length.
    sizes = np.bincount(stream.owners[stream.words != 0], minlength=stream.texts)
    others = (sizes.sum() - held @ sizes) / np.maximum(stream.texts - uses, 1)
    is_added = held @ sizes / uses - others > 0.75 * lengths
    is_common = uses >= _ADDED_SHARE * stream.texts
    related, errors = association(held.T, free @ words)
    is_likely = (has_own & [not own.is_doubtful for own in repeats]) | (is_added & is_common)
    chance = errors * np.where(is_likely, CHANCE, 1)
    is_beside = has_own | (is_added & (is_common | (is_added & is_common).any()))
    found: Mask = is_beside & (related - chance <= _TOLERANCE * lengths)
    return found
