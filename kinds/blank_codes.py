"""Numbers that people type for a blank, such as -999, or 99 beside answers from 1 to 5."""

import re
from collections.abc import Collection

import numpy as np

from ..runtime.arrays import Floats
from .bulk import inliers_of

_CODE = re.compile(r"-(9+(\.9+)?|9+[6-8]|77+|88+|[1-9]00+|1)")  # that people type for a blank
_MOST_CODES = 4  # surveys have that many: not asked, refused, does not know, no answer
_HIGH_CODES = {
    *(66, 77, 88, 666, 777, 888, 7777, 8888),
    *(10**digits - below for digits in (2, 3, 4) for below in range(1, _MOST_CODES + 1)),
}
_LONGEST_SCALE = 12  # from 0 to 10, with room for an answer or two more


def blank_code(values: Floats) -> float:
    """Of ascending values, those from this one on, away from 0, are blanks. 0 is for none."""
    return _low_code(values) or high_code(values, _HIGH_CODES, _LONGEST_SCALE)


@np.errstate(over="ignore", invalid="ignore")
def _low_code(values: Floats) -> float:
    """The highest of a few negative codes far below the other values, such as -999, or else 0."""
    lowest = float(values[0])
    if lowest >= 0 or len(values) < 4 or values[1] != lowest:
        return 0.0
    if not _CODE.fullmatch(spelled := f"{lowest:.7g}"):
        return 0.0
    codes = np.unique(values[: np.searchsorted(values, 0)])[: _MOST_CODES + 1]
    for count in range(min(len(codes), _MOST_CODES), 0, -1):
        own = codes[:count]
        if all(c == round(c) or c == lowest for c in own) and values[-1] > own[-1]:
            is_related = [c < lowest + 10 or _CODE.fullmatch(f"{c:.7g}") for c in own]
            if all(is_related) and _lies_apart(own[-1], values, spelled.startswith("-9")):
                return float(own[-1])
    return 0.0


def high_code(values: Floats, codes: Collection[int], top: int) -> float:
    """The lowest of the `codes` above whole answers up to `top`, or else 0. `values` ascend."""
    if not 0 <= values[0] <= top or np.fmax(values[-1], values[0]) > max(codes):
        return 0.0
    values = values[: np.count_nonzero(~np.isnan(values))]
    answers, beyond = np.split(values, [values.searchsorted(top, "right")])
    if not len(beyond) or len(beyond) > len(answers) or beyond[-1] not in codes:
        return 0.0
    steps = np.unique(answers)
    is_scale = len(steps) > 1 and not (steps % 1).any() and len(steps) >= steps[-1] - steps[0]
    is_scale &= len(beyond) > 1 or steps[0] == 1  # one high value among counts may be real
    if not (is_scale and set(np.unique(beyond).tolist()) <= set(codes)):
        return 0.0
    # Later rows may have the 98 beside this 99.
    return float(min(code for code in codes if code > beyond[0] - _MOST_CODES))


def _lies_apart(code: float, values: Floats, is_nines: bool) -> bool:
    others = inliers_of(values[values > code])
    gap, kinds = others[0] - code, 1 + np.count_nonzero(np.diff(others))
    if kinds <= (1 if is_nines else 4):
        return False
    # A floor such as -100 dBm is a measurement, but a small refund says nothing of -999.
    if others[0] < 0 and not (is_nines and code <= min(-99, 10 * others[0])):
        return bool(gap > (2 if is_nines else 5) * (others[-1] - others[0]))
    return bool((is_nines and code < -2) or gap > max(2, others.std() / 2))
