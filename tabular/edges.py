"""Lists of edges, as people and programs write them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations, groupby
from typing import Any, NamedTuple

import numpy as np

from ..kinds.kind import Reason
from ..kinds.names import words_of
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import DataError
from ..runtime.notes import option
from .columns.finder import Finder
from .options import ReadOptions
from .readers.reader import Heading, Reader
from .sources.source import Source, scratch_file
from .texts import Texts

# The roles of two nodes of one kind. The first pair that is found names the ends.
_ENDS = (
    *(("source", "target"), ("from", "to"), ("src", "dst"), ("start", "end")),
    *(("origin", "destination"), ("sender", "recipient"), ("sender", "receiver")),
    *(("caller", "callee"), ("payer", "payee"), ("follower", "followed"), ("follower", "followee")),
    *(("citing", "cited"), ("parent", "child"), ("employee", "manager"), ("user", "friend")),
)
_WEIGHTS = {"weight", "weights", "strength", "similarity"}
_TIMES = {"time", "timestamp", "ts", "unixts", "date", "datetime", "year", "month", "day"}
_KEYS = {"id", "key", "index"}
_LENGTHS = {"distance", "dist", "length", "km", "miles"}  # as weights, they would tie the farthest
# What people link to, and is never one of them. Other kinds are told from the edges themselves.
_THINGS = {"item", "product", "sku", "article", "movie", "book", "song", "track", "artist", "tag"}
_HEADINGS = {*chain(*_ENDS), *_KEYS, *_THINGS, "node", "vertex", "name", "person"}
_HEADINGS |= {"a", "u", "i", "x", "left", "head", "dest"}
_COMPARED_NODES = 1000  # show every usual form of a name
_COMPARED_COLUMNS, _COMPARED_ROWS = 10, 100_000  # in which the ends are sought by their values
_FEWEST_SHARED = 3  # flags share two values
_SHORTEST_COUNT = 20  # fewer weights may rise by 1 in a made-up example
_FEW_LOOPS = 3  # chance may give none instead, and mistakes may give as many
_OWN_RANGE = 0.25  # of the numbers, above the highest one of the other end
_SAME_HUBS = 1.25  # times the loops that nodes of one degree would have by chance
_UNIX_TIMES = 3e8, 5e9  # in seconds, from 1979 to 2128
_LARGEST_SQUARE = 100  # columns of a table that may be taken for edges and for a matrix alike
# As pandas and R write whole numbers. `1.000` may be a thousand, and `007` is a code.
_AS_FLOAT = re.compile(r"(-?(?:0|[1-9]\d*))[.,]00?|-?\d(?:\.\d+)?e\+(?:0\d|1[0-4])")
_ATTRIBUTES = re.compile(rb"\{('.*)?\}(?=\r?$)", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(rb"'weight': (?:np\.\w+\()?([^,})]+)")


class EdgeColumns(NamedTuple):
    ends: tuple[int, int]
    weight: int | None = None
    may_be_time: bool = False  # the weight has no name to tell


class Edges(NamedTuple):
    """A sparse (nodes, nodes) matrix, with the columns that it was made from."""

    matrix: Any
    nodes: list[str]
    used: tuple[str, ...]
    ignored: dict[str, str]
    notes: tuple[str, ...]


def without_attributes(source: Source) -> Source:
    """NetworkX ends each line with a Python dict, which this turns into a column of weights."""
    with source.path.open("rb") as file:
        if not _ATTRIBUTES.search(file.read(1 << 12)):
            return source

    def weight(attributes: re.Match[bytes]) -> bytes:
        found = _WEIGHT_ATTRIBUTE.search(attributes[0])
        return found[1] if found else b"1"

    path = scratch_file(source.cleanup)
    path.write_bytes(_ATTRIBUTES.sub(weight, source.path.read_bytes()))
    return replace(source, path=path, readers={})


def edge_columns(reader: Reader, options: ReadOptions) -> EdgeColumns | None:
    """None where the table is a matrix, or no list of edges."""
    heading = reader.heading
    if options.columns:
        chosen = Finder(heading.names).many(options.columns, "columns")
        if len(chosen) not in (2, 3):
            raise DataError(
                f"With {option('affinity', True)}, {option('columns')} names an edge's two nodes "
                "and its weight."
            )
        return EdgeColumns((chosen[0], chosen[1]), chosen[2] if chosen[2:] else None)
    if not 2 <= heading.width <= _LARGEST_SQUARE:
        return None
    words = {c: set(words_of(heading.names[c])) for c in range(heading.indexed, heading.width)}
    nodes = {c: own for c, own in words.items() if not _is_attribute(heading, c, words)}
    nodes = nodes if len(nodes) > 1 else words
    if not (ends := _named_ends(nodes) or _unnamed_ends(reader, list(words), list(nodes))):
        return None
    rest = [c for c in words if c not in ends]
    if named := [c for c in rest if words[c] & _WEIGHTS]:
        return EdgeColumns(ends, named[0])
    others = _TIMES | _KEYS | _LENGTHS
    amounts = [c for c in rest if c not in heading.not_numeric and not words[c] & others]
    if len(amounts) == 1 or (amounts and not heading.named):
        return EdgeColumns(ends, amounts[0], may_be_time=True)
    return EdgeColumns(ends)


def read_edges(reader: Reader, columns: EdgeColumns, name: str) -> Edges:
    """Nodes are in the order of their first mention. An edge listed again adds to its weight."""
    from scipy.sparse import coo_array

    names, at, notes = reader.heading.names, columns.weight, []
    ends, nodes, weights = _parsed(reader, columns)
    if columns.may_be_time and (_are_times(weights) or _count_the_rows(weights)):
        at, weights = None, np.ones(len(ends))
    blank = nodes.index("") if "" in nodes else -1
    faults = np.c_[ends == blank, ~(np.isfinite(weights) & (weights >= 0))]
    if faults.any():
        row, column = divmod(int(faults.argmax()), 3)
        where, cell = reader.locate(row, [*columns.ends, at or 0][column])
        raise DataError(
            f"{name}, {where}: an edge needs two nodes, and any weight must be a number of 0 or "
            f"more, not {cell[:40]!r}. {option('columns')} names the nodes and the weight. "
            f"Leave out {option('affinity', True)} if the rows are points."
        )
    kinds = [names[c] for c in columns.ends]
    is_open = reader.heading.named and _may_be_two_kinds(kinds, ends, nodes)
    if is_open and _are_two_kinds(kinds, ends, nodes):
        ends, kept = _by_first_mention(2 * ends + np.arange(2))
        nodes = [f"{kinds[node % 2]}:{nodes[node // 2]}" for node in kept.tolist()]
        notes.append(
            f"{kinds[0]} and {kinds[1]} are two kinds of node. If they are one, name the columns "
            "source and target."
        )
    else:
        ends, kept = _by_first_mention(ends)
        nodes = [nodes[node] for node in kept.tolist()]
        if is_open:
            notes.append(
                f"A number is the same node in {kinds[0]} and in {kinds[1]}. If they are two kinds "
                "of node, put a letter before the numbers of one."
            )
    matrix = coo_array((weights, tuple(ends.T)), (len(nodes), len(nodes))).tocsr()
    used = (*kinds, *([] if at is None else [names[at]]))
    ignored = {
        own: "no part of an edge" for own in names[: reader.heading.width] if own not in used
    }
    # An edge may be listed both ways.
    return Edges(matrix.maximum(matrix.T), nodes, used, ignored, tuple(notes))


def _is_attribute(heading: Heading, column: int, words: dict[int, set[str]]) -> bool:
    """Whether a column holds the edge's own date, weight or number, and so no nodes."""
    own = words[column]
    if own & _KEYS and own <= {*_KEYS, "edge"}:
        # A node in `id,friend_id,score`, but not before a pair such as `user_a,user_b`.
        return bool(words.get(column + 1, set()) & words.get(column + 2, set()))
    is_named_so = bool(own) and own <= _TIMES | _WEIGHTS
    return is_named_so or heading.not_numeric.get(column) == Reason.DATES


