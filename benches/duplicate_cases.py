"""Pairs of skills, duplicate or distinct."""

import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from corpus import Corpus, Row, table

SMALL = "---\nname: {}\ndescription: {}\n---\n{}\n"
# How many of its nearest siblings each skill is paired with, by its whole text and by its description.
NEAREST = 3


@dataclass(frozen=True)
class Pair:
    a: Row
    b: Row
    is_duplicate: bool
    kind: str
    weight: float
    # The source repository. All the pairs of a group are held out together.
    group: str


def labelled(corpus: Corpus) -> Iterator[Pair]:
    for pair in corpus.pairs:
        a, b = corpus.by_id[pair["a"]], corpus.by_id[pair["b"]]
        yield Pair(a, b, pair["label"] == "duplicate", f"labelled: {pair['kind']}", 1, b["repo"])


def siblings(corpus: Corpus) -> Iterator[Pair]:
    """Each skill and its nearest neighbours, where one maintainer ships both on purpose."""
    for shipped in corpus.maintained():
        near = set()
        for texts in ([s["text"] for s in shipped], [f"{s['name']} {s['description']}" for s in shipped]):
            vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
            for at, likeness in enumerate((vectors @ vectors.T).toarray()):
                others = [it for it in np.argsort(-likeness) if shipped[it]["name"] != shipped[at]["name"]]
                near |= {(min(at, other), max(at, other)) for other in others[:NEAREST]}
        for a, b in sorted(near):
            yield Pair(shipped[a], shipped[b], False, "sibling", 0.2, shipped[a]["repo"])


def model_labelled(corpus: Corpus) -> Iterator[Pair]:
    """Look-alikes from different repositories under different names, and small skills as agents write them."""
    for label, *places in table("pairs.tsv"):
        a, b = (corpus.by_place[place] for place in places)
        yield Pair(a, b, label == "duplicate", "look-alike", 1 if label == "duplicate" else 0.4, b["repo"])
    for label, place, *draft in table("narrow-skills.tsv"):
        broad = corpus.by_place[place]
        yield Pair(small_skill(*draft), broad, label == "covered", "narrow", 0, broad["repo"])
    small = [(family, job, small_skill(*rest)) for family, job, *rest in table("small-skills.tsv")]
    for (family, job, a), (other_family, other_job, b) in itertools.combinations(small, 2):
        if family == other_family:
            yield Pair(a, b, job == other_job, "small", 1, family)


def small_skill(name: str, description: str, body: str) -> Row:
    return {"id": name, "name": name, "folder": name, "text": SMALL.format(name, description, body)}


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
    return skill | {"name": name, "text": skill["text"].replace(f"name: {skill['name']}", f"name: {name}", 1)}


def without_body(skill: Row) -> Row:
    return {**skill, "text": re.split(r"(?<=\n---)\s", skill["text"], maxsplit=1)[0] + "\n"}


def all_pairs(corpus: Corpus) -> list[Pair]:
    return [*labelled(corpus), *model_labelled(corpus), *constructed(corpus.skills), *siblings(corpus)]
