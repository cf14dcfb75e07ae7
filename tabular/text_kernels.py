"""Compiled parsing of delimited text. What is not a bare number is left to the Python rules.

Separators are found 64 bytes at a time and digits are read eight at a time, so the data must end
in a line break and `PADDING` bytes more.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy import uint64

from ..geometry.compiled import kernel, subroutine
from ..geometry.simd import lowest_bit
from ..geometry.simd_ir import operation, spread
from .cells import BLANK_MARKS

PADDING = 64
IRREGULAR = -1
_TAB, _FEED, _RETURN, _SPACE, _QUOTE, _HASH, _PLUS, _MINUS, _ZERO, _E = b'\t\n\r "#+-0e'
_BYTE, _WORD, _WIDE = ir.IntType(8), ir.IntType(64), ir.IntType(128)
_EACH_BYTE = 0x0101010101010101
_MOST_POWER = 280  # further out, a result may be subnormal or infinite


def _binary_power(power: int) -> tuple[int, int]:
    """The 64 leading bits of 10**power, rounded down, and the power of two that scales them."""
    scaled = (10 ** (power + _MOST_POWER) << 1024) // 10**_MOST_POWER
    spare = scaled.bit_length() - 64
    return scaled >> spare, spare - 1024


_POWERS = [_binary_power(power) for power in range(-_MOST_POWER, _MOST_POWER + 1)]
_LEADING_BITS = np.array([bits for bits, _ in _POWERS], uint64)
_SCALES = np.array([2.0 ** (twos + 64) for _, twos in _POWERS])
_TWOS = 2.0 ** np.arange(-64, 12)
_EXACT_TENS = np.array([float(10**power) for power in range(23)])
_TENS = np.array([10**count for count in range(9)], uint64)
_ROOM = np.array([10 ** (19 - count) for count in range(9)], uint64)
_BLANKS = np.array([mark.encode() for mark in (*BLANK_MARKS, "nan", "NULL")], "S8").view("<u8")
_SIGNS = np.array([1.0, -1.0])


class Syntax(NamedTuple):
    delimiter: int  # a space stands for any run of spaces and tabs
    decimal: int
    fewest_cells: int
    slots: Any  # for each column, its place in a row of the result; -1 to skip it
    label: int  # the column whose text is wanted, or -1


def _load(builder: Any, data: Any, at: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(builder.add(data, at), kind.as_pointer()), align=1)


@operation(types.uint64)
def _word(builder: Any, data: Any, at: Any) -> Any:
    return _load(builder, data, at, _WORD)


@operation(types.int64)
def _byte(builder: Any, data: Any, at: Any) -> Any:
    return builder.zext(_load(builder, data, at, _BYTE), _WORD)


@operation(types.int64)
def _matches(builder: Any, data: Any, at: Any, code: Any) -> Any:
    """A bit for each of the next 64 bytes that equals `code`."""
    window = _load(builder, data, at, ir.VectorType(_BYTE, 64))
    codes = spread(builder, builder.trunc(code, _BYTE), 64)
    return builder.bitcast(builder.icmp_unsigned("==", window, codes), _WORD)


@operation(types.uint64)
def _high_product(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.lshr(product, _WIDE(64)), _WORD)


@operation(types.uint64)
def _leading_zeros(builder: Any, bits: Any) -> Any:
    return builder.ctlz(bits, ir.IntType(1)(0))


@subroutine
def _not_digits(word: Any) -> Any:
    """The top bit of each byte above 9."""
    return ((word + uint64(0x76 * _EACH_BYTE)) | word) & uint64(0x80 * _EACH_BYTE)


@subroutine
def _eight_digits(word: Any) -> Any:
    """Neighbouring digits merge into twos, fours and eights."""
    word = (word * uint64(10 << 8 | 1) >> uint64(8)) & uint64(0x00FF00FF00FF00FF)
    word = (word * uint64(100 << 16 | 1) >> uint64(16)) & uint64(0x0000FFFF0000FFFF)
    return word * uint64(10_000 << 32 | 1) >> uint64(32)


@subroutine
def _digits(data: Any, at: int, number: Any) -> tuple[int, Any, bool]:
    """Append a run of digits to `number`. Returns the run's end, the number and whether it fits."""
    fits = True
    while True:
        word = _word(data, at) ^ uint64(_ZERO * _EACH_BYTE)
        count = lowest_bit(_not_digits(word)) >> 3
        half_gap = uint64(32 - 4 * count)  # one shift by 64 would be undefined
        fits &= number < _ROOM[uint64(count)]
        number = number * _TENS[uint64(count)] + _eight_digits(word << half_gap << half_gap)
        at += count
        if count < 8:
            return at, number, fits


@subroutine
def _scaled(number: Any, power: int) -> float:
    """The float nearest to number * 10**power, or NaN if 64 bits cannot tell (Eisel and Lemire)."""
    if (
        number < uint64(10**15) and -22 <= power <= 0
    ):  # both are exact, so one division rounds right
        return float(np.int64(number) / _EXACT_TENS[uint64(-power)])
    if not number or abs(power) > _MOST_POWER:
        return np.nan if number else 0.0
    place, zeros = uint64(power + _MOST_POWER), _leading_zeros(number)
    bits = _high_product(number << zeros, _LEADING_BITS[place])  # under 2 short of the true value
    spare = uint64(10) + (bits >> uint64(63))  # the bits beyond a float's 53
    half = uint64(1) << (spare - uint64(1))
    if half - (bits & (half + half - uint64(1))) <= uint64(1):  # at a tie, or just below one
        return np.nan
    rounded = np.int64((bits >> spare) + ((bits & half) >> (spare - uint64(1))))
    return float(rounded * _TWOS[uint64(64) + spare - zeros] * _SCALES[place])