def _named_ends(words: dict[int, set[str]]) -> tuple[int, int] | None:
    for first, second in _ENDS:
        starts, stops = ([c for c in words if word in words[c]] for word in (first, second))
        for start in starts:
            for stop in stops:
                is_alike = words[start] - {first} == words[stop] - {second}
                if is_alike and not words[start] & _TIMES:
                    return start, stop
    return None


def _unnamed_ends(reader: Reader, columns: list[int], nodes: list[int]) -> tuple[int, int] | None:
    """Two of `nodes`, unless the table is square, or wide and they are measurements."""
    if len(columns) < 2:
        return None
    heading, ends = reader.heading, (nodes[0], nodes[1])
    numeric = [c for c in columns if c not in heading.not_numeric]
    if reader.expected_rows <= 2 * _LARGEST_SQUARE:
        rows = len(reader.whole((), [0]).values)
        if rows > 1 and len(numeric) - rows in ((0, 1) if len(columns) > 3 else (0,)):
            is_narrow = len(numeric) == len(columns) <= 3
            return ends if is_narrow and _are_edges(reader.whole(numeric, ()).values) else None
    ends = _overlapping(reader, nodes) or ends
    if len(columns) > 3 and (own := [c for c in ends if c in numeric]):
        return None if (next(reader.blocks(own, ())).values % 1).any() else ends
    return ends


