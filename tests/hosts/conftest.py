"""A scratch home for each test, in which the curator and a real agent meet."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

CURATOR = Path(os.environ.get("CURATOR", Path(__file__).parents[2] / "target/release/curator")).absolute()


class Home:
    """Runs programs with nothing of the real user's: no settings, no keys, no variables."""

    def __init__(self, path: Path) -> None:
        self.path = path
        programs = [str(Path(sys.executable).parent), os.defpath]
        self.env = {"HOME": str(path), "PATH": os.pathsep.join(programs), "LANG": "C.UTF-8"}

    def run(self, *command: str | Path, status: int = 0) -> str:
        done = subprocess.run(
            command,
            env=self.env,
            cwd=self.path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status, (
            f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
        return done.stdout


class Library:
    """A folder of skills, and the curator pointed at it."""

    def __init__(self, home: Home, root: str) -> None:
        self.home = home
        self.root = home.path / root
        self.root.mkdir(parents=True)

    def add(self, path: str, text: str | None = None) -> Path:
        file = self.root / path / "SKILL.md"
        name = file.parent.name
        file.parent.mkdir(parents=True)
        file.write_text(text or f"---\nname: {name}\ndescription: How to {name}.\n---\nSteps to {name}.\n")
        return file

    def curator(self, *args: str) -> Any:
        return json.loads(self.home.run(CURATOR, "--root", self.root, "--json", *args))

    def states(self) -> dict[str, str]:
        return {skill["name"]: skill["state"] for skill in self.curator("list")["skills"]}


@pytest.fixture
def home(tmp_path: Path) -> Home:
    return Home(tmp_path)
