"""Nearest-center search for wide rows that are labelled only once or twice."""

import numpy as np

from ...runtime.arrays import Floats, Matrix
from ...runtime.compiled.simd_ir import LANES
from ...runtime.threads import parallel_map, row_blocks
from .bounded import BoundedSearch
from .kernels.byte_tile import ByteRows, Frame, new_byte_rows, round_centers
from .kernels.fresh import label_afresh, tally_moves
from .relabelling import CALL_WORK, Relabel, Relabelling


class FreshSearch(Relabelling):
    """Keeps no bounds. `upper` is below `lower` for a row that has no tie."""

    def _relabeller(self, weights: Floats, own: Matrix, others: Matrix) -> Relabel:
        rows, centers, formers = self._rows, self._centers, self.labels.copy()
        frame, tied = padded_frame(self._origin, self._zoom), np.empty(len(rows), bool)
        table = byte_table(centers, frame)

        def label(at: slice) -> None:
            label_afresh(rows, at.start, at.stop, frame, table, centers, self.labels, tied)

        parallel_map(label, tile_blocks(len(rows), centers.size))
        doubtful = np.flatnonzero(self.labels < 0)
        for at in row_blocks(len(doubtful), rows.shape[1], 1 << 24):
            finer = BoundedSearch(rows[doubtful[at]], centers)
            finer.update(centers)
            self.labels[doubtful[at]], tied[doubtful[at]] = finer.labels, True
        self._lower[:] = ~tied

        def tally(at: slice, sums: Floats) -> None:
            if len(sums):
                tally_moves(rows, weights, at.start, at.stop, self.labels, formers, centers, sums)

        return tally


def padded_frame(origin: Matrix, zoom: float) -> Frame:
    return Frame(np.pad(origin, (0, -len(origin) % LANES)), zoom)


def byte_table(centers: Matrix, frame: Frame) -> ByteRows:
    frame, table = (
        Frame(frame.origin.astype(centers.dtype), frame.zoom),
        new_byte_rows(len(centers), frame),
    )
    blocks = row_blocks(len(centers), centers.shape[1], 1 << 20)
    parallel_map(lambda at: round_centers(centers, at.start, at.stop, frame, table), blocks)
    return table


def tile_blocks(rows: int, work_each: int) -> list[slice]:
    """Whole tiles, and enough blocks for several threads."""
    tiles = min(4 * CALL_WORK // (work_each * LANES), max(rows // (16 * LANES), 2))
    return row_blocks(rows, 1, LANES * max(1, int(tiles)))
