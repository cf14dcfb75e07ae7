"""Find the columns that the user names."""

import unicodedata
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from ...kinds.kind import Part
from ...runtime.errors import UsageError
from ...runtime.notes import option
from ..table import Table


class Finder:
    """Finds columns by name in any letter case, by position from 1, or by a pattern.

    In a list, a name among the `groups` stands for the columns that were made from it.
    """

    def __init__(
        self, names: Sequence[str], numbered: bool = False, groups: Mapping[str, Sequence[int]] = {}
    ) -> None:
        self._names, self._numbered = names, numbered
        self._groups = {_folded(name): columns for name, columns in groups.items()}
        self._exact = {name: column for column, name in enumerate(names)}

    @classmethod
    def of(cls, table: Table) -> "Finder":
        """Among the columns that are clustered."""
        groups: dict[str, list[int]] = {}
        for column, name in enumerate(table.columns if table.kinds else ()):
            if isinstance(kind := table.kind(name), Part):
                groups.setdefault(kind.source, []).append(column)
        return cls(table.columns, groups=groups)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self._names):
            columns.setdefault(_folded(name), []).append(column)
        return columns

    def named(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        found = self._by_folded_name.get(_folded(name), [])
        if len(found) > 1:
            twins = listing([self._names[column] for column in found])
            raise UsageError(f"{name!r} could be any of {twins}. Give its exact letter case.")
        return found[0] if found else None

    def find(self, word: str, keyword: str) -> int | None:
        by_name = self.named(word)
        if not (word.strip().isdecimal() and 1 <= int(word[:20]) <= len(self._names)):
            return by_name
        position = int(word) - 1
        if by_name not in (None, position):
            raise UsageError(
                f"{option(keyword)} {word} is both the name of one column and the position of "
                f"another, {self._names[position]!r}. Rename that column."
            )
        return position

    def one(self, word: str, keyword: str) -> int:
        if (column := self.find(word, keyword)) is None:
            kind = "column or file" if keyword == "weights" else "column"
            raise UsageError(
                f"{option(keyword)}: no {kind} {word!r}. The columns are {listing(self._names)}."
            )
        return column

    def many(self, words: Sequence[object], keyword: str) -> list[int]:
        """From Python, anything but text is a DataFrame's label: 2 is never read as a position."""
        texts = list(map(str, words))
        if not all(isinstance(word, str) for word in words):
            return self.expanded(self._labelled(texts, keyword))
        if len(texts) > 1 and (whole := self._exact.get(",".join(texts))) is not None:
            return self.expanded([whole])  # one name with commas in it
        return self.expanded([c for word in texts for c in self._matching(word, keyword)])

    def expanded(self, columns: Sequence[int]) -> list[int]:
        """Each once, and with a group's columns in its place."""
        if self._groups:
            columns = [
                own for c in columns for own in self._groups.get(_folded(self._names[c]), [c])
            ]
        return list(dict.fromkeys(columns))

    def _matching(self, word: str, keyword: str) -> Sequence[int]:
        if (group := self._groups.get(_folded(word))) is not None:
            return group
        if self.find(word, keyword) is None and ("*" in word or "?" in word):
            pattern = _folded(word).replace("[", "[[]")  # names often hold a unit in brackets
            found = [c for c, name in enumerate(self._names) if fnmatchcase(_folded(name), pattern)]
            if found:
                return found
        return [self.one(word, keyword)]

    def _labelled(self, words: list[str], keyword: str) -> list[int]:
        labels = map(str, range(len(self._names))) if self._numbered else self._names
        columns = {label: column for column, label in enumerate(labels)}
        if unknown := [word for word in words if word not in columns]:
            raise UsageError(
                f"{option(keyword)}: no column has the label {unknown[0]}. Give names, or "
                f"positions from 1 as text, such as '1'. The columns are {listing(self._names)}."
            )
        return list(dict.fromkeys(columns[word] for word in words))


def listing(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
