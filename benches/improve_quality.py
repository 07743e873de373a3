"""What `improve --description` gains with no model, on queries that neither training nor its gate saw."""

import json
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from measure import Bench

LIBRARY_SIZE = 784
# Two thirds of a skill's queries become its evals, which `improve` halves again.
FEWEST_QUERIES = 6
SEEDS = range(3)


def hits(bench: Bench, root: Path, ids: dict[str, str], queries: list[Any]) -> list[bool]:
    batch = root.parent / "batch.txt"
    batch.write_text("".join(" ".join(it["query"].split()) + "\n" for it in queries))
    routes = bench.kit_module("corpus").ask(bench.curator, root, "route", "--batch", str(batch))
    chosen = [route["primary"] and ids[route["primary"]["path"]] for route in routes]
    return [skill in query["relevant"] for skill, query in zip(chosen, queries, strict=True)]


def library(skills: list[Any], queries: list[Any]) -> list[Any]:
    """Every skill that has a query, and a fixed choice of others with names of their own."""
    wanted = {skill for query in queries for skill in query["relevant"]}
    chosen = [skill for skill in skills if skill["id"] in wanted]
    names = {skill["name"] for skill in chosen}
    others = list({skill["name"]: skill for skill in skills if skill["name"] not in names}.values())
    return chosen + random.Random(0).sample(others, LIBRARY_SIZE - len(chosen))


def ship_evals(folder: Path, queries: list[Any], seed: int) -> list[Any]:
    """Returns the queries that are kept back."""
    queries, kept_back = random.Random(seed).sample(queries, len(queries)), len(queries) // 3
    evals = [{"query": it["query"], "should_trigger": True} for it in queries[kept_back:]]
    (folder / "evals").mkdir()
    (folder / "evals/triggers.json").write_text(json.dumps(evals))
    return queries[:kept_back]


def change(before: list[bool], after: list[bool]) -> str:
    pairs, count = list(zip(before, after, strict=True)), len(before)
    moves = f"{pairs.count((False, True))} won, {pairs.count((True, False))} lost"
    return f"{sum(before) / count:.3f} to {sum(after) / count:.3f} on {count} ({moves})"


def trial(bench: Bench, skills: list[Any], queries: list[Any], seed: int) -> None:
    corpus, root = bench.kit_module("corpus"), bench.home() / "library"
    ids, labelled = corpus.write(root, skills), defaultdict(list)
    for query in queries:
        labelled[query["relevant"][0]].append(query)
    pupils = [path for path in ids if len(labelled[ids[path]]) >= FEWEST_QUERIES]
    unseen = [it for path in pupils for it in ship_evals(root / path, labelled.pop(ids[path]), seed)]
    others = [query for rest in labelled.values() for query in rest]
    before, accepted = [hits(bench, root, ids, some) for some in (unseen, others)], 0
    for path in pupils:
        for proposal in corpus.ask(bench.curator, root, "improve", path, "--description")[0]["proposals"]:
            corpus.ask(bench.curator, root, "accept", proposal["id"])
            accepted += 1
    own, rest = map(change, before, [hits(bench, root, ids, some) for some in (unseen, others)])
    print(f"      split {seed}: {accepted} of {len(pupils)} skills got a new description")
    print(
        f"        Hit@1 on their unseen queries: {own}\n        on other skills' queries: {rest}", flush=True
    )


def run(bench: Bench) -> None:
    corpus = bench.kit_module("corpus")
    queries = corpus.rows(bench.kit / "corpus/queries.jsonl")
    skills = library(corpus.skills(), queries)
    for seed in SEEDS:
        trial(bench, skills, queries, seed)
