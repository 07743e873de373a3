"""Whether the `spec-` findings agree with skills-ref, the rate of secrets, and whether drafts hurt routing."""

import importlib
from collections import Counter
from pathlib import Path
from typing import Any

from corpus import Corpus
from measure import Bench, at_most, verdict
from program import Program, scratch_library
from routing_cases import authors_tasks
from routing_quality import hits

# By how skills-ref words each error. Any other is about the name.
RULES = {
    "SKILL.md": "spec-frontmatter",
    "Invalid YAML": "spec-yaml",
    "Unexpected fields": "spec-fields",
    "Description": "spec-description",
    "Field 'description'": "spec-description",
    "Missing required field in frontmatter: description": "spec-description",
    "Compatibility": "spec-compatibility",
    "Field 'compatibility'": "spec-compatibility",
}


def rule_of(error: str) -> str:
    return next((rule for opening, rule in RULES.items() if error.startswith(opening)), "spec-name")


def agreement(root: Path, skills: list[Any]) -> None:
    validate = importlib.import_module("skills_ref").validate
    differences: Counter[str] = Counter()
    for skill in skills:
        ours = {it["rule"] for it in skill["findings"] if it["rule"].startswith("spec-")}
        theirs = {rule_of(error) for error in validate(root / skill["path"])}
        if ours != theirs:
            differences[f"{sorted(ours)} where skills-ref has {sorted(theirs)}"] += 1
    same = len(skills) - differences.total()
    figure = f"{same:,} of {len(skills):,}"
    verdict("same rules broken as by skills-ref", figure, "at least 99%", same >= 0.99 * len(skills))
    for difference, count in differences.most_common():
        print(f"      {count}: {difference}")


def run(bench: Bench, corpus: Corpus) -> None:
    curator, tasks = Program(bench.curator), authors_tasks(corpus)
    with scratch_library(corpus.skills) as (root, ids):
        before = sum(hits(curator, root, ids, tasks))
        [audit] = curator.ask(root, "audit", "--propose")
        agreement(root, audit["skills"])
        with_secret = [any(it["rule"] == "secret" for it in skill["findings"]) for skill in audit["skills"]]
        at_most(f"skills with a secret ({sum(with_secret)})", sum(with_secret) / len(with_secret), 0.01)
        curator.ask(root, "accept", "--kind", "describe")
        after = sum(hits(curator, root, ids, tasks))
    figure = f"{after} of {len(tasks)}, from {before}"
    verdict(f"Hit@1 after accepting {len(audit['proposals']):,} drafts", figure, "no fewer", after >= before)
