"""Lets another thread cut short a wait for workers."""

import socket
from contextlib import suppress


class Wakeup:
    def __init__(self) -> None:
        self.reader, self._writer = socket.socketpair()
        self.reader.setblocking(False)
        self._writer.setblocking(False)

    def set(self) -> None:
        with suppress(OSError):
            self._writer.send(b"!")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            self.reader.recv(1 << 16)

    def close(self) -> None:
        self.reader.close()
        self._writer.close()
