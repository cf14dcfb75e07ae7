"""Sentences for the user, whose options are spelled for the command or for Python when shown."""

import re
from dataclasses import dataclass

# Unicode reserves these noncharacters for use inside a program, and `repr` escapes a user's own.
_START, _MIDDLE, _END = "\ufdd0\ufdd1\ufdd2"
_OPTION = re.compile(f"{_START}(.*?){_MIDDLE}(.*?){_END}")


def option(name: str, value: object = None) -> str:
    """A mention of a keyword, for the text of a `Note` or an error. True sets a switch."""
    flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
    if value is None:
        return f"{_START}{flag}{_MIDDLE}`{name}`{_END}"
    word = f"{value.start}..{value.stop - 1}" if isinstance(value, range) else value
    typed = flag if value is True else f"{flag} {word}"
    literal = f'"{value}"' if isinstance(value, str) else value
    return f"{_START}{typed}{_MIDDLE}`{name}={literal}`{_END}"


@dataclass(frozen=True)
class Note:
    """`text` may hold mentions from `option`."""

    text: str

    def mentions(self, name: str) -> bool:
        return re.search(f"{_MIDDLE}`{name}[`=]", self.text) is not None

    def for_command(self) -> str:
        return _OPTION.sub(r"\1", self.text)

    def for_python(self) -> str:
        return _OPTION.sub(r"\2", self.text)
