"""Write reference.json with sentence-transformers, which the tests themselves do not need.

Each vector is kept whole, as hex of signed bytes; rounding it so costs less than 0.0001 of a cosine.
"""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = [
    "Extract the tables from this PDF.",
    "帮我看看 C 盘为什么满了，哪些能删",
    # The model reads 128 tokens, so only a reader that fails to stop there sees the soup.
    "Open a tunnel through the bastion. " * 16 + "Simmer the onion soup with thyme. " * 20,
    "Ｃafé  naïve 🙂",
]

vectors = SentenceTransformer(MODEL, device="cpu").encode(TEXTS)
rounded = [(vector * 127 / abs(vector).max()).round().astype("int8").tobytes().hex() for vector in vectors]
reference = json.dumps(dict(zip(TEXTS, rounded, strict=True)), ensure_ascii=False, indent=2)
Path(__file__).with_name("reference.json").write_text(reference + "\n", encoding="utf-8")
