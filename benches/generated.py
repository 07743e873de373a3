"""Made-up skills for the speed suites. Their sizes, layout and spread of words are like those of real ones."""

import itertools
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from corpus import Row

PROJECT = Path(__file__).parents[1]
MADE_UP_WORDS = 60_000
CHINESE_SHARE = 0.12
# Of the logarithm of a body's length in lines. The median file is about 7 KB.
LINES_MEAN, LINES_SPREAD = 4.3, 0.75
# Lines are drawn from a stock, since writing each one anew would take minutes for a large library.
STOCK_LINES = 50_000


class Language:
    def __init__(self, words: list[str], space: str, rng: random.Random) -> None:
        """`words` are in order of frequency, which falls with rank as it does in real text."""
        self.words, self.space = words, space
        weights = list(itertools.accumulate(1 / rank**1.1 for rank in range(3, len(words) + 3)))
        self.lines = [space.join(rng.choices(words, cum_weights=weights, k=11)) for _ in range(STOCK_LINES)]

    def sentence(self, subject: list[str], rng: random.Random) -> str:
        return f"{rng.choice(self.lines)}{self.space}{rng.choice(subject)}."


def languages(rng: random.Random) -> tuple[Language, Language]:
    """The words come from this project's manual and glossary, with made-up rare ones after them."""
    manual = " ".join(page.read_text(encoding="utf-8") for page in sorted(PROJECT.glob("docs/*.md")))
    glossary = (PROJECT / "src/search/words/chinese.txt").read_text(encoding="utf-8")
    english = [
        word for word, _ in Counter(re.findall("[a-z]{2,}", (manual + glossary).lower())).most_common()
    ]
    syllables = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]
    rare = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(MADE_UP_WORDS)]
    return Language(english + rare, " ", rng), Language(re.findall("[\u4e00-\u9fff]+", glossary), "", rng)


def skills() -> Iterator[Row]:
    """Always the same ones, without end."""
    rng = random.Random(0)
    english, chinese = languages(rng)
    for number in itertools.count():
        named = rng.sample(english.words[200:6000], 2)
        language = chinese if rng.random() < CHINESE_SHARE else english
        subject = named + rng.sample(language.words[:6000], 10)
        name, description = f"{'-'.join(named)}-{number}", language.sentence(subject, rng)
        description += f" Use when {language.sentence(named, rng)} {' '.join(subject[2:6])}."
        body = []
        for line in range(int(rng.lognormvariate(LINES_MEAN, LINES_SPREAD)) + 3):
            body += [f"\n## {' '.join(rng.sample(subject, 2))}\n"] if line % 8 == 0 else []
            sentence = language.sentence(subject, rng)
            body.append(rng.choice((sentence, f"- {sentence}", f"- {sentence}", f"```\n{sentence}\n```")))
        text = f"---\nname: {name}\ndescription: {description}\n---\n# {name}\n" + "\n".join(body) + "\n"
        yield {"id": name, "name": name, "folder": name, "description": description, "text": text}


def renamed_in_turn(real: list[Row]) -> Iterator[Row]:
    """Real skills with plain names of their own, and then the same ones under new names, without end."""
    plain = {s["name"]: s for s in real if s["text"].startswith(f"---\nname: {s['folder']}\n")}
    pool = [skill for name, skill in plain.items() if re.fullmatch("[a-z0-9-]{5,56}", name or "")]
    random.Random(0).shuffle(pool)
    for turn, skill in ((turn, skill) for turn in itertools.count() for skill in pool):
        name = f"{skill['name']}-{turn}x" if turn else skill["name"]
        yield skill | {"name": name, "folder": name, "text": skill["text"].replace(skill["name"], name, 1)}


def write_hermes_usage(root: Path, chosen: list[Row]) -> None:
    """Every tenth skill has been idle for long enough to be archived."""
    rng, now = random.Random(0), datetime.now(UTC)

    def record(is_idle: bool) -> Row:
        used = now - timedelta(days=rng.uniform(100, 365) if is_idle else rng.uniform(0, 25))
        times = {"created_at": (used - timedelta(days=30)).isoformat(), "last_used_at": used.isoformat()}
        return times | {"created_by": "agent", "state": "active", "use_count": rng.randint(1, 40)}

    usage = {skill["name"]: record(number % 10 == 0) for number, skill in enumerate(chosen)}
    (root / ".usage.json").write_text(json.dumps(usage, indent=2))
