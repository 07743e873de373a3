"""Fit the weights of the duplicate signals, and write src/duplicate/weights.rs.

The signals come from the binary itself, so the fit cannot drift from the product. The figures
printed are cross-validated: each pair is judged by weights that were fitted without it.
"""

import argparse
import importlib
import json
import random
import re
import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

Row = dict[str, Any]
Floats = NDArray[np.float64]

AGAINST = ["family", "language", "own-both", "own-one", "mention"]
BRIEF = ["text", "heading", "translated", "contained", *AGAINST]
FULL = [*BRIEF, "covered", "copied", "author"]
MODELS = {
    "FULL": FULL,
    "FULL_WITH_MEANING": [*FULL, "meaning"],
    "BRIEF": BRIEF,
    "BRIEF_WITH_MEANING": [*BRIEF, "meaning"],
}
# Each cut-off is the lowest that blocks no more than this share of deliberate siblings.
FALSE_BLOCKS = 0.066
NOTICED = 0.97
FOLDS = 5


@dataclass(frozen=True)
class Pair:
    a: Row
    b: Row
    is_duplicate: bool
    kind: str
    weight: float
    fold_by: str


def labelled(corpus: Any, skills: list[Row]) -> Iterator[Pair]:
    by_id = {s["id"]: s for s in skills + corpus.rows(corpus.DATA / "versions.jsonl.xz")}
    for pair in corpus.rows(corpus.DATA / "pairs.jsonl"):
        b = by_id[pair["b"]]
        yield Pair(by_id[pair["a"]], b, pair["label"] == "duplicate", "labelled", 1, b["name"] or "")


def siblings(skills: list[Row], repos: list[str]) -> Iterator[Pair]:
    """Each skill and its nearest neighbours, where one maintainer ships both on purpose."""
    for repo in repos:
        shipped = [s for s in skills if s["repo"] == repo]
        vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(s["text"] for s in shipped)
        for skill, likeness in zip(shipped, (vectors @ vectors.T).toarray(), strict=True):
            others = [shipped[at] for at in np.argsort(-likeness) if shipped[at]["name"] != skill["name"]]
            for rank, other in enumerate(others[:3]):
                yield Pair(skill, other, False, "sibling", 0.1 if rank == 0 else 0, repo)


def look_alikes(corpus: Any, curator: Path, skills: list[Row], repos: list[str]) -> Iterator[Pair]:
    """The siblings that the binary itself finds close. They only help to place the cut-off."""
    for repo in repos:
        shipped = {s["id"]: s for s in skills if s["repo"] == repo}
        with tempfile.TemporaryDirectory() as home:
            ids = corpus.write(Path(home) / "library", list(shipped.values()))
            [answer] = corpus.ask(curator, Path(home) / "library", "duplicates")
        for pair in answer["pairs"]:
            a, b = shipped[ids[pair["a"]]], shipped[ids[pair["b"]]]
            if pair["score"] > 0.25 and a["name"] != b["name"]:
                yield Pair(a, b, False, "sibling", 0, repo)


def constructed(skills: list[Row]) -> Iterator[Pair]:
    """The easy cases, which the labelled pairs leave out: strangers, name clashes and renamed copies."""
    rng = random.Random(0)
    plain = [s for s in skills if s["name"] and f"name: {s['name']}\n" in s["text"]]
    for number in range(450):
        a, b = rng.sample(plain, 2)
        if number < 300:
            yield Pair(a, b, False, "constructed", 0.2, a["id"])
        elif number < 400:
            yield Pair(renamed(a, b["name"]), b, False, "constructed", 0.1, a["id"])
        else:
            yield Pair(renamed(a, f"my-notes-{number}"), a, True, "constructed", 0.2, a["id"])


def renamed(skill: Row, name: str) -> Row:
    return {**skill, "text": skill["text"].replace(f"name: {skill['name']}\n", f"name: {name}\n", 1)}


def without_body(skill: Row) -> Row:
    return {**skill, "text": re.split(r"(?<=\n---)\s", skill["text"], maxsplit=1)[0] + "\n"}


def signals(corpus: Any, curator: Path, policy: Path, pairs: list[Pair]) -> list[Row]:
    def of_batch(batch: list[Pair]) -> list[Row]:
        with tempfile.TemporaryDirectory() as home:
            root = Path(home) / "library"
            paths = [(f"a{at}/{p.a['folder']}", f"b{at}/{p.b['folder']}") for at, p in enumerate(batch)]
            for pair, places in zip(batch, paths, strict=True):
                for skill, path in zip((pair.a, pair.b), places, strict=True):
                    (root / path).mkdir(parents=True)
                    (root / path / "SKILL.md").write_bytes(skill["text"].encode())
            answers = (corpus.ask(curator, root, "--config", policy, "duplicates", *two) for two in paths)
            return [answer["pairs"][0]["signals"] for [answer] in answers]

    with ThreadPoolExecutor(2) as pool:
        batches = pool.map(of_batch, [pairs[at : at + 40] for at in range(0, len(pairs), 40)])
        return [row for batch in batches for row in batch]


