import base64
import functools
import http.server
import threading

import pytest

from crucible.config import load_config
from crucible.errors import InputError, MachineError
from crucible.layout import DataDir
from crucible.source import merges
from crucible.source.history import line_of_commits
from crucible.source.messages import bench_nodes, claimed_bench, profile_trailer
from crucible.source.mirror import Mirror


def mirror_of(world):
    config = load_config(world.folder / "crucible.toml")
    return Mirror(DataDir(config.data_dir), config.engines[0])


def test_what_is_checked_out_in_a_working_copy_is_not_taken_for_main(world):
    world.repo.git("checkout", "-b", "scratch")
    assert mirror_of(world).fetch().main == "main"


def test_nor_does_main_follow_what_is_checked_out_later(world):
    world.repo.git("branch", "-m", "develop")
    assert mirror_of(world).fetch().main == "develop"
    world.repo.git("checkout", "-b", "scratch")
    assert mirror_of(world).fetch().main == "develop"


def test_a_bare_remote_names_its_default_branch(world):
    world.repo.git("branch", "develop")
    world.repo.git("clone", "--bare", "--branch", "develop", ".", "../bare.git")
    world.configure(repo="bare.git")
    assert mirror_of(world).fetch().main == "develop"


def test_replaced_branches_moved_tags_and_stale_locks(world):
    world.repo.git("branch", "exp/a")
    world.repo.git("tag", "v1")
    mirror = mirror_of(world)
    mirror.fetch()
    world.repo.git("branch", "-D", "exp/a")
    head = world.repo.commit(on="exp/a/b")
    world.repo.git("tag", "-f", "v1", head)
    (mirror.path / "refs/tags/v1.lock").touch()
    assert set(mirror.fetch().commits) == {"main", "exp/a/b"}
    assert mirror.resolve("v1") == mirror.resolve("origin/exp/a/b") == mirror.resolve(head[:7]) == head
    with pytest.raises(InputError, match='Did you mean "exp/a/b"'):
        mirror.resolve("exp/ab")


def test_an_ssh_remote_uses_the_users_own_ssh_command(world, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "sh -c 'eval \"$2\"' ssh")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    world.configure(repo=f"localhost:{world.repo.path}")
    assert mirror_of(world).fetch().main_commit == world.repo.head()


class PrivateFiles(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2@").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        return self.end_headers()


def test_credentials_in_the_url_work_and_are_kept_nowhere(world):
    world.repo.git("update-server-info")
    handler = functools.partial(PrivateFiles, directory=world.repo.path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:hunter2%40@127.0.0.1:{server.server_port}/.git"
        world.configure(repo=url, build_cmd="env; git remote -v; sh build.sh")
        assert "hunter2" not in world.cli("doctor").stdout
        world.configure(repo=url.replace("%40", "wrong"))
        with pytest.raises(MachineError, match="Authentication failed") as error:
            mirror_of(world).fetch()
        server.shutdown()
    assert "hunter2" not in str(error.value)
    assert not [path for path in world.data_dir.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("how", ["merge", "squash", "rebase", "squash, then edit", "conflict", "half"])
def test_whether_main_has_a_change(world, how):
    repo = world.repo
    first, head = repo.commit(files={"a": "1\n"}, on="exp/a"), repo.commit(files={"b": "1\n"}, on="exp/a")
    repo.commit(files={"c": "1\n"})
    if how == "merge":
        repo.git("merge", "--no-edit", head)
    elif how.startswith("squash"):
        repo.git("merge", "--squash", head)
        repo.commit()
    elif how != "conflict":
        repo.git("cherry-pick", first, *[head] * (how == "rebase"))
    if how.endswith(("edit", "conflict")):
        repo.commit(files={"a": "2\n"})
    mirror = mirror_of(world)
    standing = merges.standing(mirror, head, mirror.fetch().main_commit)
    assert (standing.in_main, bool(standing.on_main)) == (how not in ("conflict", "half"), how == "half")


@pytest.mark.parametrize(
    ("message", "bench"),
    [
        ("Idea\n\nBench: 26093460", 26093460),
        ("Idea\n\nBENCH : 3,624,741\n", 3624741),
        ("bench 12\nBench: 34 (was 12)", 34),
        ("Make the bench 20 times faster", None),
        ("Bench: 1.5M", None),
        ("Bench: 100\n\nBench 13 now runs faster", 100),
        ("Idea\n\nbench 4321\n", 4321),
    ],
)
def test_bench_lines(message, bench):
    assert claimed_bench(message) == bench


@pytest.mark.parametrize(
    "output",
    [
        "[# 1] 5 nodes 7 nps\nOVERALL:  900 ms  4321 nodes  99 nps",
        "Total time (ms) : 9\nNodes searched  : 4321\nNodes/second    : 99",
        "TIME: 9 milliseconds\nNODES: 4,321\nNPS: 99",
        "info depth 9 nodes 4321 nps 99",
    ],
)
def test_bench_output(output):
    assert bench_nodes(output) == 4321


def test_profile_trailer():
    assert profile_trailer("Tidy\n\ncrucible-profile:  simplify \n\nBench: 1") == "simplify"
    assert profile_trailer("Mention Crucible-Profile: x") is None


def test_a_line_that_starts_on_a_side_branch_goes_on_from_its_merge(world):
    repo = world.repo
    start = repo.commit(on="release", files={"a": "1"})
    repo.commit(files={"b": "1"})
    repo.git("merge", "--no-edit", "release")
    expected = [start, repo.head(), repo.commit()]
    mirror = mirror_of(world)
    assert [each.commit for each in line_of_commits(mirror, mirror.fetch().main_commit, start)] == expected
