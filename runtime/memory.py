"""How much memory is free, on this machine and in this container."""

from .cgroups import container_room


def free_memory() -> int:
    """The bytes that this process can still take."""
    import psutil

    return int(min([psutil.virtual_memory().available, *container_room()]))
