"""What the embedding model adds to the kit's scores, and what a query costs with it."""

import shlex
from pathlib import Path

from measure import TASK, Bench, once, typical
from quality import at_least, score

CHINESE = "把扫描版 PDF 里的表格提取到电子表格"
BATCH = 100


def with_policy(bench: Bench, policy: Path) -> Path:
    """The kit's scripts take a program, and no options for it."""
    wrapper = bench.scratch / "curator"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, (bench.curator, "--config", policy)))} "$@"\n')
    wrapper.chmod(0o755)
    return wrapper


def query_cost(bench: Bench, curator: Path) -> None:
    home = bench.home()
    route = (curator, "route", "--root", bench.corpus(home / "library"))
    cold = typical(home, *route, CHINESE)
    (home / "batch.txt").write_text("".join(f"{CHINESE} {number}\n" for number in range(BATCH + 1)))
    warm = (once(home, *route, "--batch", home / "batch.txt").seconds - cold.seconds) / BATCH
    print(f"      a query that loads the model: {cold}; each further one: {warm * 1000:.0f} ms")
    print(f"      a query that words can answer: {typical(home, *route, TASK)}")


def run(bench: Bench) -> None:
    if bench.model_policy is None:
        return print("      the meaning suite is left out: it needs --model-policy")
    curator = with_policy(bench, bench.model_policy)
    words, both = (score(bench, "routing.py", it) for it in (bench.curator, curator))
    for group in words:
        at_least(f"hit@1 with the model, {group}", both[group]["hit@1"], words[group]["hit@1"] - 0.01)
    target = words["chinese"]["recall@3"] + 0.04
    at_least("recall@3 with the model, chinese", both["chinese"]["recall@3"], target)
    judged = score(bench, "duplicates.py", curator)
    at_least("duplicates with the model, precision", judged["precision"], 0.93)
    at_least("duplicates with the model, recall", judged["recall"], 0.88)
    query_cost(bench, curator)
