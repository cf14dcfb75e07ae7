"""The words in a column's name."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|#")


def words_of(name: str) -> list[str]:
    """In lower case. Signs, digits and a change of case part them, as in `OrderID_2`."""
    return [word.lower() for word in _WORD.findall(name)]
