"""Time and memory as a library grows, and after three years of nightly runs."""

import json
import random
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measure import TASK, Bench, Cost, costs, once, typical, verdict, with_memory

READERS = (("status",), ("log",), ("route", TASK), ("check-new", "--description", TASK))
NIGHTS = 3 * 365


def by_size(bench: Bench) -> None:
    for size in (100, 1000, 10_000):
        home = bench.hermes_home(size)
        run = (bench.curator, "run", "--library", "hermes")
        figures = {"first run": with_memory(home, *run), "idle run": typical(home, *run, runs=3)}
        figures |= {words[0]: typical(home, bench.curator, *words, runs=5) for words in READERS}
        print(f"      {size:,} skills: " + "; ".join(f"{what} {cost}" for what, cost in figures.items()))


def one_day(root: Path, today: datetime, rng: random.Random, popular: list[Path]) -> None:
    """Ten uses, as Hermes records them, and on most days an edit."""
    usage = json.loads((root / ".usage.json").read_text())
    for name in rng.choices(list(usage), [1 / rank for rank in range(1, len(usage) + 1)], k=10):
        usage[name] |= {"use_count": usage[name]["use_count"] + 1, "last_used_at": today.isoformat()}
    (root / ".usage.json").write_text(json.dumps(usage))
    if (file := rng.choice(popular)).exists():
        file.write_bytes(file.read_bytes() + f"\nA note of {today:%F}.\n".encode())


def megabytes(folder: Path) -> float:
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) / 1000


def three_years(bench: Bench) -> None:
    home, rng, today = bench.hermes_home(200), random.Random(0), datetime.now(UTC)
    root = home / ".hermes/skills"
    popular = sorted(root.rglob("SKILL.md"))[:50]

    def readers() -> list[Cost]:
        return [typical(home, bench.curator, "--now", f"{today:%F}", *it, runs=21) for it in READERS[:3]]

    once(home, bench.curator, "init")
    once(home, bench.curator, "run")
    first, size = readers(), megabytes(home / ".local")
    for _ in range(NIGHTS):
        today += timedelta(days=1)
        one_day(root, today, rng, popular)
        once(home, bench.curator, "--now", today.isoformat(), "route", TASK)
        once(home, bench.curator, "--now", today.isoformat(), "run", "--if-due")
    for words, now, then in zip(READERS, readers(), first, strict=False):
        costs(f"{words[0]} after three years", now, then, at_most=1.5)
    grown = megabytes(home / ".local")
    verdict("stores after three years", f"{grown:.1f} MB beside {size:.1f} MB", "under 20 MB", grown < 20)


def run(bench: Bench) -> None:
    by_size(bench)
    three_years(bench)
