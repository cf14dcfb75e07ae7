"""New rows take the label of the nearest row that was clustered, its anchor."""

from collections.abc import Callable

from ..geometry.rows import Rows
from ..runtime.arrays import Indices
from .search import index_of


def anchor_finder(anchors: Rows) -> Callable[[Rows], Indices]:
    """A function from rows to their nearest anchors. Keep it: it holds an index of them."""
    index = index_of(anchors)
    return lambda rows: index.order[index.search(rows, 1)[0][:, 0]]
