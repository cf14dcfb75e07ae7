"""A keyword with the words that mostly go with it, such as "customer service"."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from string import punctuation

from ...features.text.tokens import folded, is_fragment, words_of

_LONGEST = 3  # words
_MOSTLY = 0.6  # of the texts that hold the keyword; with less, the phrase would misname the rest
_FEWEST = 3  # texts

Terms = tuple[str, ...]


class Phrases:
    """`by_word` gives each word's term, which is empty for a stop word."""

    def __init__(self, by_word: Mapping[str, str]) -> None:
        self._by_word, self._terms = by_word, dict[str, str]()

    def completed(self, spellings: Mapping[str, str], texts: Sequence[str]) -> list[str]:
        """For each term its phrase or else its spelling. One in an earlier phrase is left out."""
        holders: Counter[Terms] = Counter()
        written: dict[Terms, Counter[str]] = defaultdict(Counter)
        for text in texts:
            runs = dict(self._runs(text.lower().split(), spellings))
            holders.update(runs.keys())
            for terms, words in runs.items():
                written[terms][words] += 1
        phrases = [terms for terms, n in holders.most_common() if terms[1:] and n >= _FEWEST]
        found, used = [], set[str]()
        for term, spelling in spellings.items():
            if term not in used:
                enough = _MOSTLY * holders[term,]
                own = (p for p in phrases if term in p and holders[p] >= enough)
                phrase = max((p for p in own if used.isdisjoint(p)), key=len, default=None)
                found.append(written[phrase].most_common(1)[0][0] if phrase else spelling)
                used.update(filter(None, phrase or [term]))
        return found

    def _runs(self, words: list[str], keywords: Mapping[str, str]) -> Iterator[tuple[Terms, str]]:
        """Those that start and end with a keyword, and cross no sign."""
        self._terms |= {word: self._term_of(word) for word in words if word not in self._terms}
        terms = list(map(self._terms.__getitem__, words))
        places = [at for at, term in enumerate(terms) if term in keywords]
        for number, start in enumerate(places):
            for last in places[number : number + _LONGEST]:
                if last - start < _LONGEST:
                    run = " ".join(words[start : last + 1]).strip(punctuation)
                    if start == last or run.replace(" ", "").isalnum():
                        yield tuple(terms[start : last + 1]), run

    def _term_of(self, word: str) -> str:
        parts = words_of(word)
        if not parts or is_fragment(parts[0]):
            return ""
        return self._by_word.get(folded(parts[0]), "")
