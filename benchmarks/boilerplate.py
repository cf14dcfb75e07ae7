"""Texts as mail boxes and forms hold them. The names and companies are made up."""

from collections.abc import Callable, Sequence

import numpy as np

_NAMES = [
    f"{first} {last}"
    for first in ("Ana", "Ben", "Chloe", "Dev", "Emil", "Farah")
    for last in ("Novak", "Reyes", "Sato", "Torres", "Weber")
]
_DISCLAIMER = (
    "This message is meant only for its addressee and may hold privileged information.\n"
    "If it has reached you by mistake, please tell the sender and destroy every copy."
)
_FOOTERS = ("Sent from my iPhone", "Sent from my Android phone", "Get Outlook for iOS")
_REPLY = "Thank you for writing to us. One of our agents will answer within two working days."


def _markup(text: str, rng: np.random.Generator) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;")
    style = f"font-family:{rng.choice(['Arial', 'Calibri'])};font-size:{rng.integers(9, 14)}pt"
    return f'<div dir="ltr"><p style="{style}">{text}&nbsp;</p><br></div>'


def _signature(text: str, rng: np.random.Generator) -> str:
    name, phone = rng.choice(_NAMES), rng.integers(1000, 9999)
    mail = name.lower().replace(" ", ".") + "@example.com"
    company = f"Example Trading Ltd | 555-{phone} | {mail}"
    return f"{text}\n\nKind regards,\n{name}\n{company}\n\n{_DISCLAIMER}"


def _footer(text: str, rng: np.random.Generator) -> str:
    """With no break before it."""
    return f"{text} {rng.choice(_FOOTERS)}"


def _link(text: str, rng: np.random.Generator) -> str:
    page = rng.choice(["help/article", "shop/orders", "news/today"])
    return f"{text} https://www.example.com/{page}?id={rng.integers(10**6)}&utm_source=newsletter"


def _reply(text: str, rng: np.random.Generator) -> str:
    day = (
        f"{rng.choice(['Mon', 'Tue', 'Fri'])}, {rng.integers(1, 29)} {rng.choice(['May', 'June'])}"
    )
    return f"{text}\n\nOn {day} 2024, Customer Care <care@example.com> wrote:\n> {_REPLY}"


def _any(text: str, rng: np.random.Generator) -> str:
    for dress in (_link, rng.choice([_signature, _footer, _reply]), _markup):
        text = dress(text, rng) if rng.random() < 0.7 else text
    return text


DRESSES: dict[str, Callable[[str, np.random.Generator], str]] = {
    "markup": _markup,
    "signature": _signature,
    "footer": _footer,
    "link": _link,
    "quoted reply": _reply,
    "mixed": _any,
}


def dressed(texts: Sequence[str], dress: str, share: float = 0.75) -> list[str]:
    rng = np.random.default_rng(0)
    return [DRESSES[dress](text, rng) if rng.random() < share else text for text in texts]
