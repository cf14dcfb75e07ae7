"""Figures drawn with characters. Each cluster has a mark of its own, so colour is only a help."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from rich.text import Text

from ..report.drawing.scene import COLOURS, NOISE_COLOUR, Scene
from ..report.wording import number
from ..runtime.arrays import Floats, Indices
from .terminal import line

_MARKS = "ox+*#~%="  # one for each colour
_WIDEST = 100  # characters; on a wider screen, 19 lines would flatten the figure


def sketch_clusters(scene: Scene, width: int) -> list[Text]:
    """The scatter. A cell shows the cluster with most rows in it, and a number marks a center."""
    canvas = _Canvas(np.concatenate([scene.dots, scene.centers]), width, height=19)
    k = len(scene.centers)
    cells, is_noise = canvas.cells(scene.dots), scene.labels < 0
    for cell in np.unique(cells[is_noise]).tolist():
        canvas.write(cell, ".", NOISE_COLOUR)
    pairs, counts = np.unique((cells * k + scene.labels)[~is_noise], return_counts=True)
    for pair in pairs[np.argsort(counts, kind="stable")].tolist():
        colour = scene.colours[pair % k]
        canvas.write(pair // k, _MARKS[COLOURS.index(colour)], colour)
    if k <= canvas.width // 3:
        for cluster, cell in enumerate(canvas.cells(scene.centers).tolist()):
            canvas.write(cell, f"[{cluster}]", "bold")
    return canvas.lines(*scene.axis_names)


def sketch_curve(
    x: Sequence[float], y: Sequence[float], names: tuple[str, str], width: int
) -> list[Text]:
    """One curve as dots, or nothing if it is nowhere defined."""
    dots = np.column_stack([x, y])
    if not len(dots := dots[np.isfinite(dots).all(axis=1)]):
        return []
    canvas = _Canvas(dots, width, height=7)
    for cell in canvas.cells(dots).tolist():
        canvas.write(cell, "o", COLOURS[0])
    return canvas.lines(*names)


class _Canvas:
    """A grid of styled characters, numbered row by row from the top, that spans `extent`."""

    def __init__(self, extent: Floats, width: int, height: int) -> None:
        self.low, self.high = extent.min(axis=0), extent.max(axis=0)
        self.ticks = {0: number(self.high[1]), height - 1: number(self.low[1])}
        self.margin = max(map(len, self.ticks.values()))
        self.width, self.height = max(8, min(width, _WIDEST) - self.margin - 2), height
        self.grid = [(" ", "")] * (self.width * height)

    def cells(self, dots: Floats) -> Indices:
        span = self.high / 2 - self.low / 2
        shares = (dots / 2 - self.low / 2) / np.where(span > 0, span, 1)
        across, up = np.rint(shares * [self.width - 1, self.height - 1]).astype(np.int64).T
        cells: Indices = (self.height - 1 - up) * self.width + across
        return cells

    def write(self, cell: int, text: str, style: str) -> None:
        row, column = divmod(cell, self.width)
        start = row * self.width + min(max(0, column - len(text) // 2), self.width - len(text))
        self.grid[start : start + len(text)] = [(char, style) for char in text]

    def lines(self, x_name: str, y_name: str) -> list[Text]:
        rows = [self._row(row) for row in range(self.height)]
        left, right, indent = number(self.low[0]), number(self.high[0]), " " * (self.margin + 2)
        return [
            line(y_name),
            *rows,
            line(f"{indent[1:]}+{'-' * self.width}"),
            line(f"{indent}{left} {right:>{max(1, self.width - len(left) - 1)}}"),
            line(indent + x_name.center(self.width).rstrip()),
        ]

    def _row(self, row: int) -> Text:
        text = Text(f"{self.ticks.get(row, ''):>{self.margin}} |")
        for (char, style), run in groupby(self.grid[row * self.width : (row + 1) * self.width]):
            text.append(char * len(list(run)), style)
        text.rstrip()
        return text
