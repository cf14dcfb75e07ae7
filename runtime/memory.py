"""How much memory is free, on this machine and in this container."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# The mount, the files with the limit and the usage, and the statistic of reclaimable page cache.
_CGROUPS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory() -> int:
    """The bytes that this process can still take."""
    import psutil

    return int(min([psutil.virtual_memory().available, *container_room()]))


def container_room(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[int]:
    """The bytes left under each memory limit of this process's control group and those above it."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUPS:
            continue
        mount, limit, usage, cache = _CGROUPS[controller]
        own = Path(group.lstrip("/"))
        for folder in (root / mount / level for level in (own, *own.parents)):
            with suppress(OSError, ValueError):  # no such level in here, or its limit is "max"
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                most, used = (int((folder / name).read_text()) for name in (limit, usage))
                yield most - used + int(stats.get(cache, 0))
