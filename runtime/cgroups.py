"""The limits that a container sets through Linux's control groups, of version 1 or 2."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP, _ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By version: the files with the limit and the usage, and how the statistics' names start.
_MEMORY = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    2: ("memory.max", "memory.current", ""),
}
_QUOTA = {1: ("cpu.cfs_quota_us", "cpu.cfs_period_us"), 2: ("cpu.max",)}


def container_room(membership: Path = _MEMBERSHIP, root: Path = _ROOT) -> Iterator[int]:
    """The bytes left under each limit. The page cache gives way, so it counts as free."""
    for version, folder in _groups("memory", membership, root):
        limit, usage, prefix = _MEMORY[version]
        with suppress(OSError, ValueError):  # no such level in here, or its limit is "max"
            stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            most, used = (int((folder / name).read_text()) for name in (limit, usage))
            cache = (stats.get(prefix + name, 0) for name in ("active_file", "inactive_file"))
            yield max(0, most - used + sum(map(int, cache)))


def processor_quotas(membership: Path = _MEMBERSHIP, root: Path = _ROOT) -> Iterator[float]:
    """How many cores' worth of time each limit allows."""
    for version, folder in _groups("cpu", membership, root):
        with suppress(OSError, ValueError):
            words = " ".join((folder / name).read_text() for name in _QUOTA[version]).split()
            quota, period = map(int, words)
            if quota > 0:
                yield quota / period


def _groups(controller: str, membership: Path, root: Path) -> Iterator[tuple[int, Path]]:
    """The version and the folder of this process's group, and of those above it."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        version, mount = (1, root / controller) if controllers else (2, root)
        own = Path(group.lstrip("/"))
        yield from ((version, mount / level) for level in (own, *own.parents))
