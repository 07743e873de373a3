"""What `improve --description` gains with no model, on queries that neither training nor its gate saw."""

import json
import random
from collections import defaultdict
from pathlib import Path

from corpus import Corpus, Row, write_library
from measure import Bench
from program import Program
from routing_cases import Task, authors_tasks
from routing_quality import hits

LIBRARY_SIZE = 784
# Two thirds of a skill's queries become its evals, which `improve` halves again.
FEWEST_QUERIES = 6
SEEDS = range(3)


def library(skills: list[Row], queries: list[Task]) -> list[Row]:
    """Every skill that has a query, and a fixed choice of others with names of their own."""
    wanted = {skill for query in queries for skill in query.right}
    chosen = [skill for skill in skills if skill["id"] in wanted]
    names = {skill["name"] for skill in chosen}
    others = list({skill["name"]: skill for skill in skills if skill["name"] not in names}.values())
    return chosen + random.Random(0).sample(others, LIBRARY_SIZE - len(chosen))


def ship_evals(folder: Path, queries: list[Task], seed: int) -> list[Task]:
    """Returns the queries that are kept back."""
    queries, kept_back = random.Random(seed).sample(queries, len(queries)), len(queries) // 3
    evals = [{"query": it.text, "should_trigger": True} for it in queries[kept_back:]]
    (folder / "evals").mkdir()
    (folder / "evals/triggers.json").write_text(json.dumps(evals))
    return queries[:kept_back]


def change(before: list[bool], after: list[bool]) -> str:
    pairs, count = list(zip(before, after, strict=True)), len(before)
    moves = f"{pairs.count((False, True))} won, {pairs.count((True, False))} lost"
    return f"{sum(before) / count:.3f} to {sum(after) / count:.3f} on {count} ({moves})"


def trial(bench: Bench, skills: list[Row], queries: list[Task], seed: int) -> None:
    curator, root = Program(bench.curator), bench.home() / "library"
    ids, labelled = write_library(root, skills), defaultdict(list)
    for query in queries:
        labelled[min(query.right)].append(query)
    trained = [path for path in ids if len(labelled[ids[path]]) >= FEWEST_QUERIES]
    unseen = [it for path in trained for it in ship_evals(root / path, labelled.pop(ids[path]), seed)]
    others = [query for rest in labelled.values() for query in rest]
    before, accepted = [hits(curator, root, ids, some) for some in (unseen, others)], 0
    for path in trained:
        for proposal in curator.ask(root, "improve", path, "--description")[0]["proposals"]:
            curator.ask(root, "accept", proposal["id"])
            accepted += 1
    own, rest = map(change, before, [hits(curator, root, ids, some) for some in (unseen, others)])
    print(f"      split {seed}: {accepted} of {len(trained)} skills got a new description")
    print(
        f"        Hit@1 on their unseen queries: {own}\n        on other skills' queries: {rest}", flush=True
    )


def run(bench: Bench, corpus: Corpus) -> None:
    queries = authors_tasks(corpus)
    skills = library(corpus.skills, queries)
    for seed in SEEDS:
        trial(bench, skills, queries, seed)