@subroutine
def _number(data: Any, start: int, end: int, decimal: int) -> float:
    """The value of a bare number, or NaN."""
    negative = _byte(data, start) == _MINUS
    first, sign = start + negative, _SIGNS[uint64(negative)]
    if 0 < end - first <= 8:  # most numbers fit one word
        word = (_word(data, first) ^ uint64(_ZERO * _EACH_BYTE)) << uint64(64 - 8 * (end - first))
        mark = _not_digits(word) >> uint64(7)
        if not mark:
            return float(np.int64(_eight_digits(word)) * sign)
        if word & mark * uint64(255) == mark * uint64(decimal ^ _ZERO) and end - first > 1:
            before = mark - uint64(1)
            if not mark & before:
                word = (word & before) << uint64(8) | word & ~(before << uint64(8) | uint64(255))
                tens = _EXACT_TENS[_leading_zeros(mark) >> uint64(3)]
                return float(np.int64(_eight_digits(word)) / tens * sign)
    return float(_long_number(data, first, end, decimal) * sign)


@subroutine
def _long_number(data: Any, first: int, end: int, decimal: int) -> float:
    at, number, fits = _digits(data, first, uint64(0))
    power, has_digits = 0, at > first
    if _byte(data, at) == decimal and at < end:
        point = at + 1
        at, number, fraction_fits = _digits(data, point, number)
        power, has_digits, fits = point - at, has_digits | (at > point), fits & fraction_fits
    if at < end and _byte(data, at) | 32 == _E:
        sign = _byte(data, at + 1)
        first = at + 1 + ((sign == _MINUS) | (sign == _PLUS))
        at, exponent, _ = _digits(data, first, uint64(0))
        fits &= first < at < first + 5
        power += int(np.int64(exponent)) * (-1 if sign == _MINUS else 1)
    if at != end or not (has_digits & fits):
        return np.nan
    return _scaled(number, power)


@subroutine
def _is_blank(data: Any, start: int, end: int) -> bool:
    if end - start < 8:
        word = _word(data, start) & ((uint64(1) << uint64(8 * (end - start))) - uint64(1))
        for blank in _BLANKS:
            if word == blank and (word or start == end):
                return True
    return False


@subroutine
def _separators(data: Any, at: int, delimiter: int) -> Any:
    found = _matches(data, at, delimiter) | _matches(data, at, _FEED) | _matches(data, at, _RETURN)
    return found | _matches(data, at, _TAB if delimiter == _SPACE else delimiter)


@subroutine
def _closing_quote(data: Any, at: int, size: int) -> Any:
    while at < size:
        quotes = _matches(data, at, _QUOTE)
        at += lowest_bit(quotes)
        if quotes:
            if _byte(data, at + 1) != _QUOTE:
                return at
            at += 2
    return size


@kernel
def parse_rows(text: Any, syntax: Syntax, values: Any, others: Any) -> tuple[int, int]:  # noqa: C901
    """Fill `values`, flat and row by row. Returns the numbers of rows and of `others`.

    `others` gets (place in values, start, end) of each cell left to the caller; a label's place
    is -1. The number of rows is IRREGULAR if any line needs the full rules.
    """
    delimiter, decimal, fewest_cells, slots, label = syntax
    data = text.ctypes.data  # an array would be reference-counted at every call
    size, width, stride = len(text) - PADDING, len(slots), slots.max() + 1
    rows = left = column = at = window = 0
    found = _separators(data, window, delimiter)
    while at < size:
        while not found:
            window += 64
            found = _separators(data, window, delimiter)
        start = at
        end = stop = window + lowest_bit(found)
        found &= found - 1
        if _byte(data, start) <= _HASH:  # padding, a quote, a comment or an empty line
            if column == 0 and _byte(data, start) == _HASH:
                return IRREGULAR, 0
            while start < end and _byte(data, start) == _SPACE:
                start += 1
            if _byte(data, start) == _QUOTE:
                start += 1
                end = _closing_quote(data, start, size)
                window = stop = end + 1
                if delimiter == _SPACE or stop >= size:
                    return IRREGULAR, 0
                found = _separators(data, window, delimiter)
                if not found & 1:
                    return IRREGULAR, 0
                found &= found - 1
        at = stop + 1
        ends_line = (_byte(data, stop) == _FEED) | (_byte(data, stop) == _RETURN)
        if start == stop and (delimiter == _SPACE or (ends_line and column == 0)):
            if not (ends_line and column):
                continue
        elif column >= width:
            if start < end:
                return IRREGULAR, 0
        else:
            slot = slots[uint64(column)]
            if slot >= 0:
                place = rows * stride + slot
                value = _number(data, start, end, decimal)
                values[uint64(place)] = value
                if value != value and not _is_blank(data, start, end):
                    others[left, 0], others[left, 1], others[left, 2] = place, start, end
                    left += 1
            if column == label:
                others[left, 0], others[left, 1], others[left, 2] = -1, start, end
                left += 1
            column += 1
        if ends_line:
            if column < fewest_cells:
                return IRREGULAR, 0
            rows, column = rows + 1, 0
    return rows, left
