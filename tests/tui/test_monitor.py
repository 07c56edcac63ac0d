import asyncio

from crucible.layout import DataDir
from crucible.store import Store
from crucible.tui.monitor import Monitor
from crucible.tui.source import Source
from tests.support.world import ENDLESS


def text_of(app, selector):
    return str(app.screen.query_one(selector).render())


def test_the_monitor_shows_and_steers_and_leaves_the_daemon_running(world):
    world.configure(ENDLESS)
    world.repo.commit(on="exp/docs", files={"README.md": "More"})
    world.repo.commit(on="exp/x", skill=0, salt=1)

    async def drive(app):
        async with app.run_test(size=(160, 40)) as pilot:
            await pilot.pause()
            assert "running on" in text_of(app, "#summary")
            assert app.query_one("#experiments-body").get_row_at(0)[1].plain == "[bold]Mine[/]"
            await pilot.press("p")
            assert world.show("exp/x")["state"] == "paused"
            await pilot.press("enter")
            assert "crucible resume" in text_of(app, "#page")
            await pilot.press("r", "escape", "2")
            assert world.show("exp/x")["state"] != "paused"
            assert app.query_one("#jobs-body").get_row_at(0)[1].plain == "Timeline of main"
            await pilot.press("3")
            assert "Timeline of main" in text_of(app, "#timeline-text")
            await pilot.press("4")
            assert "exp/docs" in text_of(app, "#log-text")
            await pilot.press("q")

    with world.daemon("--no-web") as daemon, Store(world.data_dir / "crucible.db") as store:
        world.until("exp/x", lambda each: each["games"])
        world.cli("experiments", "exp/x", "--name", "[bold]Mine[/]")
        asyncio.run(drive(Monitor(Source(DataDir(world.data_dir), store))))
        assert daemon.poll() is None
    assert "needs a terminal" in world.cli("monitor", status=2).stderr
