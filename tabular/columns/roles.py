"""Each column's role, as far as the heading and the user's options tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from ...kinds.category import Category
from ...kinds.coordinate import Coordinate
from ...kinds.kind import TEXT, Kind, Part, Reason
from ...kinds.ordered import Ordered
from ...kinds.recognise import kind_for
from ...kinds.tick import Tick
from ...runtime.errors import DataError, UsageError
from ...runtime.notes import option
from ..options import ReadOptions
from ..readers.reader import Heading
from ..table import Table
from .cells import with_parts
from .finder import Finder, listing
from .logs import log_note

_WORDS = (Reason.TEXT, Reason.CATEGORIES, Reason.CODES)  # these may turn out to be categories
_ENDS = {("source", "target"), ("from", "to"), ("src", "dst")}
_FEW_NUMBERS = 12  # no table has more identifiers and times than this


class Columned(Protocol):
    """A model or a table, whose columns another table must supply."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def named(self) -> bool: ...

    @property
    def input_width(self) -> int: ...

    @property
    def kinds(self) -> Mapping[str, Kind]: ...

    @property
    def na(self) -> tuple[str, ...]: ...

    @property
    def first_index(self) -> int | None: ...


@dataclass(frozen=True)
class Selection:
    """Positions of columns by role. The values may yet rule out the features that are `open`."""

    features: tuple[int, ...]
    ignored: dict[int, str]
    kinds: dict[int, Kind]  # of those that are no numbers
    open: frozenset[int] = frozenset()
    weights: int | None = None
    truth: int | None = None
    described: tuple[int, ...] = ()
    key: int | None = None  # it names the rows
    prose: tuple[int, ...] = field(default=(), compare=False)  # left out, and made of sentences
    spare: tuple[int, ...] = field(default=(), compare=False)  # left out, but still to be read
    log_key: str | None = field(default=None, compare=False)  # a customer who has many rows
    faulty: frozenset[int] = field(default=frozenset(), compare=False)  # known to have bad cells
    has_edges: bool = field(default=False, compare=False)  # it looks like a network's list

    @property
    def notes(self) -> tuple[str, ...]:
        if self.has_edges:
            how = f"spectral with {option('affinity', True)}"
            return (f"The rows look like a network's edges. For its communities, use {how}.",)
        return () if self.log_key is None else (log_note(self.log_key),)


def _described(finder: Finder, options: ReadOptions) -> list[int]:
    """A refit's table may lack a column that its model only described."""
    inherited = ((options.like and options.like.options) or {}).get("describe", ())
    words = list(options.describe)
    for word in set(words) & set(inherited):
        try:
            finder.many([word], "describe")
        except UsageError:
            words.remove(word)
    return finder.many(words, "describe")


def select(heading: Heading, options: ReadOptions, like: Columned | None) -> Selection:
    finder = Finder(heading.names, heading.numbered, heading.groups)
    weights = None if options.weights is None else finder.one(options.weights, "weights")
    truth = None if options.truth is None else finder.one(options.truth, "truth")
    described = _described(finder, options)
    reserved = {*described, *finder.many(options.exclude, "exclude")}
    reserved.update(finder.expanded([c for c in (weights, truth) if c is not None]))
    listed = () if isinstance(options.categories, str) else options.categories
    coded = finder.many(listed, "categories")
    asked = finder.many(options.columns, "columns")
    if options.text is not None:
        whole = Finder(heading.names[: heading.width], heading.numbered)  # with no parts
        asked, reserved = whole.many(options.text, "text"), set()
        if not asked:
            raise UsageError(f"{option('text')} needs the name of a column.")
    every = dict.fromkeys(asked + coded) if asked else finder.expanded(range(heading.width))
    free = [c for c in every if c not in reserved]

    kinds = {column: kind_for(why) for column, why in heading.not_numeric.items()} | heading.kinds
    made = {column for columns in heading.groups.values() for column in columns}
    kinds |= {
        c: Category() for c in set(coded) - made if not isinstance(kinds.get(c), Category | Tick)
    }
    if options.text is not None:
        kinds |= dict.fromkeys(asked, TEXT)
    may_use = _WORDS if options.categories == "all" or _is_automatic(heading, options) else ()
    ignored = {
        c: str(why)
        for c in free
        if not asked
        and c not in coded
        and (why := heading.not_numeric.get(c, heading.left_out.get(c))) not in (None, *may_use)
    }
    features = [column for column in free if column not in ignored]
    is_settled = bool(asked) or heading.plain
    if like:
        if not asked and (shared := _shared_columns(heading, like, features)):
            features, ignored, is_settled = shared, {}, True
        wanted = zip(features, like.columns, strict=False)
        kinds = {c: kinds[c] for c in set(described) - set(features) if c in kinds}
        kinds |= {c: like.kinds[name] for c, name in wanted if name in like.kinds}
        # A file of centers has the parts themselves, as numbers.
        kinds = {c: k for c, k in kinds.items() if not isinstance(k, Part)} | {
            c: heading.kinds[c] for c in heading.sources
        }
    if options.text is not None:
        described = [column for column in described if column not in features]
    undecided = frozenset(() if is_settled else set(features) - set(coded))
    found = Selection(tuple(features), ignored, kinds, undecided, weights, truth, tuple(described))
    return nonempty(replace(found, has_edges=not (asked or like) and _has_edges(heading)), heading)


