"""The kit's own scores for routing and duplicates, each beside its target."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import Bench, Word, verdict

# Hit@1 and Recall@3. For a single set, the target is the peer's score with a body weight of 0.25.
ROUTING = {"all": (0.57, 0.70), "trigger": (0.536, 0.716), "task": (0.479, 0.626), "chinese": (0.512, 0.631)}
DUPLICATES = {"precision": 0.90, "recall": 0.85, "noticed": 0.95}


def score(bench: Bench, script: str, curator: Path, *options: str) -> Any:
    command: list[Word] = [sys.executable, bench.kit / "bench" / script, curator, *options]
    return json.loads(subprocess.check_output(command))


def at_least(what: str, figure: float, target: float) -> None:
    verdict(what, f"{figure:.3f}", f"at least {target:.3f}", figure >= round(target, 3))


def run(bench: Bench) -> None:
    routed = score(bench, "routing.py", bench.curator)
    for group, targets in ROUTING.items():
        for figure, target in zip(("hit@1", "recall@3"), targets, strict=True):
            at_least(f"routing {figure}, {group}", routed[group][figure], target)

    usual, tiny = (score(bench, "duplicates.py", bench.curator, "--size", size) for size in ("300", "5"))
    for figure, target in DUPLICATES.items():
        at_least(f"duplicates, {figure}", usual[figure], target)
    verdict("false blocks", usual["false_blocks"], "at most 0.07", usual["false_blocks"] <= 0.07)
    for figure in ("precision", "recall"):
        at_least(f"duplicates among five skills, {figure}", tiny[figure], usual[figure] - 0.05)
