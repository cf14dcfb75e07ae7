"""Collects a query's expressions in steps, and has SQLGlot translate and quote them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import sqlglot
from sqlglot import exp

from ..kinds.cells import na_numbers, na_spellings
from ..kinds.sql import double, figure
from ..runtime.arrays import Floats
from ..runtime.errors import DataError, UsageError, choice
from ..runtime.notes import option
from ..tabular.readers.reader import claim_name
from .dialects import DIALECTS

SOURCE = "source"  # the table's alias
PREFIX = "_ks_"  # of all that the query names for itself
MOST_HELPERS = 1600  # PostgreSQL's limit on a table's columns; SQLite's is 2,000
_LONGEST_HINT = 48  # with the prefix and a number, within PostgreSQL's 63 bytes
_HELPER = re.compile(rf"\b{PREFIX}\w+")
_CONTROL = re.compile(r"([\x00-\x1f\x7f-\x9f])")
_MOST_OPERANDS = 100  # SQLite allows 1,000 levels in an expression, and 100 arguments before 3.9
_WIDTH = 100  # a longer CASE gets a line for each branch


@dataclass
class Step:
    """Helper columns that need only earlier steps, by name, as lines of SQL."""

    name: str
    columns: dict[str, list[str]] = field(default_factory=dict)


class Writer:
    """The `Sql` of the kinds, for one table.

    Lines stay in lists until the end, since a quoted name may hold a line break of its own.
    """

    def __init__(
        self,
        dialect: str,
        na: Sequence[str],
        may_be_flag: Callable[[str], bool] = bool,
        headers: Mapping[str, str] = {},
    ) -> None:
        self.dialect, self.na = choice(DIALECTS, dialect, "dialect"), na_spellings(na)
        self.steps: list[Step] = []
        self._headers = headers
        self._glot, self._codes = sqlglot.Dialect.get_or_raise(dialect), na_numbers(na)
        self._title, self._start, self._may_be_flag = "", 0, may_be_flag
        self._pieces: dict[str, str] = {}  # finished SQL, to its placeholder
        self._names: dict[str, str] = {}  # of the expressions so far
        self._places: dict[str, int] = {}  # each helper's step
        self._columns: dict[bytes, str] = {}  # the table's, by what the database makes of them
        self._taken = Counter[str]()

    def begin(self, title: str) -> None:
        """Later definitions go into new steps of this name."""
        self._title, self._start = PREFIX + title, len(self.steps)

    def define(self, hint: str, expression: str) -> str:
        if expression in self._places:
            return expression
        if expression not in self._names:
            self._names[expression] = self.define_lines(hint, self.lines(expression), expression)
        return self._names[expression]

    def define_lines(self, hint: str, lines: list[str], uses: str = "") -> str:
        """For finished SQL. Only the helpers in `uses` hold it back within the current steps."""
        if len(self._places) == MOST_HELPERS:
            raise too_large(f"more than {MOST_HELPERS:,} helper columns")
        plain = unicodedata.normalize("NFKD", hint.removeprefix(PREFIX)).encode("ascii", "ignore")
        words = "_".join(re.findall("[a-z0-9]+", plain.decode().lower()))[:_LONGEST_HINT]
        name = claim_name(PREFIX + (words or "column"), self._taken)
        place = max([self._start, *(self._places[used] + 1 for used in _HELPER.findall(uses))])
        if place == len(self.steps):
            number = f"_{place - self._start + 1}" * (place > self._start)
            self.steps.append(Step(self._title + number))
        self.steps[place].columns[name], self._places[name] = lines, place
        return name

    def column(self, name: str) -> str:
        return self.piece(self._reference(name))

    def number(self, name: str) -> str:
        template = (self._may_be_flag(name) and self.dialect.flag) or self.dialect.number
        value = self.piece(template.format(self._reference(name)))
        for code in self._codes:
            value = f"NULLIF({value}, {figure(code)})"
        return value

    def days(self, name: str) -> str:
        return self.piece(self.dialect.days.format(self._reference(name)))

    def parsed(self, text: str) -> str:
        return self.piece(self.dialect.number.format(text))

    def quoted(self, *texts: str) -> str:
        return ", ".join(self.piece(self._literal(text)) for text in texts)

    def looked_up(self, number: str, values: Floats) -> str:
        """Finished SQL for that one of the `values` whose `number`, from 1, a helper has."""
        if self.dialect.has_lists:
            return f"{listed(values)}[{number}]"
        texts = ["NULL" if np.isnan(value) else figure(value) for value in values]
        ((usual, _),) = Counter(text for text in texts if text != "NULL").most_common(1)
        cases = (f"WHEN {at} THEN {text} " for at, text in enumerate(texts, 1) if text != usual)
        branches, (default,) = "".join(cases), self.lines(double(float(usual)))
        return f"CASE {number} {branches}ELSE {default} END" if branches else default

    def piece(self, finished: str) -> str:
        """A placeholder for SQL that is in the dialect already. It tells which helpers it uses."""
        placeholder = self._pieces.setdefault(finished, f":p{len(self._pieces)}")
        used = (name for name in _HELPER.findall(finished) if name in self._places)
        return placeholder + "".join(f" /* {name} */" for name in used)

    def lines(self, expression: str) -> list[str]:
        """An expression of PostgreSQL with placeholders, in the dialect."""
        tree = sqlglot.parse_one(expression, read="postgres")
        pieces = list(self._pieces)

        def finish(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Placeholder):
                return exp.Var(this=pieces[int(node.name[1:])])
            return node

        tree = tree.transform(finish)
        line = self._generated(tree)
        if len(line) <= _WIDTH or not isinstance(tree, exp.Case) or tree.this:
            return [line]
        branches = [
            f"  WHEN {self._generated(own.this)} THEN {self._generated(own.args['true'])}"
            for own in tree.args["ifs"]
        ]
        if default := tree.args.get("default"):
            branches.append(f"  ELSE {self._generated(default)}")
        return ["CASE", *branches, "END"]

    def identifier(self, name: str) -> str:
        """Quoted. A plain name in lower case means what it would without quotes."""
        if not name or not _is_text(name) or set(_CONTROL.findall(name)) - set("\t\r\n"):
            raise DataError(f"SQL cannot name {name!r}. Rename it.")
        identifier = exp.Identifier(this=name, quoted=not re.fullmatch("[a-z_][a-z0-9_]*", name))
        if not identifier.quoted:
            identifier = self._glot.normalize_identifier(identifier)
        return self._generated(exp.Identifier(this=identifier.name, quoted=True))

    def table(self, name: str) -> str:
        """Periods part a schema from its table, except within double quotes."""
        try:
            (parts,) = csv.reader([name], delimiter=".", strict=True)
            return ".".join(map(self.identifier, parts or [""]))
        except (csv.Error, DataError):
            raise UsageError(
                f"{option('table')} takes a name such as orders or shop.orders, not {name!r}."
            ) from None

    def _reference(self, name: str) -> str:
        name = self._headers.get(name, name)
        identifier = self.identifier(name)
        seen = name.encode()[: self.dialect.longest_name]
        other = self._columns.setdefault(seen.lower() if self.dialect.ignores_case else seen, name)
        if other != name:
            raise DataError(
                f"This database cannot tell the column {name!r} from {other!r}. Rename one of "
                "them, and fit again."
            )
        return f"{SOURCE}.{identifier}"

    def _literal(self, text: str) -> str:
        """Control characters go by their numbers, so that no terminal or editor acts on them."""
        if "\0" in text or not _is_text(text):
            raise DataError(f"SQL cannot hold the value {text!r}. Correct it, and fit again.")
        parts = [
            exp.Chr(expressions=[exp.Literal.number(ord(part))])
            if at % 2
            else exp.Literal.string(part)
            for at, part in enumerate(_CONTROL.split(text))
            if part or not text
        ]
        joined = " || ".join(map(self._generated, parts))
        return f"({joined})" if parts[1:] else joined

    def _generated(self, tree: exp.Expr) -> str:
        return self._glot.generate(tree, comments=False)


def chained(operands: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    """`join` of any number of operands, in groups that no database finds too deep or too long."""
    if len(operands) <= _MOST_OPERANDS:
        return join(operands)
    starts = range(0, len(operands), _MOST_OPERANDS)
    return chained([f"({join(operands[at : at + _MOST_OPERANDS])})" for at in starts], join)


def listed(values: Iterable[float]) -> str:
    """A list of DuckDB's, in which an exponent makes a literal a double."""
    texts = ("NULL" if np.isnan(value) else figure(value) for value in values)
    return f"[{', '.join(own if own == 'NULL' or 'e' in own else f'{own}e0' for own in texts)}]"


def too_large(what: str) -> DataError:
    return DataError(
        f"The query would have {what}, which is too large for a database. Fit with fewer columns "
        "or clusters, or label the rows with assign."
    )


def _is_text(text: str) -> bool:
    """Bytes that were not decoded are none."""
    return not any(unicodedata.category(sign) == "Cs" for sign in text)