def _has_edges(heading: Heading) -> bool:
    """Whether the table starts with an edge's two ends. `from` and `to` may also bound a period."""
    first = int(heading.indexed)
    names = tuple(name.lower() for name in heading.names[first : first + 2])
    return names in _ENDS and heading.not_numeric.get(first) != Reason.DATES


def with_parts_of(heading: Heading, like: Columned) -> Heading:
    """With those columns of `like` that are parts of the input's."""
    if like.named and not heading.named and heading.width == len(like.columns):
        return heading  # an array of centers has the parts themselves
    parts, finder = {}, Finder(heading.names)
    for name in like.columns if like.kinds or heading.not_numeric else ():
        part, (stem, _, item) = like.kinds.get(name), name.rpartition("_")
        if part is None and item in ("1", "2") and finder.named(stem) in heading.not_numeric:
            part = Coordinate(stem, int(item) - 1)  # a vector in the fit, and here like a place
        if isinstance(part, Part) and finder.named(name) is None:
            if (source := finder.named(part.source)) is None:
                raise _lacking([part.source], heading, like)
            parts[name] = replace(part, source=heading.names[source])
    return with_parts(heading, parts)


def _lacking(names: Sequence[str], heading: Heading, like: Columned) -> DataError:
    if (log := heading.rolled_up) and (plan := getattr(like, "rollup", None)):
        finder = Finder(log.names)
        if absent := [name for name in plan.sources(names) if finder.named(name) is None]:
            return DataError(
                f"The model rolls up {listing(absent)}, but the log's columns are "
                f"{listing(log.names)}. Rename them to match."
            )
    return DataError(
        f"No column is named {listing(names)}. The columns are {listing(heading.names)}. "
        f"Rename them, or list their stand-ins in order with {option('columns')}."
    )


def _is_automatic(heading: Heading, options: ReadOptions) -> bool:
    """Whether categories may be used. A lone one is read only if all else may be identifiers."""
    words = sum(why in _WORDS for why in heading.not_numeric.values())
    words += sum(isinstance(kind, Ordered) for kind in heading.kinds.values())
    numbers = heading.width - len(heading.not_numeric)
    return options.categories == "auto" and heading.named and (words > 1 or numbers <= _FEW_NUMBERS)


def _shared_columns(heading: Heading, like: Columned, numeric: list[int]) -> list[int] | None:
    """The columns of `like`, or None if they cannot be told before identifiers are left out."""
    finder = Finder(heading.names)
    found = [finder.named(name) for name in like.columns]
    chosen = [column for column in found if column is not None]
    if not (like.named and heading.named):
        if labelled := _labelled(heading, like):
            return labelled
        if like.kinds and len(heading.names) == len(found):
            return list(range(len(found)))
        # A model of an unnamed table has positions for names. They hold if they pick among the
        # columns, or if this table is as wide as that one.
        is_choice = chosen != list(range(len(chosen))) or like.input_width == heading.width
        if is_choice and len(chosen) == len(found) and not isinstance(like, Table):
            return chosen
        return numeric if len(numeric) == len(found) else None
    if lacking := [name for name, at in zip(like.columns, found, strict=True) if at is None]:
        raise _lacking(lacking, heading, like)
    return chosen


def _labelled(heading: Heading, like: Columned) -> list[int]:
    """A DataFrame's default labels 0, 1, ... are names too, once they are out of order."""
    if heading.named and not like.named:
        names = [str(int(name[1:]) - 1) if name[1:].isdecimal() else "" for name in like.columns]
        labels = {name: column for column, name in enumerate(heading.names)}
    elif heading.numbered and like.named:
        names, labels = list(like.columns), {str(c): c for c in range(len(heading.names))}
    else:
        return []
    return [labels[name] for name in names] if set(names) <= set(labels) else []


def nonempty(selection: Selection, heading: Heading) -> Selection:
    if selection.features:
        return selection
    reasons = [f"{heading.names[c][:40]!r} ({why})" for c, why in selection.ignored.items()]
    found = f" Left out: {', '.join(reasons[:8])}." if reasons else ""
    if selection.notes:
        raise DataError(f"No measurement is left to cluster.{found} {selection.notes[0]}")
    text = f" To cluster a column of text by its words, name it with {option('text')}."
    raise DataError(
        f"No numeric column is left to cluster.{found} If the table has one, check --delimiter, "
        f"--decimal and {option('exclude')}.{text * ('text' in selection.ignored.values())}"
    )
