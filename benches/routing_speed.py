"""`route` beside two-field BM25 on bm25s, and how it grows with the library."""

import shutil
import statistics
from pathlib import Path

from measure import PEER, TASK, Bench, Cost, Word, costs, faster, once, typical
from program import one_a_line

USUAL_SIZE = 784


def cold(home: Path, cache: Path, *command: Word) -> Cost:
    def afresh() -> float:
        shutil.rmtree(cache, ignore_errors=True)
        return once(home, *command).seconds

    return Cost(statistics.median(afresh() for _ in range(5)), 0)


def beside_peer(bench: Bench) -> None:
    home = bench.home()
    root, batch = bench.library(home / "library", USUAL_SIZE), home / "tasks.txt"
    route = (bench.curator, "route", "--json", "--root", root)
    peer = cold(home, home / "index", *PEER, "index", root, home / "index")
    faster("cold index", cold(home, home / ".cache", *route, TASK), peer, 2)
    faster("one query, 784 skills", typical(home, *route, TASK, runs=31), bench.peer_query(home, root), 40)
    batch.write_text(one_a_line(it["description"][:200] for it in bench.skills(USUAL_SIZE)), encoding="utf-8")
    peer = typical(home, *PEER, "route", home / "index", batch)
    faster("784 queries", typical(home, *route, "--batch", batch), peer, 1)


def one_query(bench: Bench, size: int) -> list[Cost]:
    """With the check of the index against the library, and without it."""
    home = bench.home()
    route = (bench.curator, "route", "--json", "--root", bench.library(home / "library", size), TASK)
    once(home, *route)
    return [typical(home, *route, *options, runs=31) for options in ((), ("--no-refresh",))]


def run(bench: Bench) -> None:
    beside_peer(bench)
    small, large = (one_query(bench, size) for size in (1000, 10_000))
    for what, cost, base in zip(("one query", "with --no-refresh"), large, small, strict=True):
        costs(f"{what}, from 1,000 skills to 10,000", cost, base, at_most=3, megabytes=100)