def fit(values: Floats, pairs: list[Pair]) -> tuple[Floats, float]:
    model = LogisticRegression(C=10, max_iter=2000)
    model.fit(values, [p.is_duplicate for p in pairs], sample_weight=[p.weight for p in pairs])
    return model.coef_[0], float(model.intercept_[0])


def out_of_fold(values: Floats, pairs: list[Pair]) -> Floats:
    folds = np.array([zlib.crc32(pair.fold_by.encode()) % FOLDS for pair in pairs])
    odds = np.zeros(len(pairs))
    for fold in range(FOLDS):
        weights, bias = fit(
            values[folds != fold], [p for p, f in zip(pairs, folds, strict=True) if f != fold]
        )
        odds[folds == fold] = values[folds == fold] @ weights + bias
    return odds


def cut_off(odds: Floats, pairs: list[Pair]) -> float:
    worst: dict[str, float] = defaultdict(lambda: -np.inf)
    for pair, own in zip(pairs, odds, strict=True):
        for skill in (pair.a, pair.b) if pair.kind == "sibling" else ():
            worst[skill["id"]] = max(worst[skill["id"]], own)
    return float(np.quantile(list(worst.values()), 1 - FALSE_BLOCKS))


def figures(odds: Floats, pairs: list[Pair]) -> Row:
    is_called = odds >= cut_off(odds, pairs)
    calls = [(p, called) for p, called in zip(pairs, is_called, strict=True) if p.kind == "labelled"]
    renamed_calls = [(p, called) for p, called in calls if p.a["name"] != p.b["name"]]
    return {
        group: {
            "precision": round(np.mean([p.is_duplicate for p, called in some if called]), 3),
            "recall": round(np.mean([called for p, called in some if p.is_duplicate]), 3),
        }
        for group, some in (("all", calls), ("names differ", renamed_calls))
    }


def rust(name: str, values: Floats, pairs: list[Pair]) -> str:
    weights, bias = fit(values, pairs)
    duplicates = [p.kind == "labelled" and p.is_duplicate for p in pairs]
    related_from = np.quantile(values[duplicates] @ np.maximum(weights, 0) + bias, 1 - NOTICED)
    variants = (signal.title().replace("-", "") for signal in MODELS[name])
    lines = "".join(f"        (Signal::{v}, {w:.2f}),\n" for v, w in zip(variants, weights, strict=True))
    return (
        f"\npub const {name}: Model = Model {{\n    bias: {bias:.2f},\n"
        f"    duplicate_from: {cut_off(values @ weights + bias, pairs):.2f},\n"
        f"    related_from: {related_from:.2f},\n    weights: &[\n{lines}    ],\n}};\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path, help="the evaluation kit: a folder with bench/ and corpus/")
    parser.add_argument("policy", type=Path, help="a policy that names the embedding model and its cache")
    parser.add_argument("--curator", type=Path, default=Path("target/release/curator"))
    args = parser.parse_args()
    sys.path.append(str(args.kit / "bench"))
    corpus, repos = importlib.import_module("corpus"), importlib.import_module("duplicates").MAINTAINED
    skills = corpus.skills()
    whole = [*labelled(corpus, skills), *siblings(skills, repos), *constructed(skills)]
    whole += look_alikes(corpus, args.curator, skills, repos)
    brief = [replace(pair, a=without_body(pair.a)) for pair in whole]

    target = Path(__file__).parents[1] / "src/duplicate/weights.rs"
    text = target.read_text().split("\npub const")[0]
    for kind, pairs in (("FULL", whole), ("BRIEF", brief)):
        rows = signals(corpus, args.curator, args.policy.resolve(), pairs)
        if not any(row["meaning"] for row in rows):
            sys.exit("no pair has a meaning: build with --features semantic, and download the model")
        for name in (kind, f"{kind}_WITH_MEANING"):
            values = np.array([[row[signal] for signal in MODELS[name]] for row in rows])
            print(name, json.dumps(figures(out_of_fold(values, pairs), pairs)), flush=True)
            text += rust(name, values, pairs)
    target.write_text(text)


if __name__ == "__main__":
    main()
