"""Tell the user of an outcome, in the background: a notifier that fails or hangs holds up nothing."""

import json
import logging
import tempfile
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec

from crucible import process
from crucible.config.services import Notify
from crucible.errors import CrucibleError, InputError
from crucible.report.result import Json

log = logging.getLogger(__name__)

COMMAND_SECONDS = 60
_SECONDS_AT_EXIT = 10


def check_notify(notify: Notify) -> None:
    """Raises InputError if a URL could never work. URLs hold secrets, so they are named by number."""
    if not notify.urls:
        return
    if find_spec("apprise") is None:
        raise InputError("notify.urls needs Apprise. Install Crucible with its extra: pip install '.[notify]'")
    import apprise

    logging.getLogger("apprise").disabled = True
    for number, url in enumerate(notify.urls, 1):
        if not apprise.Apprise().add(url):
            raise InputError(f"notify.urls[{number}] is not a URL that Apprise knows.")


class Notifier:
    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []

    def send(self, notify: Notify, title: str, text: str, outcome: Json) -> None:
        if notify.command:
            self._start(lambda: _run_command(notify, outcome))
        if notify.urls:
            self._start(lambda: _send_to_urls(notify, title, text))

    def finish(self) -> None:
        """Give what is still being sent a few seconds, before the process exits."""
        deadline = time.monotonic() + _SECONDS_AT_EXIT
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        if any(thread.is_alive() for thread in self._threads):
            log.warning("A notifier was stopped: it was still running %d s after the work ended.", _SECONDS_AT_EXIT)

    def _start(self, send: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                send()
            except (CrucibleError, OSError) as error:
                log.warning("A notifier failed: %s", error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]


def _run_command(notify: Notify, outcome: Json) -> None:
    with tempfile.TemporaryFile() as stdin:
        stdin.write(f"{json.dumps(outcome)}\n".encode())
        stdin.seek(0)
        done = process.run(
            ["/bin/sh", "-c", notify.command or ""],
            seconds=COMMAND_SECONDS,
            cwd=notify.working_dir,
            stdin=stdin,
        )
    if done.status != 0:
        how = f"ran past {COMMAND_SECONDS} s" if done.status is None else f"exited with status {done.status}"
        raise CrucibleError(f"notify.command {how}. {done.tail(3)}")


def _send_to_urls(notify: Notify, title: str, text: str) -> None:
    check_notify(notify)
    import apprise

    for number, url in enumerate(notify.urls, 1):
        # Marked as text, so that services which take HTML or Markdown get it escaped.
        if not apprise.Apprise(url).notify(title=title, body=text, body_format=apprise.NotifyFormat.TEXT):
            log.warning("A notifier failed: notify.urls[%d] did not take the message.", number)
