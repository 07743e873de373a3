"""What the embedding model adds to routing in Chinese and to the gate, and what a query costs with it."""

from pathlib import Path

import duplicates_quality
from corpus import Corpus, is_chinese
from measure import TASK, Bench, once, typical, verdict
from program import Program, scratch_library
from routing_cases import authors_tasks, written_tasks
from routing_quality import by_kind, primaries

CHINESE = "把扫描版 PDF 里的表格提取到电子表格"
BATCH = 100


def routing_gain(words: Program, model: Program, corpus: Corpus) -> None:
    tasks = [it for it in (*authors_tasks(corpus), *written_tasks(corpus)) if is_chinese(it.text)]
    with scratch_library(corpus.skills) as (root, ids):
        picks = (primaries(curator, root, ids, [it.text for it in tasks]) for curator in (words, model))
        before, after = (by_kind(tasks, it) for it in picks)
    for kind, figure in after.items():
        verdict(
            f"Hit@1 with the model, {kind}",
            f"{figure:.3f}",
            f"above {before[kind]:.3f}",
            figure > before[kind],
        )


def query_cost(bench: Bench, policy: Path) -> None:
    home = bench.home()
    route = (bench.curator, "--config", policy, "route", "--root", bench.library(home / "library", 784))
    cold = typical(home, *route, CHINESE)
    (home / "batch.txt").write_text("".join(f"{CHINESE} {number}\n" for number in range(BATCH + 1)))
    warm = (once(home, *route, "--batch", home / "batch.txt").seconds - cold.seconds) / BATCH
    print(f"      a query that loads the model: {cold}; each further one: {warm * 1000:.0f} ms")
    print(f"      a query in English: {typical(home, *route, TASK)}")


def run(bench: Bench, corpus: Corpus) -> None:
    if bench.model_policy is None:
        return print("      the meaning suite is left out: it needs --model-policy")
    model = Program(bench.curator, bench.model_policy)
    routing_gain(Program(bench.curator), model, corpus)
    duplicates_quality.measure(model, corpus)
    query_cost(bench, bench.model_policy)
