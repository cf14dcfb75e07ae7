"""Users' words, made safe to show in a terminal or a figure."""


def printable(text: str, most: int | None = None) -> str:
    """`text` with control codes spelled out, and its middle left out past `most` characters."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    if most is None or len(text) <= most:
        return text
    return f"{text[: most - most // 3 - 2]}..{text[-(most // 3) :]}"
