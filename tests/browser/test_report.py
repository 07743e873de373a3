"""The report in the system's Chromium, with 12 skills and with 1,000."""

import json
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

CURATOR = Path(os.environ.get("CURATOR", Path(__file__).parents[2] / "target/release/curator")).absolute()
MARKUP = "<img src=x onerror=alert(1)></td><script>alert(2)</script>"
WORDS = ["deploy", "invoice", "photo", "ledger", "tunnel", "backup", "schema", "slides", "磁盘", "周报"]
ROWS = ".skills tbody tr:not([hidden])"


def write_library(root: Path, size: int) -> None:
    choose = random.Random(0)
    skills = {"<b onclick=alert(3)>": (MARKUP, MARKUP), "w" * 120: ("wide", "w" * 400)}
    for number in range(size - len(skills)):
        name = f"skill-{number}"
        skills[f"group{number % 7}/{name}"] = name, " ".join(choose.choices(WORDS, k=choose.randint(2, 30)))
    for folder, (name, description) in skills.items():
        (root / folder).mkdir(parents=True)
        head = f"name: {json.dumps(name)}\ndescription: {json.dumps(description)}\ntriggers: needle"
        (root / folder / "SKILL.md").write_text(f"---\n{head}\n---\n")


@pytest.fixture(scope="module", params=[12, 1000])
def size(request: pytest.FixtureRequest) -> int:
    return int(request.param)


@pytest.fixture(scope="module")
def report(size: int, tmp_path_factory: pytest.TempPathFactory) -> Path:
    home = tmp_path_factory.mktemp("home")
    write_library(home / "skills", size)
    commands = [
        ["record", "skill-3"],
        ["route", MARKUP],
        ["audit", "--propose"],
        ["report", "--html", "r.html"],
    ]
    for command in commands:
        subprocess.run([CURATOR, "--root", "skills", *command], cwd=home, env={"HOME": str(home)}, check=True)
    return home / "r.html"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM", shutil.which("chromium")))


@pytest.fixture
def page(browser: Browser, report: Path) -> Iterator[Page]:
    """Whatever a test does, the page asks for nothing but itself, and neither fails nor opens a dialog."""
    page = browser.new_page()
    events: list[str] = []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: events.append(dialog.message))
    page.on("dialog", lambda dialog: dialog.dismiss())
    page.goto(report.as_uri())
    yield page
    page.close()
    assert events == [report.as_uri()]


def test_search_keeps_the_rows_with_every_word(page: Page, size: int) -> None:
    page.get_by_role("searchbox").fill("nothing-has-this")
    expect(page.locator(ROWS)).to_have_count(0)
    page.get_by_role("searchbox").fill("ONCLICK img")
    expect(page.locator("output")).to_have_text(f"1 of {size}")
    expect(page.locator(".skills tbody tr:visible")).to_contain_text(["onclick"])
    page.get_by_role("searchbox").fill("")
    expect(page.locator(ROWS)).to_have_count(size)


def test_a_column_sorts_by_number_both_ways_and_by_keyboard(page: Page) -> None:
    for order in ("ascending", "descending"):
        page.locator("th button", has_text="Tokens").press("Enter")
        tokens = [int(text) for text in page.locator(".skills td:nth-child(5)").all_text_contents()]
        assert tokens == sorted(tokens, reverse=order == "descending")
        expect(page.locator("th[aria-sort]")).to_have_attribute("aria-sort", order)


def test_sorting_keeps_the_search(page: Page) -> None:
    page.get_by_role("searchbox").fill("onclick")
    page.locator("th button", has_text="Uses").click()
    expect(page.locator(ROWS)).to_have_count(1)


def test_markup_stays_text(page: Page) -> None:
    expect(page.locator("img, [onclick], [onerror]")).to_have_count(0)
    expect(page.locator("script")).to_have_count(1)
    expect(page.locator(".skills tbody")).to_contain_text(MARKUP)


def test_a_proposal_opens_to_its_diff(page: Page) -> None:
    page.locator("article:not(.machine) summary").first.click()
    expect(page.locator("article:not(.machine) details .added").first).to_be_visible()


@pytest.mark.parametrize("width", [320, 375, 768, 1280])
def test_nothing_scrolls_sideways(page: Page, width: int) -> None:
    page.set_viewport_size({"width": width, "height": 700})
    page.locator("article:not(.machine) summary").first.click()
    too_wide = "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.className)"
    assert page.locator("html, .scroll, .bar > :last-child").evaluate_all(too_wide) == []


def test_the_page_follows_the_light_or_dark_setting(page: Page) -> None:
    def brightness(of: str) -> int:
        return int(page.evaluate(rf"getComputedStyle(document.body).{of}.match(/\d+/)[0]"))

    page.emulate_media(color_scheme="light")
    assert brightness("backgroundColor") - 150 > brightness("color")
    page.emulate_media(color_scheme="dark")
    assert brightness("color") - 150 > brightness("backgroundColor")
