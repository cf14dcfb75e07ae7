"""A container's limits, from files as Linux writes them."""

import pytest

from kseed.runtime.cgroups import container_room, processor_quotas

VERSIONS = {
    1: {
        "membership": "5:memory:/job\n3:cpu,cpuacct:/job\n2:cpuset:/\n",
        "memory/job/memory.limit_in_bytes": "1000\n",
        "memory/job/memory.usage_in_bytes": "900\n",
        "memory/job/memory.stat": "active_file 1\ntotal_active_file 300\ntotal_inactive_file 200\n",
        "cpu/job/cpu.cfs_quota_us": "-1\n",
        "cpu/job/cpu.cfs_period_us": "100000\n",
        "cpu/cpu.cfs_quota_us": "150000\n",
        "cpu/cpu.cfs_period_us": "100000\n",
    },
    2: {
        "membership": "0::/job\n",
        "job/memory.max": "1000\n",
        "job/memory.current": "900\n",
        "job/memory.stat": "shmem 50\nactive_file 300\ninactive_file 200\n",
        "job/cpu.max": "max 100000\n",
        "cpu.max": "150000 100000\n",
    },
}


def write(files, root):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_page_cache_is_free_and_a_quota_above_counts(version, tmp_path):
    write(VERSIONS[version], tmp_path)
    assert list(container_room(tmp_path / "membership", tmp_path)) == [600]
    assert list(processor_quotas(tmp_path / "membership", tmp_path)) == [1.5]


def test_no_container_sets_no_limit(tmp_path):
    assert not [*container_room(tmp_path / "no", tmp_path), *processor_quotas(tmp_path / "no")]


LOWER_LIMITS = {
    "memory.high below memory.max": VERSIONS[2] | {"job/memory.high": "950\n"},
    "memory.high alone": VERSIONS[2] | {"job/memory.high": "950\n", "job/memory.max": "max\n"},
    "memory.high of the group above": VERSIONS[2]
    | {"membership": "0::/job/step\n", "job/memory.high": "950\n"},
    "a group above that is out of sight": VERSIONS[1]
    | {"memory/job/memory.stat": "hierarchical_memory_limit 950\ntotal_active_file 500\n"},
}


@pytest.mark.parametrize("case", LOWER_LIMITS)
def test_the_lowest_limit_counts(case, tmp_path):
    write(LOWER_LIMITS[case], tmp_path)
    assert min(container_room(tmp_path / "membership", tmp_path)) == 550
