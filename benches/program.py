"""Asking the binary for JSON, in a home of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpus import Row, write_library


@dataclass(frozen=True)
class Program:
    binary: Path
    policy: Path | None = None

    def ask(self, root: Path, *words: str | Path, stdin: str = "") -> list[Row]:
        """The folder above the library is the home."""
        policy = ["--config", str(self.policy)] if self.policy else []
        command = [self.binary, *policy, "--root", root, "--json", *words]
        environment = {"HOME": str(root.parent), "PATH": os.environ["PATH"]}
        done = subprocess.run(
            command, env=environment, input=stdin.encode(), capture_output=True, check=False
        )
        if done.returncode not in (0, 1):
            sys.exit(f"curator {words[0]} exited {done.returncode}: {done.stderr.decode()[-500:]}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def route(self, root: Path, tasks: Iterable[str], *options: str) -> list[Row]:
        return self.ask(root, "route", "--batch", "-", *options, stdin=one_a_line(tasks))


def one_a_line(texts: Iterable[str]) -> str:
    return "".join(" ".join(text.split()) + "\n" for text in texts)


@contextmanager
def scratch_library(skills: Iterable[Row]) -> Iterator[tuple[Path, dict[str, str]]]:
    """Its root, and each skill's id by its path."""
    with tempfile.TemporaryDirectory() as home:
        root = Path(home) / "library"
        root.mkdir()
        yield root, write_library(root, skills)
