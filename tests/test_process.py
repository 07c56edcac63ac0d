import subprocess
import sys

from crucible import process
from tests.support.world import eventually, processes_naming

SLEEPER = f"{sys.executable} -c 'import time; time.sleep(600)'"


def test_a_command_that_leaves_a_daemon_ends_and_takes_it_along(tmp_path):
    done = process.run(["sh", "-c", f"setsid {SLEEPER} {tmp_path} & sleep 0.2; echo built"], seconds=60)
    assert (done.status, done.output) == (0, "built\n")
    assert eventually(lambda: not processes_naming(tmp_path))


def test_a_deadline_and_no_stdin():
    assert process.run(["sleep", "600"], seconds=0.2).status is None
    assert process.run(["cat"], seconds=60).status == 0


def test_only_the_end_of_a_flood_is_kept():
    done = process.run(["sh", "-c", "head -c 30000000 /dev/zero | tr '\\0' x; echo; echo end"], seconds=60)
    assert len(done.output) == process.OUTPUT_KEPT_BYTES
    assert done.tail(1) == "end"


def test_output_cannot_steer_a_terminal():
    assert process.printable(b"\x1b[31mred\x1b]0;title\x07\xff\r\n") == "red]0;title\ufffd\n"


def test_children_die_with_a_parent_that_is_killed(tmp_path):
    script = "import os; from crucible.process import run; run(['sh', '-c', os.environ['CHILD']], seconds=600)"
    with subprocess.Popen([sys.executable, "-c", script], env={"CHILD": f"{SLEEPER} {tmp_path}"}) as parent:
        eventually(lambda: processes_naming(tmp_path))
        parent.kill()
    assert eventually(lambda: not processes_naming(tmp_path))
