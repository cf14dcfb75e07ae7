"""The largest input that is read. Each limit is far above what real tables need."""

LINE_BYTES = 32 << 20
TEXT_COLUMNS = 1_000_000
# A compressed file may grow to the larger of these. Tables shrink 3 to 30 times, bombs 1,000 times.
UNPACKED_BYTES = 1 << 30
UNPACKED_RATIO = 200
# A sparse matrix declares its shape, and each row and column costs memory even if it is empty.
SPARSE_COLUMNS = 1 << 25
SPARSE_EMPTY_ROWS = 10_000_000


def unpacked_limit(packed_bytes: int) -> int:
    return max(UNPACKED_BYTES, UNPACKED_RATIO * packed_bytes)
