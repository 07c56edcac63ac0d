import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.showcase import HOSTILE

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = [
    pytest.mark.skipif(not BROWSER, reason="the pages need Chromium on PATH"),
    pytest.mark.xdist_group("site"),
]
expect.set_options(timeout=45_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, site):
    """Signed in. A script error, or a request to any other site, fails the test."""
    context, wrongs = browser.new_context(base_url=site.url), []
    page = context.new_page()
    page.on("pageerror", lambda error: wrongs.append(error))
    page.on("request", lambda request: request.url.startswith((site.url, "data:")) or wrongs.append(request.url))
    page.goto(site.json("dashboard")["sign_in"])
    yield page
    context.close()
    assert wrongs == []


def test_every_page_fits_a_phone_and_keeps_text_as_text(page, site):
    page.set_viewport_size({"width": 375, "height": 700})
    jobs = [f"/jobs/{each['id']}" for each in site.http.get("/api/jobs").json()]
    good = f"/experiments/{site.good}"
    for path in (
        "/",
        good,
        f"{good}/games/1",
        "/timeline",
        "/jobs",
        "/hunts",
        "/gates",
        "/features",
        "/workers",
        *jobs,
    ):
        assert page.goto(path).ok, path
        expect(page.locator(".chart .main-svg:first-child")).to_have_count(page.locator(".chart").count())
        assert page.locator("main img:not(#board), main b:not(:empty), main i:not(:empty), main script").count() == 0, (
            path
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path


def test_an_experiments_page_has_the_figures_of_the_command_line(page, site):
    shown = site.show(site.good)
    page.get_by_role("link", name=shown["name"]).click()
    for text in (
        f"{shown['wins']}/{shown['draws']}/{shown['losses']}",
        shown["next_step"],
        "promote",
    ):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("#block pre")).to_have_text(shown["commit_block"])
    expect(page.locator("#log-dev")).to_contain_text("<b>log</b>")
    expect(page.locator("#pushed tbody tr")).to_have_count(2)
    expect(page.locator("#pairs .point")).to_have_count(5)
    page.get_by_role("link", name="Game 2", exact=True).click()
    expect(page.locator("#note")).not_to_be_empty()
    page.keyboard.press("ArrowRight")
    expect(page.locator("[data-ply='1']")).to_have_attribute("aria-current", "true")
    page.wait_for_function("() => board.src.endsWith('ply=1') && board.naturalWidth > 0")


def test_a_fault_comes_with_its_evidence(page):
    page.goto("/experiments/exp/crashes")
    expect(page.locator("#faults")).to_contain_text("about to crash")
    page.get_by_role("link", name="Replay game").click()
    expect(page.locator(".title")).to_contain_text("crash")


def test_a_timeline_point_leads_to_its_matches(page):
    page.goto("/timeline")
    expect(page.locator("#curve .textpoint")).to_have_text("<b>v1</b>")
    page.locator("#curve .scatterlayer .point").nth(2).click(force=True)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.get_by_role("region", name="Matches")).to_be_visible()


def test_a_rename_reaches_an_open_page_that_keeps_its_scroll_and_typing(page, site):
    page.goto(f"/experiments/{site.good}")
    page.get_by_label("New name").fill("half typ")
    page.evaluate("scrollTo(0, 300)")
    site.cli("experiments", site.good, "--name", "Fresh <name>")
    expect(page.locator("h1")).to_have_text("Fresh <name>")
    expect(page).to_have_title("Fresh <name> · Crucible")
    expect(page.get_by_label("New name")).to_have_value("half typ")
    expect(page.get_by_label("New name")).to_be_focused()
    assert page.evaluate("scrollY") == 300
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("half typ")


def test_a_test_is_queued_steered_and_found_from_the_page(page):
    page.get_by_text("Queue a test").click()
    page.get_by_label("Candidate").fill("mian")
    page.get_by_role("button", name="Queue").click()
    expect(page.locator("#queue output")).to_contain_text('Did you mean "main"')
    page.get_by_label("Candidate").fill("main")
    page.get_by_label("Base").fill("main~2")
    page.get_by_label("Profile").select_option("endless")
    page.get_by_role("button", name="Queue").click()
    page.on("dialog", lambda dialog: dialog.accept())
    for button, state in (("Pause", "paused"), ("Resume", "running"), ("Cancel", "cancelled")):
        page.get_by_role("button", name=button).click()
        expect(page.locator(".title .badge")).to_contain_text(state)
    page.goto("/")
    page.get_by_label("State").select_option("cancelled")
    expect(page.locator("tbody tr")).to_have_count(1)


@pytest.mark.parametrize(("path", "fields"), [("hunt", ("Good", "Bad")), ("gate", ("Baseline", "Candidate"))])
def test_a_hunt_or_gate_is_queued_from_the_page(page, path, fields):
    page.goto(f"/{path}s")
    page.get_by_text(f"Queue a {path}").click()
    for field, ref in zip(fields, ("main~1", "main"), strict=True):
        page.get_by_label(field, exact=True).fill(ref)
    page.get_by_role("button", name="Queue").click()
    expect(page.locator("h1")).to_have_text(f"{path.title()} main~1 → main")
