"""Replay `audit --base --strict` on the last commits that touch skills, and print each failure to be read.

It works in a clone of each repository, and runs nothing that is in one.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path


def git(folder: Path, *words: str | Path) -> str:
    return subprocess.check_output(["git", "-C", folder, *words], text=True)


def replay(curator: Path, repository: Path, most: int, home: Path) -> None:
    clone = home / "clone"
    git(home, "clone", "--quiet", "--shared", repository, clone)
    log = git(clone, "log", "--first-parent", f"-{most}", "--format=%H %P", "--", "*SKILL.md")
    # The first commit of all is no change to anything.
    commits = [line.split()[:2] for line in log.splitlines() if len(line.split()) > 1]
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    failures = 0
    for commit, parent in commits:
        git(clone, "checkout", "--quiet", "--force", commit)
        command: list[str | Path] = [curator, "audit", "--base", parent, "--strict", "--json"]
        done = subprocess.run(
            command, cwd=clone, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode == 0:
            continue
        failures += 1
        print(git(clone, "log", "-1", "--format=%h %s").strip(), done.stderr.strip())
        for finding in json.loads(done.stdout or "{}").get("findings", []):
            if finding["severity"] in ("fatal", "serious"):
                print(f"    {finding['file']}: {finding['rule']}: {finding['message']}")
    print(f"{repository}: {failures} of {len(commits)} commits fail", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--curator", type=Path, default="target/release/curator")
    parser.add_argument("--commits", type=int, default=30)
    args = parser.parse_args()
    for repository in args.repositories:
        with tempfile.TemporaryDirectory() as home:
            replay(args.curator.absolute(), repository.absolute(), args.commits, Path(home))


if __name__ == "__main__":
    main()
