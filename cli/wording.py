"""Numbers, counts and lists as people read them."""

from collections.abc import Sequence


def number(value: float | None) -> str:
    """About four significant digits, with no exponent at everyday sizes."""
    if value is None or value != value:
        return "-"
    if 1000 <= abs(value) < 1e12:
        return f"{value:,.{int(abs(value) < 1e4)}f}".removesuffix(".0")
    return f"{value + 0.0:.4g}"  # the sum turns -0.0 into 0.0


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Sequence[str], most: int | None) -> str:
    """The first `most` items, and how many more there are."""
    shown = items[:most]
    rest = f" and {len(items) - len(shown):,} more" if len(shown) < len(items) else ""
    return ", ".join(shown) + rest
