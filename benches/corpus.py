"""Real skills and their labels, read from the folder that rebuild_corpus.py writes."""

import csv
import json
import lzma
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Row = dict[str, Any]
DATA = Path(__file__).with_name("data")


@dataclass(frozen=True)
class Corpus:
    folder: Path

    @cached_property
    def skills(self) -> list[Row]:
        return self.rows("skills.jsonl.xz")

    @cached_property
    def by_id(self) -> dict[str, Row]:
        """Includes the earlier versions that pairs refer to."""
        return {skill["id"]: skill for skill in self.skills + self.rows("versions.jsonl.xz", optional=True)}

    @cached_property
    def by_place(self) -> dict[str, Row]:
        """By `owner/repository:folder`, which is how the files in data/ name a skill."""
        return {f"{s['repo']}:{s['path'].rpartition('/')[0]}": s for s in self.skills}

    @cached_property
    def queries(self) -> list[Row]:
        return self.rows("queries.jsonl")

    @cached_property
    def negatives(self) -> list[Row]:
        return self.rows("negatives.jsonl")

    @cached_property
    def pairs(self) -> list[Row]:
        return self.rows("pairs.jsonl", optional=True)

    @cached_property
    def everyday(self) -> list[str]:
        """Prompts that need no skill, and that no weight is fitted on."""
        file = self.folder / "everyday.txt"
        return lines(file) if file.exists() else []

    def maintained(self) -> list[list[Row]]:
        """The skills of each repository whose maintainer ships them side by side on purpose."""
        repos = [it["repo"] for it in sources(DATA / "sources.tsv") if it["maintained"] == "yes"]
        return [[skill for skill in self.skills if skill["repo"] == repo] for repo in repos]

    def rows(self, name: str, optional: bool = False) -> list[Row]:
        file = self.folder / name
        if optional and not file.exists():
            return []
        content = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
        return [json.loads(line) for line in content.splitlines()]


def lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").splitlines()


def table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in lines(DATA / name)]


def sources(file: Path) -> list[Row]:
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text, delimiter="\t"))


def is_chinese(text: str) -> bool:
    return any("\u3400" <= character <= "\u9fff" for character in text)


def write_library(root: Path, skills: Iterable[Row]) -> dict[str, str]:
    """Returns each skill's id by its path. The skills are spread over category folders."""
    ids: dict[str, str] = {}
    for number, skill in enumerate(skills):
        path = f"group{number % 64}/{skill['folder']}"
        path = f"extra{number}/{skill['folder']}" if path in ids else path
        (root / path).mkdir(parents=True)
        (root / path / "SKILL.md").write_bytes(skill["text"].encode())
        ids[path] = skill["id"]
    return ids
