"""Rebuild the corpus from public repositories: their skills, and the queries that they ship as evals.

Nothing that is fetched is run. Keep the result out of this repository: the text belongs to its authors.
"""

import argparse
import hashlib
import json
import lzma
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from corpus import DATA, Row, is_chinese, sources

# Authors have no one format for evals; these are the keys that they use.
TASK_KEYS = ("query", "prompt", "task", "text", "q", "input")
TRIGGER_KEYS = ("should_trigger", "expect_activation", "should_activate")
NEGATIVE_LISTS = ("should_not", "should-not", "negative", "near_neighbor")
POSITIVE_LISTS = ("should", "positive")


def git(folder: Path, *words: str) -> bytes:
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True).stdout


def files_at(url: str, commit: str) -> dict[PurePosixPath, str]:
    """Each SKILL.md and each file that may hold evals. There is no checkout, so no link is followed."""
    with tempfile.TemporaryDirectory() as scratch:
        clone, found = Path(scratch), {}
        git(clone, "init", "--bare")
        git(clone, "fetch", "--depth=1", "--", url, commit)
        for entry in git(clone, "ls-tree", "-rz", "FETCH_HEAD").decode(errors="replace").split("\0")[:-1]:
            about, name = entry.split("\t", 1)
            (mode, _, blob), path = about.split(), PurePosixPath(name)
            is_eval = "eval" in name.lower() and path.suffix in (".json", ".yaml", ".yml")
            if mode.startswith("100") and (path.name == "SKILL.md" or is_eval):
                found[path] = git(clone, "cat-file", "blob", blob).decode("utf-8-sig", errors="replace")
        return found


def parsed(text: str) -> Any:
    for parse in (json.loads, yaml.safe_load):
        try:
            return parse(text)
        except (ValueError, yaml.YAMLError):
            continue
    return None


def skill(source: Row, path: PurePosixPath, text: str) -> Row:
    head = re.match(r"\s*---\r?\n(.*?)\n---", text, re.DOTALL)
    fields = parsed(head[1]) if head else None
    fields = fields if isinstance(fields, dict) else {}
    folder = path.parent.name or source["repo"].rpartition("/")[2]
    digest = hashlib.sha256(f"{source['repo']}:{path}".encode()).hexdigest()
    return {
        "id": f"{folder}-{digest[:8]}",
        "name": str(fields.get("name") or folder),
        "description": str(fields.get("description") or ""),
        "folder": folder,
        "repo": source["repo"],
        "commit": source["commit"],
        "path": str(path),
        "text": text,
    }


def cases(value: Any, triggers: bool | None = None) -> Iterator[tuple[str, bool | None]]:
    """Each task, and whether it should trigger the skill if its author says."""
    if isinstance(value, str) and triggers is not None:
        yield value, triggers
    elif isinstance(value, list):
        for item in value:
            yield from cases(item, triggers)
    elif isinstance(value, dict):
        if task := next((value[key] for key in TASK_KEYS if isinstance(value.get(key), str)), None):
            yield (
                task,
                next((value[key] for key in TRIGGER_KEYS if isinstance(value.get(key), bool)), triggers),
            )
            return
        for key, inner in value.items():
            said = (
                False if str(key).startswith(NEGATIVE_LISTS) else str(key).startswith(POSITIVE_LISTS) or None
            )
            yield from cases(inner, said) if not isinstance(inner, str) else ()


def queries(skills: list[Row], files: dict[PurePosixPath, str]) -> Iterator[Row]:
    """A file of evals belongs to the nearest skill above it, or else to the one that its folder is named for."""
    by_path = {PurePosixPath(it["path"]).parent: it for it in skills}
    by_folder = {it["folder"]: it for it in skills}
    for path, text in files.items():
        owner = next((by_path[it] for it in path.parents if it in by_path), by_folder.get(path.parent.name))
        if owner is None or path.name == "SKILL.md":
            continue
        for task, triggers in dict(cases(parsed(text))).items():
            kind = "chinese" if is_chinese(task) else "task" if triggers is None else "trigger"
            label = "not_relevant" if triggers is False else "relevant"
            if task.strip():
                yield {"query": task, "set": kind, label: [owner["id"]], "source": f"{owner['repo']}:{path}"}


def write(file: Path, rows: list[Row]) -> None:
    content = "".join(json.dumps(row) + "\n" for row in rows).encode()
    file.write_bytes(lzma.compress(content) if file.suffix == ".xz" else content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the corpus")
    parser.add_argument("--sources", type=Path, default=DATA / "sources.tsv", help="columns: repo, commit")
    parser.add_argument("--base", default="https://github.com", help="the address or folder that holds them")
    args = parser.parse_args()
    skills: list[Row] = []
    labelled: list[Row] = []
    missing = []
    for source in sources(args.sources):
        try:
            files = files_at(f"{args.base}/{source['repo']}", source["commit"])
        except subprocess.CalledProcessError as error:
            missing.append(f"{source['repo']} at {source['commit']}: {error.stderr.decode().strip()}")
            continue
        own = [skill(source, path, text) for path, text in files.items() if path.name == "SKILL.md"]
        skills += own
        labelled += queries(own, files)
    args.folder.mkdir(parents=True, exist_ok=True)
    write(args.folder / "skills.jsonl.xz", skills)
    write(args.folder / "queries.jsonl", [it for it in labelled if "relevant" in it])
    write(args.folder / "negatives.jsonl", [it for it in labelled if "not_relevant" in it])
    print(f"{len(skills):,} skills and {len(labelled):,} queries in {args.folder}")
    if missing:
        sys.exit("\n".join(["These could not be fetched, and are left out:", *missing]))


if __name__ == "__main__":
    main()
