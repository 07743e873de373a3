"""`route` beside two-field BM25 on bm25s, and how often it picks a skill that its author ruled out."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Any

from measure import TASK, Bench, Cost, Word, costs, faster, once, typical, verdict


def rows(bench: Bench, name: str) -> list[Any]:
    return [json.loads(line) for line in (bench.kit / "corpus" / name).read_text().splitlines()]


def batch(file: Path, cases: list[Any]) -> Path:
    file.write_text("".join(" ".join(case["query"].split()) + "\n" for case in cases))
    return file


def cold(home: Path, cache: Path, *command: Word) -> Cost:
    def afresh() -> float:
        shutil.rmtree(cache, ignore_errors=True)
        return once(home, *command).seconds

    return Cost(statistics.median(afresh() for _ in range(5)), 0)


def ruled_out(bench: Bench, home: Path) -> None:
    root, cases = home / "whole", rows(bench, "negatives.jsonl")
    corpus = bench.kit_module("corpus")
    ids = corpus.write(root, corpus.skills())
    queries = batch(home / "negatives.txt", cases)
    once(home, *bench.peer, "index", root, home / "whole-index")
    peer = subprocess.check_output([*bench.peer, "route", home / "whole-index", queries, "1.0"])
    ours = corpus.ask(bench.curator, root, "route", "--batch", str(queries))
    counts = [
        sum(
            bool(a["primary"]) and ids[a["primary"]["path"]] in c["not_relevant"]
            for a, c in zip(some, cases, strict=True)
        )
        for some in (ours, [json.loads(line) for line in peer.splitlines()])
    ]
    figure = f"{counts[0]} of {len(cases)} beside {counts[1]}"
    verdict("primary is the ruled-out skill", figure, "fewer than the peer", counts[0] < counts[1])


def run(bench: Bench) -> None:
    home = bench.home()
    root, queries = bench.corpus(home / "library"), batch(home / "queries.txt", rows(bench, "queries.jsonl"))
    route = (bench.curator, "route", "--json", "--root")
    faster(
        "one query, 784 skills", typical(home, *route, root, TASK, runs=31), bench.peer_query(home, root), 20
    )
    peer = cold(home, home / "index", *bench.peer, "index", root, home / "index")
    faster("cold index", cold(home, home / ".cache", *route, root, TASK), peer, 2)
    peer = typical(home, *bench.peer, "route", home / "index", queries)
    faster("782 queries", typical(home, *route, root, "--batch", queries), peer, 1)
    ruled_out(bench, home)

    huge = bench.corpus(home / "huge", "--size", "80000")
    once(home, *route, huge, TASK)
    small, large = (typical(home, *route, it, "--no-refresh", TASK, runs=31) for it in (root, huge))
    costs("one query, from 784 skills to 80,000", large, small, at_most=3, megabytes=100)
