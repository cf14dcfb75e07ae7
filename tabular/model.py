"""All that is needed to label new rows as a fit labelled its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..geometry.arrays import Floats, Indices, Matrix
from ..geometry.space import Space


@dataclass(frozen=True)
class Model:
    """`centers` and `anchors` lie in `space`. `named` is false where `columns` are x1, x2, ...

    A row takes the label of its nearest anchor where there are anchors (spectral clustering), and
    of its nearest center otherwise.
    """

    columns: tuple[str, ...]
    named: bool
    space: Space
    centers: Floats
    anchors: Matrix | None = None
    anchor_labels: Indices | None = None
    input_width: int = 0  # of the fitted table, counting the columns that were left out

    @cached_property
    def find_anchors(self) -> Callable[[Matrix], Indices]:
        """A search for each row's nearest anchor. Its index is built once for all blocks."""
        from ..spectral.extend import anchor_finder

        assert self.anchors is not None
        return anchor_finder(self.anchors)
