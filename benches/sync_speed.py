"""`curator sync` of one edit beside `git add`, `commit`, `pull` and `push` of the same edit."""

import statistics
from pathlib import Path

from measure import Bench, Cost, Word, costs, once, with_memory

ROUNDS = 15
GIT = "git add -A && git commit -qm edit && git pull -q --no-rebase && git push -q || exit 2"
GIT_SETUP = """set -e
git config --global user.name Ann; git config --global user.email ann@localhost
git config --global gc.auto 0; git config --global maintenance.auto false
git init -q; git add -A; git commit -qm all; git remote add origin ../remote.git; git push -qu origin HEAD
"""


def library(bench: Bench) -> Path:
    """A home with 1,000 skills and an empty remote."""
    home = bench.home()
    bench.library(home / "skills", 1000)
    once(home, "git", "init", "--bare", "remote.git")
    return home


def after_an_edit(home: Path, *command: Word) -> float:
    with min(home.glob("skills/**/SKILL.md")).open("a") as file:
        file.write("One more line.\n")
    return once(home, *command).seconds


def run(bench: Bench) -> None:
    ours, plain = library(bench), library(bench)
    sync = (bench.curator, "sync", "--root", "skills")
    git = ("sh", "-c", f"cd skills && {GIT}")
    once(ours, *sync, "--remote", "remote.git")
    once(plain, "sh", "-c", f"cd skills; {GIT_SETUP}")
    megabytes = with_memory(ours, *sync).megabytes
    # In turns, so that a busy moment costs both alike.
    rounds = [(after_an_edit(ours, *sync), after_an_edit(plain, *git)) for _ in range(ROUNDS)]
    for home in (ours, plain):
        sent = f'test "$(git -C remote.git log --all -p -{ROUNDS} | grep -c "^+.*One more line")" = {ROUNDS}'
        once(home, "sh", "-c", f"{sent} || exit 2")
    mine, theirs = (statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    costs("sync of one edit, 1,000 skills", Cost(mine, megabytes), Cost(theirs, 0), at_most=3)
