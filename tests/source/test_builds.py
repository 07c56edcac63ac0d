import shutil

import pytest

from crucible.config import load_config
from crucible.layout import DataDir
from crucible.source.builds import BuildFolder
from crucible.source.mirror import Mirror
from tests.support.world import Repo


@pytest.fixture
def build(world):
    def build(seconds=60, **settings):
        world.configure(**settings)
        config = load_config(world.folder / "crucible.toml")
        mirror = Mirror(DataDir(config.data_dir), config.engines[0])
        folder = BuildFolder(mirror.data_dir, mirror.build(mirror.fetch().main_commit))
        return folder, folder.make(mirror.remote, seconds)

    return build


def test_a_build_sees_a_clean_real_checkout_with_tags_and_submodules(world, build):
    nets = Repo(world.folder / "nets")
    nets.commit(files={"net.bin": "weights"})
    world.repo.git("submodule", "add", "../nets", "nets")
    head = world.repo.commit()
    world.repo.git("tag", "-a", "v1", "-m", "One")
    folder, problem = build(build_cmd="git rev-parse HEAD; git describe --dirty; cat nets/net.bin; sh build.sh")
    assert (problem, folder.log.read_text()) == ("", f"{head}\nv1\nweights")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files_are_fetched_once_and_in_submodules_too(world, build, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    nets = Repo(world.folder / "nets")
    for repo in (nets, world.repo):
        repo.git("lfs", "install", "--local")
        repo.git("lfs", "track", "*.nnue")
        repo.commit(files={"a.nnue": f"weights of {repo.path.name}"})
    world.repo.git("submodule", "add", nets.path, "nets")
    world.repo.commit()
    for command in ("sh build.sh", "sh ./build.sh"):
        folder, problem = build(build_cmd=command)
        found = [(folder.checkout / name).read_text() for name in ("a.nnue", "nets/a.nnue")]
        assert (problem, found) == ("", ["weights of repo", "weights of nets"])
        shutil.rmtree(world.repo.path / ".git/lfs", ignore_errors=True)


@pytest.mark.parametrize("ending", ["sh build.sh", "echo oops; exit 7"])
def test_a_result_good_or_bad_is_kept_for_every_commit_with_that_tree(world, build, ending):
    command = f"echo x >> '{world.folder}/count'; {ending}"
    first = build(build_cmd=command)[1]
    world.repo.commit("Only the message is new")
    assert build(build_cmd=command)[1] == first
    assert (world.folder / "count").read_text() == "x\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo missing semicolon; exit 2", "status 2.\nmissing semicolon"),
        ("true", "made no file engine"),
        ("mkdir out; cp /bin/sh out/mine", "these executables: out/mine"),
        ("touch engine", "not executable"),
        ("ln -s /bin/sh engine", "leaves the checkout"),
        ("sleep 600", "stopped after 1 s"),
    ],
)
def test_failures_say_why(build, command, message):
    assert message in build(seconds=1, build_cmd=command)[1]


def test_a_committed_binary_does_not_pass_for_a_build(world, build):
    shutil.copy(shutil.which("true"), world.repo.path / "engine")
    world.repo.commit()
    assert "may be stale" in build(build_cmd="true")[1]


def test_shipped_files_are_found_beside_the_binary_and_from_the_root(world, build):
    world.repo.commit(files={"nets/a": "from root", "src/b": "beside"})
    folder, _ = build(build_cmd="sh build.sh; mv engine src", binary_path="src/engine")
    assert [(folder.cwd / name).read_text() for name in ("nets/a", "b", "../nets/a")] == [
        "from root",
        "beside",
        "from root",
    ]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_committed_object_is_made_again(world, build):
    shutil.copy(shutil.which("true"), world.repo.path / "main.o")
    (world.repo.path / "loop").symlink_to("loop")
    world.repo.commit(files={"main.c": "new", "Makefile": "main.o: main.c\n\tcp main.c main.o\n"})
    folder, problem = build(build_cmd="make && sh build.sh && mkdir out && mv engine out", binary_path="out/engine")
    assert (problem, (folder.checkout / "main.o").read_bytes()) == ("", b"new")
