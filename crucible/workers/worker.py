"""The life of one worker process."""

import errno
import multiprocessing
import os
import signal
import threading
import traceback
from multiprocessing.connection import Connection

from crucible.errors import CrucibleError, DiskFull, MachineError
from crucible.play.table import Table
from crucible.workers.cores import CAN_PIN
from crucible.workers.interface import Task


def serve(connection: Connection) -> None:
    """Run each task that arrives, and send back its value and error."""
    # Ctrl-C is for the parent alone: an engine that it reached would look as if it had crashed.
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    table = Table()
    pinned_to = None
    while True:
        try:
            task, cpus = connection.recv()
            if CAN_PIN and cpus != pinned_to:
                table.clear()
                os.sched_setaffinity(0, cpus)
                # An engine's every line would otherwise wake us and take the core from it.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                pinned_to = cpus
            connection.send(attempt(task, table))
        except (EOFError, ConnectionError):
            os._exit(0)


def attempt(task: Task[object], table: Table) -> tuple[object, CrucibleError | None]:
    try:
        return task.run(table), None
    except CrucibleError as error:
        return None, error
    except OSError as error:
        return None, (DiskFull if error.errno in (errno.ENOSPC, errno.EDQUOT) else MachineError)(str(error))
    except Exception:
        table.clear()
        return None, MachineError(f"A fault in Crucible itself:\n{traceback.format_exc()}")


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    # The guards of our process groups see this exit, and kill the engines and builds.
    os._exit(0)
