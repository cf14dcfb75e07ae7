"""The largest input that is read. Each limit is far above what real tables need."""

LINE_BYTES = 32 << 20  # room for the most columns, at 32 bytes each
TEXT_COLUMNS = 1_000_000  # each costs a name and a look at its cells, even with no rows
# A compressed file may grow to the larger of these. Tables shrink 3 to 30 times, bombs 1,000 times.
UNPACKED_BYTES, UNPACKED_RATIO = 1 << 30, 200
# A sparse matrix declares its shape, and each row and column costs memory even if it is empty.
SPARSE_COLUMNS, SPARSE_EMPTY_ROWS = 1 << 25, 10_000_000


def unpacked_limit(packed_bytes: int) -> int:
    return max(UNPACKED_BYTES, UNPACKED_RATIO * packed_bytes)
