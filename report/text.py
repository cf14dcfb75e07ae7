"""Users' words, made safe to show in a terminal or a figure."""

import re
from collections.abc import Sequence


def printable(text: str, most: int | None = None) -> str:
    """`text` with control codes spelled out, and its middle left out past `most` characters."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    if most is None or len(text) <= most:
        return text
    return f"{text[: most - most // 3 - 2]}..{text[-(most // 3) :]}"


def column_label(name: str, columns: Sequence[str], most: int) -> str:
    """A survey's "Long question? - Answer" goes by its answer, unless another column ends so."""
    answer = re.split(" - |: ", name)[-1] if len(name) > most else name
    is_own = answer != name and sum(column.endswith(answer) for column in columns) == 1
    return printable(answer if is_own else name, most)
