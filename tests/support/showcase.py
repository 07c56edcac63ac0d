"""A running daemon that has some of everything, with hostile text wherever users can put it."""

import json
from contextlib import contextmanager

import httpx

from tests.support.world import FEW_POSITIONS, QUICK, World, eventually, fake_engine, free_port

HOSTILE = "<img src=x onerror=alert(1)>'\"[bold]</script>"


@contextmanager
def showcase(folder):
    world, port = World(folder), free_port()
    (folder / "suite.epd").write_text(FEW_POSITIONS)
    (folder / "params.txt").write_text("Skill, int, 0, 0, 1, 0.5, 0.05")
    rest = f"""
        [server]
        web_port = {port}
        [census]
        positions = "suite.epd"
        [profiles.endless]
        sprt = {{ elo1 = 1 }}
        [[gate.opponents]]
        name = "rival"
        binary_path = {json.dumps(str(fake_engine(folder, "rival", salt=3)))}
        [[gate.profiles]]
        name = "release"
        opponents = ["rival"]
        games_per_opponent = 4
    """
    feature = f'[[engines.features]]\nname = "greed"\noff = {{ Skill = 0 }}\nreason = {json.dumps(HOSTILE)}'
    world.configure(f"{QUICK}progression_games = 16", feature, rest, build_cmd="echo '<b>log</b>'; sh build.sh")
    repo = world.repo
    repo.commit("Take things", skill=1)
    repo.git("tag", "<b>v1</b>")
    repo.commit(HOSTILE, skill=0, salt=1)
    repo.commit(HOSTILE, on="exp/<i>good</i>", skill=1)
    with (
        world.daemon("--config", "crucible.toml"),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http,
    ):
        world.until("exp/<i>good</i>", lambda each: each["verdict"])
        repo.commit(HOSTILE, on="exp/<i>good</i>", skill=1, salt=2)
        repo.commit(on="exp/crashes", skill=1, fault="crash")
        world.hunt = world.json("bisect", "--good", "main~1", "--bad", "main", "--name", HOSTILE, "--wait")["id"]
        world.json("gate", "--candidate", "main", "--baseline", "main~1", "--profile", "release")
        world.json("census", "exp/<i>good</i>", "--depth", 1)
        world.json("tune", "--params", "params.txt", "--games", 8)
        world.json("selfplay-data", "--games", 2, "--depth", 1)
        eventually(lambda: not world.peek()["jobs"], seconds=120)
        world.good = world.show("exp/<i>good</i>")["id"]
        world.http, world.url = http, f"http://127.0.0.1:{port}"
        world.token = (world.data_dir / "admin_token").read_text().strip()
        yield world
