import math

import pytest

from crucible.workers import cores


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_hyperthreads_count_once(tmp_path):
    siblings = {0: "0,2", 1: "1,3", 2: "0,2", 3: "1,3"}
    put(tmp_path, {f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": s for n, s in siblings.items()})
    assert cores.physical_cores([0, 1, 2, 3], tmp_path) == [0, 1]
    assert cores.physical_cores([0, 2, 3], tmp_path) == [0, 3]


@pytest.mark.parametrize(
    ("group", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        ("3:cpu,cpuacct:/x", {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_cgroup_quotas(tmp_path, group, files, quota):
    put(tmp_path, {"proc/self/cgroup": group} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()})
    assert cores.cgroup_quota(tmp_path) == quota


@pytest.mark.skipif(not cores.CAN_PIN, reason="pinning needs Linux")
def test_two_crucibles_never_pin_to_one_core(monkeypatch):
    monkeypatch.setattr(cores, "allowed_cpus", lambda: [9001, 9002, 9003])
    first, second = cores.CoreClaims(2), cores.CoreClaims(2)
    assert first.cpus([0, 1]) | second.cpus([0]) == {9001, 9002, 9003}
    assert len(second.cpus([0])) == 1
    assert second.cpus([1]) == {9001, 9002, 9003}
    first.release()
    second.release()
