"""The whole audit beside skills-ref merely validating, and how it grows with the library."""

import shutil
import statistics
import sys
from pathlib import Path

from measure import Bench, Cost, costs, faster, once, typical

VALIDATE = """
import pathlib, sys, skills_ref
for file in pathlib.Path(sys.argv[1]).glob("*/*/SKILL.md"):
    skills_ref.validate(file.parent)
"""


def cold_and_warm(bench: Bench, root: Path, runs: int) -> tuple[Cost, Cost]:
    home, command = bench.home(), (bench.curator, "audit", "--json", root)

    def afresh() -> float:
        shutil.rmtree(home / ".cache", ignore_errors=True)
        return once(home, *command).seconds

    return Cost(statistics.median(afresh() for _ in range(runs)), 0), typical(home, *command, runs=runs)


def run(bench: Bench) -> None:
    home = bench.home()
    small, large = (bench.library(home / str(size), size) for size in (1000, 10_000))
    peer = typical(home, sys.executable, "-c", VALIDATE, small, runs=5)
    cold, warm = cold_and_warm(bench, small, runs=5)
    faster("audit of 1,000 skills, cold", cold, peer, 1)
    faster("audit of 1,000 skills, repeated", warm, peer, 3)
    large_cold, large_warm = cold_and_warm(bench, large, runs=3)
    costs("cold audit, from 1,000 skills to 10,000", large_cold, cold, at_most=15)
    costs("repeated audit, from 1,000 skills to 10,000", large_warm, warm, at_most=15)
