"""What `check-new` makes of labelled pairs, and how many deliberate siblings `duplicates` would block.

The shipped weights were fitted on these pairs. fit_duplicates.py prints the cross-validated figures.
"""

from collections import defaultdict
from statistics import mean

from corpus import Corpus, write_library
from duplicate_cases import Pair, labelled, model_labelled
from measure import Bench, at_least, at_most
from program import Program, scratch_library


def is_blocked(curator: Program, pair: Pair) -> bool:
    """The other skill is alone in its library, since a judgement does not depend on the rest."""
    with scratch_library([pair.b]) as (root, _):
        [draft] = write_library(root.with_name("drafts"), [pair.a])
        [answer] = curator.ask(root, "check-new", root.with_name("drafts") / draft)
    return any(match["level"] == "duplicate" for match in answer["matches"])


def blocked_siblings(curator: Program, corpus: Corpus) -> float:
    blocked: set[str] = set()
    for shipped in corpus.maintained():
        with scratch_library(shipped) as (root, ids):
            [answer] = curator.ask(root, "duplicates")
        for pair in answer["pairs"]:
            a, b = (corpus.by_id[ids[pair[side]]] for side in "ab")
            if pair["level"] == "duplicate" and a["name"] != b["name"]:
                blocked |= {a["id"], b["id"]}
    return len(blocked) / sum(map(len, corpus.maintained()))


def measure(curator: Program, corpus: Corpus) -> None:
    judged = [(pair, is_blocked(curator, pair)) for pair in labelled(corpus)]
    if judged:
        at_least(
            "duplicates, precision", mean(pair.is_duplicate for pair, blocked in judged if blocked), 0.97
        )
        at_least("duplicates, recall", mean(blocked for pair, blocked in judged if pair.is_duplicate), 0.92)
    at_most("deliberate siblings blocked", blocked_siblings(curator, corpus), 0.03)
    kinds = defaultdict(list)
    for pair, blocked in judged + [(pair, is_blocked(curator, pair)) for pair in model_labelled(corpus)]:
        kinds[f"{'duplicate' if pair.is_duplicate else 'distinct'}, {pair.kind}"].append(blocked)
    for kind, marks in sorted(kinds.items()):
        print(f"      {kind}: {sum(marks)} of {len(marks)} blocked")


def run(bench: Bench, corpus: Corpus) -> None:
    measure(Program(bench.curator), corpus)
