"""What a model makes of a center's number once its rule has labelled a row."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..runtime.arrays import Indices
from ..runtime.errors import UsageError
from ..runtime.notes import option
from ..runtime.stored import require, require_shape

_LONGEST_NAME = 200  # characters; a name must fit a table's cell


@dataclass(frozen=True)
class ClusterMap:
    """Each field has an item for each of the k centers, and the model file stores them.

    `numbers` has the center's cluster: the lowest number of those that it was merged with. The
    other numbers of a merger belong to no row. `names` are the user's, or empty.
    """

    groups: Indices | None = None
    numbers: Indices | None = None
    names: Sequence[str] | None = None

    def cluster_of(self, centers: Indices) -> Indices:
        """-1 stays."""
        return centers if self.numbers is None else _looked_up(self.numbers, centers)

    def clusters(self, k: int) -> Indices:
        """The numbers that a row can get."""
        return np.arange(k) if self.numbers is None else np.unique(self.numbers)

    def name_of(self, cluster: int) -> str:
        return self.names[cluster] if self.names else ""

    def group_of(self, labels: Indices) -> Indices:
        """-1 stays."""
        if self.groups is None:
            raise UsageError(f"These clusters have no groups. Fit them with {option('groups')}.")
        return _looked_up(self.groups, labels)

    def columns(self, labels: Indices) -> dict[str, Any]:
        """What `--out` says of rows with these labels."""
        added: dict[str, Any] = {"cluster": labels}
        if self.names:
            added["cluster_name"] = np.array([*self.names, ""], object)[labels]
        if self.groups is not None:
            added["group"] = self.group_of(labels)
        return added

    def renumbered(self, order: Indices) -> "ClusterMap":
        """Cluster `order[j]` becomes cluster j. A fit does this before any edit."""
        return self if self.groups is None else ClusterMap(self.groups[order])

    def edited(
        self, k: int, names: Mapping[int, str], mergers: Iterable[Iterable[int]]
    ) -> "ClusterMap":
        """With the mergers made, and then the names given. An empty name removes one."""
        numbers = np.arange(k) if self.numbers is None else self.numbers.copy()
        kept = list(self.names or [""] * k)
        for merger in mergers:
            listed = merger if np.iterable(merger) else ()
            members = sorted({int(numbers[self._checked(k, number)]) for number in listed})
            if len(members) < 2:
                raise UsageError(f"{option('merge')} takes two or more different clusters.")
            numbers[np.isin(numbers, members)] = members[0]
            first_name = next(filter(None, (kept[member] for member in members)), "")
            for member in members:
                kept[member] = first_name if member == members[0] else ""
        given: dict[int, str] = {}
        for number, name in names.items():
            cluster, name = int(numbers[self._checked(k, number)]), _checked_name(name)
            if given.setdefault(cluster, name) != name:
                raise UsageError(f"Cluster {cluster} would get two names. Give it one.")
            kept[cluster] = name
        is_merged = (numbers != np.arange(k)).any()
        return replace(
            self, numbers=numbers if is_merged else None, names=kept if any(kept) else None
        )

    def check(self, k: int) -> None:
        for name, numbers in (("groups", self.groups), ("numbers", self.numbers)):
            if numbers is not None:
                require_shape(numbers, (k,), name, "i")
                require(0 <= numbers.min() <= numbers.max() < k, f"one of its {name} is wrong")
        if self.numbers is not None:
            require((self.numbers[self.numbers] == self.numbers).all(), "a merger is wrong")
        if self.names is not None:
            require(isinstance(self.names, list) and len(self.names) == k, "a name is wrong")
            require(all(map(_is_name, self.names)), "a name is wrong")
            require(any(self.names[cluster] for cluster in self.clusters(k)), "no cluster is named")

    def _checked(self, k: int, number: int) -> int:
        if not (isinstance(number, int | np.integer) and 0 <= number < k):
            known = f"Its numbers are 0 to {k - 1}." if k else "All its rows were noise."
            raise UsageError(f"The model has no cluster {number!r}. {known}")
        if self.numbers is not None and self.numbers[number] != number:
            raise UsageError(
                f"Cluster {number} was merged into cluster {self.numbers[number]}. Use that number."
            )
        return number


def _looked_up(table: Indices, labels: Indices) -> Indices:
    found: Indices = np.append(table, -1).astype(np.int32)[labels]
    return found


def _is_name(name: object) -> bool:
    """One line of text, with no control character and no undecoded byte."""
    return (
        isinstance(name, str)
        and len(name) <= _LONGEST_NAME
        and not any(unicodedata.category(sign) in ("Cc", "Cs", "Zl", "Zp") for sign in name)
    )


def _checked_name(name: str) -> str:
    if not _is_name(name):
        raise UsageError(f"A cluster's name is one line of up to {_LONGEST_NAME} characters.")
    return name.strip()
