"""What was taken off the texts, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..runtime.notes import Note, option
from .text import printable
from .wording import count, listing, percent

if TYPE_CHECKING:
    from ..features.text.cleaning import Cleaning, TakenOff

_MOST_QUOTED, _QUOTED_LENGTH = 3, 50  # passages and characters, which fill about two lines


def taken_off_notes(taken_off: "TakenOff", texts: int) -> Iterator[Note]:
    parts = [
        f"{what} ({percent(found / texts)})"
        for what, found in (("markup", taken_off.markup), ("links or addresses", taken_off.links))
        if found
    ]
    if passages := taken_off.passages:
        quoted = [f'"{printable(p.text, _QUOTED_LENGTH)}" ({percent(p.share)})' for p in passages]
        parts.append(f"{count(len(quoted), 'recurring passage')}: {listing(quoted, _MOST_QUOTED)}")
    if parts:
        yield Note(
            f"Removed from the texts: {'; '.join(parts)}. {option('raw', True)} keeps them whole."
        )


def cleaning_line(cleaning: "Cleaning") -> str:
    """For `assign`."""
    passages = len(cleaning.passages) + len(cleaning.lines)
    more = f", and the fit's {count(passages, 'recurring passage')}" if passages else ""
    return f"Took any markup, links and addresses off the texts{more}."
