"""How large a search is, from its sizes alone."""


def is_wide(width: int, k: int) -> bool:
    """Whether a row's distances cost so much that bounds and rounding for each center pay."""
    return (width - 40) * k >= 10_000 and width < 1 << 17  # more bytes overflow a 32-bit sum


def search_work(rows: int, width: int, k: int) -> float:
    """A measure of the time that one full search takes."""
    return float(rows) * (k + 8) * (width + 16)
