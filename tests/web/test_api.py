import asyncio
import io
import socket

import chess.pgn
import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from crucible.web.app import create_app
from crucible.web.backend import Backend
from tests.support.world import free_port

pytestmark = pytest.mark.xdist_group("site")


def bearer(site):
    return {"Authorization": f"Bearer {site.token}"}


def test_the_api_gives_what_the_command_line_does(site):
    for path, command in {
        "experiments": ["experiments"],
        "experiments?all=true": ["experiments", "--all"],
        f"experiments/{site.good}": ["experiments", site.good],
        "experiments/exp/<i>good</i>": ["experiments", site.good],
        f"experiments/{site.good}/judgement": ["judge", site.good],
        f"jobs/{site.hunt}": ["experiments", site.hunt],
        "timeline": ["timeline"],
        "features": ["features"],
    }.items():
        assert site.http.get(f"/api/{path}").json() == site.json(*command), path
    assert site.http.get("/api/hunts").json()[0]["id"] == site.hunt
    assert {"/api/status", "/api/admin/gates"} <= site.http.get("/openapi.json").json()["paths"].keys()


def test_games_patches_and_metrics(site):
    games = site.show(site.good)["games"]
    text = io.StringIO(site.http.get(f"/experiments/{site.good}/games.pgn").text)
    results = [headers["Result"] for headers in iter(lambda: chess.pgn.read_headers(text), None)]
    listed = site.http.get(f"/api/experiments/{site.good}/games", params={"offset": 1, "limit": 4})
    assert (len(results), listed.headers["X-Total-Count"]) == (games, str(games))
    assert [each["result"] for each in listed.json()] == results[1:5]
    assert "traits.json" in site.http.get(f"/experiments/{site.good}/patch").text
    metrics = {family.name: family for family in text_string_to_metric_families(site.http.get("/metrics").text)}
    assert metrics["crucible_games_stored"].samples[0].value > games


def test_a_write_needs_the_token_from_our_own_site(site):
    path, body = f"/api/admin/experiments/{site.good}/rename", {"name": ""}
    cookie = httpx.get(site.json("dashboard")["sign_in"], trust_env=False).headers["set-cookie"].partition(";")[0]
    for headers, status in [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Cookie": cookie[:-1]}, 401),
        ({"Cookie": cookie}, 403),
        ({"Cookie": cookie, "Origin": "http://127.0.0.1:1"}, 403),
        ({**bearer(site), "Origin": "https://other.test"}, 403),
        ({**bearer(site), "Host": "other.test"}, 403),
        ({"Cookie": cookie, "Origin": site.url}, 200),
        (bearer(site), 200),
    ]:
        assert site.http.post(path, json=body, headers=headers).status_code == status, headers
    assert site.http.get("/", headers={"Host": "127.0.0.1.other.test"}).status_code == 403
    assert site.http.get("/sign-in?code=9999999999.00").status_code == 403
    assert (site.data_dir / "admin_token").stat().st_mode & 0o777 == 0o600
    assert site.token not in cookie + site.daemon_log() + site.cli("export").stdout + site.cli("dashboard").stdout


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("experiments", {"candidate": "nowhere"}, 400),
        ("experiments", {"candidate": "main", "build_cmd": "id"}, 422),
        ("experiments", {"candidate": "a\0b"}, 422),
        ("experiments", {"candidate": "main", "name": "x" * 101}, 400),
        ("experiments", {"candidate": "main", "name": "x" * 20_000}, 413),
        ("hunts", {"good": "main", "bad": "main~1"}, 400),
        ("experiments/99999/pause", None, 404),
        ("experiments/exp/crashes/pause", None, 400),
    ],
)
def test_a_bad_request_says_why_and_stores_nothing(site, path, body, status):
    before = site.http.get("/api/pulse").json()["studies"]
    answer = site.http.post(f"/api/admin/{path}", json=body, headers=bearer(site))
    assert (answer.status_code, bool(answer.json()["error"])) == (status, True)
    assert site.http.get("/api/pulse").json()["studies"] == before


def test_lists_are_bounded_and_searched(site):
    assert site.http.get("/api/experiments?limit=100000").status_code == 422
    assert site.http.get(f"/experiments/{'9' * 30}").status_code == 404
    assert [each["id"] for each in site.http.get("/api/experiments?q=GOOD</").json()] == [site.good]
    assert site.http.get("/api/experiments", params={"q": "%' OR 1 --"}).json() == []


def test_off_loopback_reading_needs_a_strong_token(world):
    for weak in ("short", "change-me-before-you-deploy"):
        world.configure(rest=f'[server]\nweb_host = "0.0.0.0"\nadmin_token = "{weak}"')
        assert "admin_token" in world.cli("status", status=2).stderr
    world.configure(rest='[server]\nweb_host = "0.0.0.0"')
    backend = Backend(world.folder / "crucible.toml")

    async def visit(http):
        assert (await http.get("/api/health")).json()["status"] == "ok"
        assert not backend.data_dir.database.exists()
        for path in ("/", "/api/status", "/metrics", "/openapi.json"):
            assert (await http.get(path)).status_code == 401
        assert "Admin token" in (await http.get("/", headers={"Accept": "text/html"}, follow_redirects=True)).text
        assert (await http.post("/sign-in", json={"token": backend.access.token})).status_code == 200
        for path in ("/", "/timeline", "/jobs", "/hunts", "/gates", "/features", "/workers"):
            assert "card empty" in (await http.get(path)).text, path

    # In this process, so that no port is opened off loopback.
    asyncio.run(
        visit(httpx.AsyncClient(transport=httpx.ASGITransport(create_app(backend)), base_url="http://192.0.2.1"))
    )


def test_a_port_in_use_does_not_stop_the_testing(world):
    world.configure(rest=f"[server]\nweb_port = {(port := free_port())}")
    world.repo.commit(on="exp/x", skill=1)
    with socket.create_server(("127.0.0.1", port)):
        output = world.cli("run", "--until-idle", "--no-timeline").stdout
    assert "already in use" in output
    assert "H1Accepted" in output
