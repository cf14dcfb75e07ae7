"""The limits that a container sets through Linux's control groups, of version 1 or 2."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP, _ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_QUOTA = {1: ("cpu.cfs_quota_us", "cpu.cfs_period_us"), 2: ("cpu.max",)}


def container_room(membership: Path = _MEMBERSHIP, root: Path = _ROOT) -> Iterator[int]:
    """The bytes left under each limit. The page cache gives way, so it counts as free."""
    for version, folder in _groups("memory", membership, root):
        with suppress(OSError, ValueError):  # a level that is out of sight, or has no limit
            lines = (folder / "memory.stat").read_text().splitlines()
            stats = {name: int(value) for name, value in map(str.split, lines)}
            room = _room_v1(folder, stats) if version == 1 else _room_v2(folder, stats)
            yield max(0, room)


def _room_v1(folder: Path, stats: dict[str, int]) -> int:
    """The statistics tell an inherited limit, also where a container hides the group above."""
    limit = int((folder / "memory.limit_in_bytes").read_text())
    limit = min(limit, stats.get("hierarchical_memory_limit", limit))
    cache = stats.get("total_active_file", 0) + stats.get("total_inactive_file", 0)
    return limit - int((folder / "memory.usage_in_bytes").read_text()) + cache


def _room_v2(folder: Path, stats: dict[str, int]) -> int:
    """Linux kills a process above memory.max, and throttles it above memory.high."""
    files = folder / "memory.max", folder / "memory.high"
    written = [file.read_text().strip() for file in files if file.exists()]
    limit = min(int(text) for text in written if text != "max")
    cache = stats.get("active_file", 0) + stats.get("inactive_file", 0)
    return limit - int((folder / "memory.current").read_text()) + cache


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
