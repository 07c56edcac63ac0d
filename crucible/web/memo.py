"""Answers that are slow to work out."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

_WORTH_WAITING_SECONDS = 0.05
# An answer is renewed in the background no more often than keeps that under a fifth of a percent of a core.
_REST_FACTOR = 500
_KEPT = 64


@dataclass
class _Entry(Generic[T]):
    value: T
    version: Hashable
    cost: float
    made_at: float


class Memo(Generic[T]):
    """A quick answer is always fresh. A slow one is served as it was while a new one is made."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry[T]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None or (entry.version != version and entry.cost < _WORTH_WAITING_SECONDS):
                return self._renew(key, version, make)
            if entry.version != version and time.monotonic() - entry.made_at > _REST_FACTOR * entry.cost:
                entry.made_at = time.monotonic()
                threading.Thread(target=self._renew, args=(key, version, make), daemon=True).start()
            return entry.value

    def _renew(self, key: Hashable, version: Hashable, make: Callable[[], T]) -> T:
        started = time.thread_time()
        value = make()
        kept = list(self._entries.items())[-_KEPT:]
        self._entries = {**dict(kept), key: _Entry(value, version, time.thread_time() - started, time.monotonic())}
        return value
