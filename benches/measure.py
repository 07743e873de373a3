"""Timing whole processes in a scratch home, and printing each figure beside its target."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import generated
from corpus import Corpus, Row, write_library

Word = str | Path
PEER = (Path(sys.executable), Path(__file__).with_name("peer.py"))
TASK = "extract the tables from a scanned pdf into a spreadsheet"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Bench:
    curator: Path
    scratch: Path
    # Without it, the speed suites run on generated skills.
    corpus: Corpus | None
    model_policy: Path | None

    def home(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def skills(self, size: int) -> list[Row]:
        """Always the same ones, each with a name of its own."""
        endless = generated.renamed_in_turn(self.corpus.skills) if self.corpus else generated.skills()
        return list(itertools.islice(endless, size))

    def library(self, root: Path, size: int, hermes_usage: bool = False) -> Path:
        skills = self.skills(size)
        write_library(root, skills)
        if hermes_usage:
            generated.write_hermes_usage(root, skills)
        # Writing it back to disk must not be charged to whichever program syncs first.
        os.sync()
        return root

    def hermes_home(self, size: int) -> Path:
        """A home in which every tenth skill is due to be archived."""
        return self.library(self.home() / ".hermes/skills", size, hermes_usage=True).parents[1]

    def peer_query(self, home: Path, root: Path) -> Cost:
        """One query of the routing peer, whose index is built beforehand."""
        once(home, *PEER, "index", root, home / "index")
        (home / "query.txt").write_text(f"{TASK}\n")
        return typical(home, *PEER, "route", home / "index", home / "query.txt")


def once(home: Path, *command: Word, stdin: bytes = b"") -> Cost:
    """Time a command. Its memory is left out, since a child starts with this interpreter's."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, cwd=home, input=stdin, capture_output=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode not in (0, 1):
        sys.exit(f"{command} exited {done.returncode}: {done.stderr.decode()[-500:]}")
    return Cost(seconds, 0)


def with_memory(home: Path, *command: Word) -> Cost:
    """Time a command under GNU time, which reports its peak resident memory."""
    report = home / "memory.txt"
    seconds = once(home, "/usr/bin/time", "-f", "%M", "-o", report, *command).seconds
    return Cost(seconds, int(report.read_text().split()[-1]) / 1000)


def typical(home: Path, *command: Word, runs: int = 7, stdin: bytes = b"") -> Cost:
    """The median time of a command that can be repeated, after one run that measures its memory."""
    megabytes = with_memory(home, *command).megabytes
    return Cost(statistics.median(once(home, *command, stdin=stdin).seconds for _ in range(runs)), megabytes)


def faster(what: str, ours: Cost, peer: Cost, at_least: float) -> None:
    ratio = peer.seconds / ours.seconds
    verdict(what, f"{ratio:.1f}x faster ({ours} beside {peer})", f"at least {at_least}x", ratio >= at_least)


def costs(what: str, ours: Cost, base: Cost, at_most: float, megabytes: int | None = None) -> None:
    ratio = ours.seconds / base.seconds
    target = f"at most {at_most}x" + (f", under {megabytes} MB" if megabytes else "")
    is_met = ratio <= at_most and (megabytes is None or ours.megabytes < megabytes)
    verdict(what, f"{ratio:.2f}x the cost ({ours} beside {base})", target, is_met)


def verdict(what: str, figure: str, target: str, is_met: bool) -> None:
    print(f"{'met ' if is_met else 'MISS'}  {what}: {figure}; target {target}", flush=True)


def at_least(what: str, figure: float, target: float) -> None:
    verdict(what, f"{figure:.3f}", f"at least {target:.3f}", round(figure, 3) >= round(target, 3))


def at_most(what: str, figure: float, target: float) -> None:
    verdict(what, f"{figure:.3f}", f"at most {target:.3f}", round(figure, 3) <= round(target, 3))
