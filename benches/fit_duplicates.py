"""Fit the weights of the duplicate signals, and write src/duplicate/weights.rs.

The signals come from the binary itself, so the fit cannot drift from the product. The figures
printed are cross-validated: each pair is judged by weights that were fitted without its repository.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from corpus import Corpus, Row
from duplicate_cases import Pair, all_pairs, without_body
from fitting import FOLDS, Array, arguments, folds, kept, variant, write_model
from program import Program, scratch_library

AGAINST = ["family", "series", "own-both", "own-rare", "own-described", "mention", "contrasted"]
BRIEF = ["text", "rare-text", "heading", "translated", "contained", *AGAINST]
FULL = [*BRIEF, "covered", "copied", "length", "author", "short"]
MODELS = {
    "FULL": FULL,
    "FULL_WITH_MEANING": [*FULL, "meaning"],
    "BRIEF": BRIEF,
    "BRIEF_WITH_MEANING": [*BRIEF, "meaning"],
}
# Each cut-off is the lowest that blocks no more than this share of deliberate siblings.
FALSE_BLOCKS = 0.03
NOTICED = 0.97
# In log-odds. The cut-off is high to spare long siblings, whose texts overlap by chance; short ones do not.
# Too few real pairs are short to fit this.
FOR_SHORT_SKILLS = 1.3
# Any of these makes two skills siblings, as in judge.rs, so the weights are fitted on the other pairs.
SIBLING_SIGNALS = ["language", "product", "step"]


@dataclass
class Cases:
    pairs: list[Pair]
    signals: list[Row]
    # How many skills the maintainers of the siblings ship.
    shipped: int

    def columns(self, names: list[str]) -> Array:
        return np.array([[row[name] for name in names] for row in self.signals])

    def labels(self, field: str) -> Array:
        return np.array([getattr(pair, field) for pair in self.pairs])

    def are_siblings(self) -> Array:
        return np.array((self.columns(SIBLING_SIGNALS) >= 0.5).any(1))

    def decided(self, odds: Array) -> Array:
        return np.where(self.are_siblings(), -np.inf, odds)

    def cut_off(self, odds: Array, false_blocks: float) -> float:
        worst: dict[str, float] = defaultdict(lambda: -np.inf)
        for pair, own in zip(self.pairs, self.decided(odds), strict=True):
            for skill in (pair.a, pair.b) if pair.kind == "sibling" else ():
                worst[skill["id"]] = max(worst[skill["id"]], own)
        return sorted(worst.values(), reverse=True)[int(false_blocks * self.shipped)] + 0.005


def fit(cases: Cases, names: list[str], chosen: Array) -> tuple[Array, float]:
    model, chosen = LogisticRegression(C=10, solver="newton-cholesky"), chosen & ~cases.are_siblings()
    is_fitted = np.array(names) != "short"
    values = cases.columns(names)[chosen] * is_fitted
    model.fit(values, cases.labels("is_duplicate")[chosen], cases.labels("weight")[chosen])
    return np.where(is_fitted, model.coef_[0], FOR_SHORT_SKILLS), float(model.intercept_[0])


def out_of_fold(cases: Cases, names: list[str]) -> Array:
    fold_of, odds = folds(cases.labels("group"), cases.labels("weight")), np.zeros(len(cases.pairs))
    for fold in range(FOLDS):
        weights, bias = fit(cases, names, fold_of != fold)
        odds[fold_of == fold] = cases.columns(names)[fold_of == fold] @ weights + bias
    return odds


def report(cases: Cases, names: list[str]) -> None:
    odds, kind, is_duplicate = out_of_fold(cases, names), cases.labels("kind"), cases.labels("is_duplicate")
    labelled = np.char.startswith(kind, "labelled")
    for false_blocks in sorted({0.02, 0.03, 0.04, 0.05, 0.066, FALSE_BLOCKS}):
        called = cases.decided(odds) >= cases.cut_off(odds, false_blocks)
        figures = {
            "precision": is_duplicate[labelled & called],
            "recall": called[labelled & is_duplicate],
            "other name": called[kind == "labelled: independent, other name"],
            "merged": called[kind == "labelled: merged"],
            "look-alikes": called[(kind == "look-alike") & is_duplicate],
            "small": called[(kind == "small") & is_duplicate],
            "small siblings": called[(kind == "small") & ~is_duplicate],
        }
        print(
            f"siblings {false_blocks:.3f} ",
            "  ".join(f"{name} {it.mean():.3f}" for name, it in figures.items()),
        )


def rust(cases: Cases, names: list[str]) -> str:
    values = cases.columns(names)
    weights, bias = fit(cases, names, np.ones(len(values), bool))
    duplicates = cases.labels("is_duplicate") & (cases.labels("weight") >= 1)
    related_from = np.quantile(values[duplicates] @ np.maximum(weights, 0) + bias, 1 - NOTICED)
    lines = "".join(f"        ({variant(n)}, {w:.2f}),\n" for n, w in zip(names, weights, strict=True))
    return (
        f"    bias: {bias:.2f},\n"
        f"    duplicate_from: {cases.cut_off(values @ weights + bias, FALSE_BLOCKS):.2f},\n"
        f"    related_from: {related_from:.2f},\n    weights: &[\n{lines}    ],\n"
    )


def signals(curator: Program, pairs: list[Pair]) -> list[Row]:
    lines = (json.dumps([(it["name"] or it["folder"], it["text"]) for it in (p.a, p.b)]) for p in pairs)
    with scratch_library([]) as (root, _):
        return curator.ask(root, "model", "signals", stdin="\n".join(lines))


def collect(corpus: Corpus, curator: Program) -> dict[str, Row]:
    whole, shipped = all_pairs(corpus), sum(map(len, corpus.maintained()))
    brief = [replace(pair, a=without_body(pair.a)) for pair in whole]
    kinds = (("FULL", whole), ("BRIEF", brief))
    return {kind: vars(Cases(pairs, signals(curator, pairs), shipped)) for kind, pairs in kinds}


def main() -> None:
    args = arguments(__doc__)
    curator = Program(args.curator, args.model_policy)
    found = kept(args.keep, "duplicates", lambda: collect(Corpus(args.corpus), curator))
    for name, names in MODELS.items():
        cases = Cases(**found[name.split("_")[0]])
        if "meaning" not in names or cases.columns(["meaning"]).any():
            print(name)
            report(cases, names)
            write_model("duplicate/weights.rs", name, rust(cases, names))


if __name__ == "__main__":
    main()
