"""Kinds of value that options take."""

import csv
import re
from typing import Any

import click

_COUNT = r"0*([1-9][0-9]{0,17})"


class Number(click.FloatRange):
    name = "number"  # click's errors would ask for a "float range"


class WholeNumber(click.IntRange):
    name = "whole number"


class CountOr(click.ParamType[Any]):
    """A whole number from 1 up, or one keyword."""

    name = "count"

    def __init__(self, keyword: str) -> None:
        self.keyword = keyword

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == self.keyword:
            return value
        if not (match := re.fullmatch(_COUNT, value.strip())):
            self.fail(f"{value!r} is neither a whole number from 1 up nor {self.keyword!r}.")
        return int(match[1])


class CountRange(click.ParamType[range]):
    """`K` or `LOW..HIGH`, both ends included."""

    name = "range"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> range:
        match = re.fullmatch(rf"{_COUNT}(?:\.\.{_COUNT})?", value.strip())
        if not (ks := match and range(int(match[1]), int(match[2] or match[1]) + 1)):
            self.fail(f"{value!r} is not a count such as 5 or a rising range such as 2..10.")
        return ks


class Clusters(CountOr):
    """`K`, `auto` or `LOW..HIGH`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if re.search(r"\.\.|\d[-:]", value):  # a range in another notation gets that error
            return CountRange().convert(value, param, ctx)
        return super().convert(value, param, ctx)


class ByteSize(click.ParamType[float]):
    """A size with a unit: 2GB is 2 * 1000**3 bytes, and 2GiB is 2 * 1024**3."""

    name = "size"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([kmgt])(i?)b?", value.strip().lower())
        if not (match and float(match[1])):
            self.fail(f"{value!r} is not a size such as 500MB or 2GB.")
        return float(match[1]) * (1024.0 if match[3] else 1000.0) ** ("kmgt".index(match[2]) + 1)


def column_list(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    """The names in all uses of an option. Quotes keep a comma inside a name."""
    try:
        names = [name for row in csv.reader(values, skipinitialspace=True) for name in row if name]
    except csv.Error as error:
        raise click.BadParameter("give names with commas between them, on one line.") from error
    if values and not names:
        raise click.BadParameter("give at least one name or position.")
    return tuple(names)


def category_list(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    names = column_list(ctx, param, values)
    return names[0] if names in (("auto",), ("all",), ("none",)) else names


def weight_list(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    pairs = [item.rpartition("=") for item in column_list(ctx, param, values)]
    try:
        weights = {name.strip(): float(weight) for name, _, weight in pairs}
    except ValueError:
        weights = {"": 0}
    if "" in weights:
        raise click.BadParameter("give each column with its weight, such as age=2,income=0.5")
    return weights or None


def name_list(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    names: dict[int, str] = {}
    for value in values:
        if not (match := re.fullmatch(r"\s*(\d{1,9})\s*=(.*)", value, re.DOTALL)):
            raise click.BadParameter("give a cluster's number and its name, such as '0=Regulars'.")
        if names.setdefault(int(match[1]), match[2]) != match[2]:
            raise click.BadParameter(f"cluster {match[1]} would get two names. Give it one.")
    return names


def merger_list(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    if not all(re.fullmatch(r"\s*\d{1,9}\s*(,\s*\d{1,9}\s*)+", value) for value in values):
        raise click.BadParameter("give the numbers of two or more clusters, such as 1,2.")
    return [list(map(int, value.split(","))) for value in values]