def _overlapping(reader: Reader, nodes: list[int]) -> tuple[int, int] | None:
    """A pair of columns that shares its values far more than the first two do."""
    leading, every = (nodes[0], nodes[1]), combinations(nodes[:_COMPARED_COLUMNS], 2)
    least = {pair: _least_overlap(reader.heading, pair, nodes) for pair in every if pair != leading}
    pairs = [pair for pair in least if least[pair] < 1]
    read = sorted(set(leading).union(*pairs))
    if not pairs or not (block := next(reader.blocks((), read), None)):
        return None
    values = {
        column: {_node(cell.strip()) for cell in set(own.at(slice(_COMPARED_ROWS)))} - {""}
        for column, own in zip(read, block.texts, strict=True)
    }
    # Attributes, such as the ends' countries, share far fewer values than there are nodes.
    fewest = max(_FEWEST_SHARED, min(len(values[column]) for column in leading) / 4)

    def overlap(pair: tuple[int, int]) -> float:
        first, second = values[pair[0]], values[pair[1]]
        return len(shared) / len(first | second) if len(shared := first & second) >= fewest else 0

    pairs = [pair for pair in pairs if overlap(pair) > max(least[pair], 2 * overlap(leading))]
    return max(pairs, key=overlap, default=None)


def _least_overlap(heading: Heading, pair: tuple[int, int], nodes: list[int]) -> float:
    """The share of its values that a pair must have in common, or 1 if it cannot be the ends."""
    are_words = [column in heading.not_numeric for column in pair]
    if any(are_words) or not heading.named:
        return 0 if all(are_words) else 1
    # Numbers overlap by chance, as users and ratings do, so names or places must agree too.
    are_keys = [not _HEADINGS.isdisjoint(words_of(heading.names[column])) for column in pair]
    return 2 / 3 if all(are_keys) or (not any(are_keys) and list(pair) == nodes[1:3]) else 1


def _are_edges(square: Matrix) -> bool:
    """Whether two or three rows begin with whole numbers, and are no matrix of similarities.

    That is symmetric, and its diagonal is constant or has each row's highest value.
    """
    diagonal = square.diagonal()
    is_usual = (diagonal == diagonal[0]).all() or (diagonal >= square.max(axis=1)).all()
    ends = square[:, :2]
    return bool((ends == ends.round()).all() and not (is_usual and (square == square.T).all()))


def starts_with_an_edge(edges: Edges, name: str) -> bool:
    """Whether the words that passed for the names of the two ends are nodes."""
    ends = edges.used[:2]
    if set(ends) & set(edges.nodes):
        return True
    first, second = (set(words_of(end)) for end in ends)
    nodes = edges.nodes[:_COMPARED_NODES]
    stems = {re.sub(r"\d+", "0", node) for node in nodes}
    if all(re.sub(r"\d+", "0", end) in stems for end in ends):  # as u17 among u1 and u2
        return True
    are_twins = first & second and all(len(word) == 1 for word in first ^ second)  # gene_a, gene_b
    if are_twins or (first | second) & _HEADINGS or not {*map(_form, ends)} <= {*map(_form, nodes)}:
        return False
    raise DataError(
        f"{name} starts with {ends[0][:40]!r} and {ends[1][:40]!r}, which could be the columns' "
        "names or an edge. Give --header or --no-header."
    )


