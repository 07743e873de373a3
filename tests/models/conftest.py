"""A scratch home for each test, and the real embedding model, downloaded once."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pytest

CURATOR = Path(os.environ.get("CURATOR", Path(__file__).parents[2] / "target/release/curator")).absolute()
PASSED_ON = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HF_ENDPOINT")


class Home:
    """One library, and a curator that has nothing of the real user's but the way to the hub."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.env = {"HOME": str(path), "PATH": os.defpath}
        self.env |= {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        (path / "skills").mkdir()

    def write(self, path: str, text: str) -> Path:
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def skill(self, name: str, description: str, body: str, folder: str = "skills") -> Path:
        text = f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
        return self.write(f"{folder}/{name}/SKILL.md", text)

    def policy(self, text: str) -> None:
        self.write(".config/curator/curator.toml", text)

    def embed_with(self, model: str | Path) -> None:
        self.policy(f"[semantic]\nmodel = '{model}'")

    def curator(self, *args: str | Path, status: int = 0) -> Any:
        done = subprocess.run(
            [CURATOR, "--root", self.path / "skills", "--json", *args],
            env=self.env,
            cwd=self.path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        assert done.returncode == status, f"{args} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return json.loads(done.stdout)


@pytest.fixture
def home(tmp_path: Path) -> Home:
    return Home(tmp_path)


@pytest.fixture(scope="session")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The recommended model's folder."""
    return Path(Home(tmp_path_factory.mktemp("download")).curator("model", "download")["folder"])
