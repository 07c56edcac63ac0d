"""How many cores we may use, and which. Where Linux's calls are missing, nothing is pinned."""

import logging
import math
import os
import random
import socket
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

CAN_PIN = hasattr(os, "sched_setaffinity")


def allowed_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if CAN_PIN else list(range(os.cpu_count() or 1))


def physical_cores(cpus: list[int], root: Path = Path("/")) -> list[int]:
    """One of the given CPUs from each physical core."""
    first_by_core: dict[str, int] = {}
    for cpu in cpus:
        siblings = _read(root / f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first_by_core.setdefault(siblings or str(cpu), cpu)
    return list(first_by_core.values())


def cgroup_quota(root: Path = Path("/")) -> float:
    """The tightest CPU quota on this process, in cores. Infinite if there is none."""
    quotas = [math.inf]
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        for level in (Path(group), *Path(group).parents):
            folder = root / "sys/fs/cgroup" / controllers / level.relative_to("/")
            version_1 = f"{_read(folder / 'cpu.cfs_quota_us')} {_read(folder / 'cpu.cfs_period_us')}"
            quota, _, period = (_read(folder / "cpu.max") or version_1).partition(" ")
            if quota.isdecimal() and period.isdecimal():
                quotas.append(int(quota) / int(period))
    return min(quotas)


def usable_cores() -> int:
    return max(1, int(min(len(physical_cores(allowed_cpus())), cgroup_quota())))


def slot_count(concurrency: int | None, threads: int) -> int:
    """Slots for that many games at once, or by default for as many as the usable cores can hold."""
    return concurrency * threads if concurrency is not None else usable_cores()


def warn_if_crowded(slots: int, is_timed: bool) -> None:
    if is_timed and slots > len(allowed_cpus()):
        log.warning("%d engine threads share %d CPUs, which makes timed games noisy.", slots, len(allowed_cpus()))


class CoreClaims:
    """Cores that no other Crucible on this machine will pin to while we hold them.

    A claim is a name in Linux's abstract socket namespace, which the kernel frees however we exit.
    Nothing listens on it.
    """

    def __init__(self, slots: int) -> None:
        self._allowed = allowed_cpus()
        physical = physical_cores(self._allowed)
        if cgroup_quota() < len(physical):
            # Containers cannot see each other's claims, and would all start from core 0.
            random.shuffle(physical)
        siblings = [cpu for cpu in self._allowed if cpu not in physical]
        self._preferred = physical + siblings if CAN_PIN and slots <= len(self._allowed) else []
        self._held: dict[int, tuple[int, socket.socket] | None] = {}

    def cpus(self, slots: list[int]) -> frozenset[int]:
        """The slots' own CPUs, or every allowed one if there are not enough to go round."""
        for slot in slots:
            if slot not in self._held:
                self._held[slot] = self._claim()
        own = [claim[0] for slot in slots if (claim := self._held[slot])]
        return frozenset(own if len(own) == len(slots) else self._allowed)

    def release(self) -> None:
        for claim in filter(None, self._held.values()):
            claim[1].close()
        self._held.clear()

    def _claim(self) -> tuple[int, socket.socket] | None:
        for cpu in self._preferred:
            claim = socket.socket(socket.AF_UNIX)
            with suppress(OSError):
                claim.bind(f"\0crucible-core-{cpu}")
                return cpu, claim
            claim.close()
        return None


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