def _form(word: str) -> str:
    """With one sign for each run of capitals, of small letters and of digits."""
    signs = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return "".join(sign for sign, _ in groupby(signs))


def _parsed(reader: Reader, columns: EdgeColumns) -> tuple[Indices, list[str], Floats]:
    """The (edges, 2) ends as places in a list of nodes, that list, and the (edges,) weights."""
    nodes: dict[str, int] = {}
    ends, weights = [], []
    amounts = [] if columns.weight is None else [columns.weight]
    for values, texts in reader.blocks(amounts, columns.ends):
        places = [
            np.array([nodes.setdefault(s.strip(), len(nodes)) for s in own.spellings], np.int32)
            for own in texts
        ]
        ends.append(np.column_stack([p[own.codes] for p, own in zip(places, texts, strict=True)]))
        weights.append(values[:, 0] if amounts else np.ones(len(values)))
    codes, names = Texts.of(map(_node, nodes))
    return codes[np.concatenate(ends)], list(names), np.concatenate(weights, dtype=np.float64)


def _node(cell: str) -> str:
    """A whole number is one node, also where a column holds it as a float."""
    if not (found := _AS_FLOAT.fullmatch(cell)):
        return cell
    return found[1] or f"{float(cell):.15g}"


def _by_first_mention(ends: Indices) -> tuple[Indices, Indices]:
    """The ends renumbered, and each new node's old number."""
    flat = ends.ravel()
    firsts = np.full(int(flat.max()) + 1, len(flat))
    firsts[flat[::-1]] = np.arange(len(flat))[::-1]
    order = firsts.argsort(kind="stable")
    return order.argsort().astype(np.int32)[ends], order[: np.count_nonzero(firsts < len(flat))]


def _are_times(values: Floats) -> bool:
    """Whether all are whole seconds or milliseconds since 1970."""
    low, high = _UNIX_TIMES
    is_within = any(low < values.min() / unit <= values.max() / unit < high for unit in (1, 1000))
    return is_within and not (values % 1).any()


def _count_the_rows(values: Floats) -> bool:
    return len(values) >= _SHORTEST_COUNT and bool((np.diff(values) == 1).all())


def _may_be_two_kinds(names: Sequence[str], ends: Indices, nodes: list[str]) -> bool:
    """Whether the ends share only numbers, under names that are neither alike nor known roles."""
    first, second = ({w for w in words_of(name) if len(w) > 1 and w.isalpha()} for name in names)
    if first == second or _named_ends({0: first, 1: second}):
        return False
    starts, stops = (np.bincount(own, minlength=len(nodes)) for own in ends.T)
    shared = np.flatnonzero(starts * stops).tolist()
    return bool(shared) and all(nodes[node].isdecimal() for node in shared)


def _are_two_kinds(names: Sequence[str], ends: Indices, nodes: list[str]) -> bool:
    """A guess whether a number means one node in the first column, and another in the second."""
    if len({_THINGS.isdisjoint(words_of(name)) for name in names}) > 1:
        return True
    starts, stops = (np.bincount(own, minlength=len(nodes)) for own in ends.T)
    loops, expected = np.count_nonzero(ends[:, 0] == ends[:, 1]), starts @ stops / len(ends)
    # Within one kind, nodes link to themselves never or often. Between two, chance decides.
    if abs(loops - expected) >= 3 * expected**0.5 or (not loops and expected > _FEW_LOOPS):
        return False
    # Each kind is numbered up to its own count. In a hierarchy, one end never repeats.
    numbers = np.array([float(node) if node.isdecimal() else 0 for node in nodes])
    top = min(numbers[starts > 0].max(), numbers[stops > 0].max())
    if np.mean(numbers > top) > _OWN_RANGE and min(starts.max(), stops.max()) > 1:
        return True
    # Within one kind, the same nodes are busy at both ends, which raises what chance would give.
    return bool(loops >= _FEW_LOOPS and expected < _SAME_HUBS * len(ends) / len(nodes))
