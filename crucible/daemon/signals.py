"""Stopping at a clean point."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that Ctrl-C, SIGTERM and SIGHUP set, so that the work can stop at a clean point."""
    stop = threading.Event()
    # A signal that is ignored, as under nohup, stays ignored.
    stoppers = [n for n in (signal.SIGHUP,) if signal.getsignal(n) != signal.SIG_IGN] + [
        signal.SIGINT,
        signal.SIGTERM,
    ]
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in stoppers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
