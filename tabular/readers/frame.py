"""DataFrames, and arrays whose columns have mixed types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...runtime.threads import row_blocks
from ..cells import NO_MARKS, Marks, parse_numbers, why_not_numeric
from ..texts import Texts
from .reader import SAMPLE_ROWS, Block, Heading, float_type, side_by_side

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class FrameReader:
    """A pandas DataFrame. Columns of text go by the same rules as the cells of a file."""

    frame: Any
    marks: Marks = NO_MARKS

    @cached_property
    def heading(self) -> Heading:
        labels, width = list(self.frame.columns), self.frame.shape[1]
        named = labels != list(range(width))
        kinds = {
            column: self._why_not_numeric(column)
            for column, dtype in enumerate(self.frame.dtypes)
            if dtype.kind not in "biuf"
        }
        not_numeric = {column: kind for column, kind in kinds.items() if kind}
        header = list(map(str, labels)) if named else None
        return Heading.of(
            header,
            width,
            not_numeric=not_numeric,
            numbered=not named,
            plain=not named and not kinds,
        )

    @property
    def expected_rows(self) -> int:
        return len(self.frame)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        for rows in row_blocks(len(self.frame), self.frame.shape[1], _BLOCK_CELLS):
            yield FrameReader(self.frame.iloc[rows], self.marks).whole(numeric, text)

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> Block:
        columns = [_numbers(self.frame.iloc[:, column], self.marks) for column in numeric]
        dtype = np.result_type(np.float16, *{float_type(column.dtype) for column in columns})
        texts = [_spellings(self.frame.iloc[:, column]) for column in text]
        return Block(side_by_side(columns, len(self.frame), dtype), texts)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        return f"row {row + 1}", str(self.frame.iat[row, column])

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        for rows in row_blocks(*self.frame.shape):
            yield list(self.frame.iloc[rows].itertuples(index=False, name=None))

    def _why_not_numeric(self, column: int) -> str | None:
        series = self.frame.iloc[:, column]
        if series.dtype.kind in "mM":
            return "dates"
        if series.dtype == "category":
            return "categories"
        return why_not_numeric(_texts(series.dropna().iloc[:SAMPLE_ROWS]), self.marks)


def _numbers(series: Any, marks: Marks) -> Any:
    if series.dtype.kind not in "biuf":
        return parse_numbers(_texts(series), ".", marks)
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    return series.to_numpy(np.float64, na_value=np.nan)


def _texts(series: Any) -> list[str]:
    return ["" if blank else str(cell) for cell, blank in zip(series, series.isna(), strict=True)]


def _spellings(series: Any) -> Texts:
    try:
        codes, distinct = series.factorize()
    except TypeError:  # lists in the cells
        return Texts.of(_texts(series))
    return Texts(codes + 1, ["", *map(str, distinct.tolist())])
