"""How much memory is free, on this machine and in this container."""

from .cgroups import container_room
from .errors import DataError

_SURELY_FREE = 1e8  # bytes; asking the system would take longer than a job this small


def free_memory() -> int:
    """The bytes that this process can still take."""
    import psutil

    return int(min([psutil.virtual_memory().available, *container_room()]))


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more bytes than are free, before it takes any."""
    if needed >= _SURELY_FREE and needed > (free := free_memory()):
        raise DataError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            f"{remedy}"
        )
