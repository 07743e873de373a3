"""The curator and the real Hermes Agent, taking turns on one library."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

import pytest

from conftest import Home, Library


class Hermes(Library):
    def learn(self, name: str, idle_days: int) -> Path:
        """Adds a skill marked as the agent's own, the kind that Hermes's curator moves too."""
        then = (datetime.now(UTC) - timedelta(days=idle_days)).isoformat()
        record = {"created_by": "agent", "created_at": then, "last_used_at": then, "use_count": 1}
        (self.root / ".usage.json").write_text(json.dumps(self.records() | {name: record}))
        return self.add(f"ops/{name}")

    def records(self) -> dict[str, Any]:
        file = self.root / ".usage.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def own_curator(self, *args: str) -> str:
        return self.home.run("hermes", "curator", *args)

    def python(self, code: str) -> str:
        return self.home.run("python", "-c", code)

    def listed(self) -> set[str]:
        listing = self.python("from tools.skills_tool import skills_list; print(skills_list())")
        return {skill["name"] for skill in json.loads(listing)["skills"]}

    def warnings(self) -> list[dict[str, str]]:
        [library] = self.curator("status")["libraries"]
        return list(library["warnings"])


@pytest.fixture
def hermes(home: Home) -> Hermes:
    hermes = Hermes(home, ".hermes/skills")
    (hermes.root.parent / ".no-bundled-skills").touch()
    hermes.learn("deploy", idle_days=1)
    hermes.learn("fax", idle_days=200)
    return hermes


def test_hermes_stops_listing_what_we_archive(hermes: Hermes) -> None:
    assert hermes.listed() == {"deploy", "fax"}
    hermes.curator("run")
    assert hermes.listed() == {"deploy"}
    assert hermes.own_curator("list-archived").split() == ["fax"]


def test_hermes_lists_what_we_restore_and_does_not_archive_it_again(hermes: Hermes) -> None:
    hermes.curator("run")
    assert hermes.states()["fax"] == "archived"
    hermes.curator("restore", "fax")
    assert hermes.listed() == {"deploy", "fax"}

    hermes.learn("telex", idle_days=200)  # Shows that Hermes's run does archive.
    hermes.own_curator("run")
    assert hermes.listed() == {"deploy", "fax"}


def test_we_restore_what_hermes_archived(hermes: Hermes) -> None:
    hermes.own_curator("run")
    assert hermes.listed() == {"deploy"}
    hermes.curator("restore", "fax")
    hermes.own_curator("run")
    assert hermes.listed() == {"deploy", "fax"}


def test_we_honour_a_hermes_pin_until_it_is_lifted(hermes: Hermes) -> None:
    hermes.own_curator("pin", "fax")
    hermes.curator("run")
    assert hermes.listed() == {"deploy", "fax"}

    hermes.own_curator("unpin", "fax")
    hermes.curator("run")
    assert hermes.listed() == {"deploy"}


def test_hermes_honours_our_pin_until_it_is_lifted(hermes: Hermes) -> None:
    hermes.curator("pin", "fax")
    hermes.own_curator("run")
    assert hermes.listed() == {"deploy", "fax"}

    hermes.curator("unpin", "fax")
    hermes.own_curator("run")
    assert hermes.listed() == {"deploy"}


def test_no_use_is_lost_while_we_rewrite_the_counters(hermes: Hermes) -> None:
    agents, bumps = 3, 200
    bump = f"""
import time
from tools.skill_usage import bump_use
for _ in range({bumps}):
    bump_use("deploy")
    time.sleep(0.01)
"""
    # Each move of "fax" makes us rewrite the file that Hermes is counting in.
    commands = cycle([["archive", "fax"], ["run"], ["restore", "fax"], ["run"]])
    counts_seen = set()
    with ThreadPoolExecutor(agents) as pool:
        running = [pool.submit(hermes.python, bump) for _ in range(agents)]
        while not all(agent.done() for agent in running):
            hermes.curator(*next(commands))
            counts_seen.add(hermes.records()["deploy"]["use_count"])
    for agent in running:
        agent.result()

    assert len(counts_seen) > 4, "the curator and Hermes did not overlap"
    hermes.curator("run")
    assert hermes.records()["deploy"]["use_count"] == 1 + agents * bumps
    assert hermes.curator("show", "deploy")["usage"]["uses"] == 1 + agents * bumps


def test_our_history_outlives_a_hermes_rollback(hermes: Hermes) -> None:
    file = hermes.learn("backup", idle_days=1)
    original = file.read_text()
    edited = original + "Check the copy.\n"
    hermes.curator("run")
    hermes.own_curator("backup")
    file.write_text(edited)
    hermes.curator("run")
    edit = hermes.curator("log", "backup")["entries"][0]
    before = hermes.curator("log")["entries"]

    hermes.own_curator("rollback", "--yes")
    assert file.read_text() == original
    hermes.curator("run")

    assert hermes.curator("log")["entries"][-len(before) :] == before
    [library] = hermes.curator("status")["libraries"]
    hermes.home.run("git", "--git-dir", library["history"], "fsck", "--strict")
    hermes.curator("restore", "backup", "--version", edit["id"])
    assert file.read_text() == edited


def test_status_tells_how_to_turn_off_the_rival_curator(hermes: Hermes) -> None:
    assert "curator: ENABLED" in hermes.own_curator("status")
    [warning] = hermes.warnings()
    assert "Hermes's own curator" in warning["message"]

    [command] = re.findall("`(.+?)`", warning["hint"])
    hermes.home.run("sh", "-c", command)
    assert "curator: DISABLED" in hermes.own_curator("status")
    assert hermes.warnings() == []
