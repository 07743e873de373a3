"""The peer for routing: BM25 on bm25s, over the frontmatter and over the body.

peer.py index LIBRARY FOLDER     stores an index
peer.py route FOLDER TASKS       prints the path of the best skill for each line of TASKS
"""

import json
import re
import sys
from pathlib import Path

import bm25s
import numpy as np
import Stemmer
from bm25s.stopwords import STOPWORDS_EN

FIELDS = ("frontmatter", "body")
STOP_WORDS = set(STOPWORDS_EN)
STEMMER = Stemmer.Stemmer("english")


def terms(text: str) -> list[str]:
    words = [word for word in re.findall("[a-z0-9]{2,}", text.lower()) if word not in STOP_WORDS]
    return [*STEMMER.stemWords(words), *re.findall("(?=([\u3400-\u9fff]{2}))", text)]


def index(library: Path, folder: Path) -> None:
    files = sorted(library.rglob("SKILL.md"))
    parts = [file.read_text(encoding="utf-8").partition("\n---")[::2] for file in files]
    for at, field in enumerate(FIELDS):
        ranker = bm25s.BM25()
        ranker.index([terms(texts[at]) or ["?"] for texts in parts], show_progress=False)
        ranker.save(folder / field)
    (folder / "paths.json").write_text(json.dumps([str(it.parent.relative_to(library)) for it in files]))


def route(folder: Path, tasks: Path) -> None:
    paths = json.loads((folder / "paths.json").read_text())
    rankers = [bm25s.BM25.load(folder / field, mmap=True) for field in FIELDS]
    for task in tasks.read_text(encoding="utf-8").splitlines():
        wanted, scores = terms(task), np.zeros(len(paths))
        for ranker in rankers:
            known = [term for term in wanted if term in ranker.vocab_dict]
            scores += ranker.get_scores(known) if known else 0
        print(paths[scores.argmax()])


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("index", "route"):
        sys.exit(__doc__)
    (index if sys.argv[1] == "index" else route)(Path(sys.argv[2]), Path(sys.argv[3]))
