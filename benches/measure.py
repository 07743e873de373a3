"""Timing whole processes in a scratch home, and printing each figure beside its target."""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Word = str | Path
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
    kit: Path
    scratch: Path
    model_policy: Path | None

    def home(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def corpus(self, folder: Path, *options: str) -> Path:
        """Write a library of real skills."""
        command: list[Word] = [sys.executable, self.kit / "bench/corpus.py", folder, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        # Writing it back to disk must not be charged to whichever program syncs first.
        os.sync()
        return folder

    def kit_module(self, name: str) -> Any:
        sys.path.append(str(self.kit / "bench"))
        return importlib.import_module(name)

    @property
    def peer(self) -> tuple[Word, Word]:
        return sys.executable, self.kit / "bench/peer_bm25s.py"

    def peer_query(self, home: Path, root: Path) -> Cost:
        """One query of the routing peer, whose index is built beforehand."""
        once(home, *self.peer, "index", root, home / "index")
        (home / "query.txt").write_text(f"{TASK}\n")
        return typical(home, *self.peer, "route", home / "index", home / "query.txt")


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
