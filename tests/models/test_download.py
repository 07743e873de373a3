"""`curator model download`, from the real hub and from one on loopback that can go wrong."""

import hashlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from conftest import Home

WEIGHTS = "model.safetensors"
FILES = {
    name: name.encode() for name in ("config.json", "sentence_bert_config.json", "tokenizer.json", WEIGHTS)
}
FOLDER = ".cache/curator/models/owner/tiny"


class Hub(ThreadingHTTPServer):
    """Publishes the hashes of FILES, whatever it serves."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.served = dict(FILES)
        self.fetched: list[str] = []


class Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        name = Path(self.path).name
        if self.path.startswith("/store/"):
            self.answer(200, {"ETag": '"the store has its own"'})
        elif not self.path.startswith("/owner/tiny/resolve/main/"):
            self.answer(404, {})
        elif name == WEIGHTS:
            digest = hashlib.sha256(FILES[name]).hexdigest()
            self.answer(302, {"X-Linked-ETag": f'"{digest}"', "Location": f"/store/{name}"})
        else:
            digest = hashlib.sha1(b"blob %d\0%s" % (len(FILES[name]), FILES[name])).hexdigest()
            self.answer(200, {"ETag": f'W/"{digest}"'})

    def do_GET(self) -> None:
        name = Path(self.path).name
        if name == WEIGHTS and not self.path.startswith("/store/"):
            return self.do_HEAD()
        self.server.fetched.append(name)
        self.answer(200, {}, self.server.served[name])

    def answer(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(body)), "Connection": "close"}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def hub(home: Home) -> Iterator[Hub]:
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        home.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
        home.embed_with("owner/tiny")
        yield hub
        hub.shutdown()


def on_disk(home: Home) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (home.path / FOLDER).iterdir()}


def test_the_recommended_model_comes_from_the_real_hub(model: Path) -> None:
    assert {file.name for file in model.iterdir()} == set(FILES)
    assert (model / WEIGHTS).stat().st_size > 400_000_000


@pytest.mark.parametrize("name", [WEIGHTS, "config.json"])
def test_a_corrupted_file_is_refused_and_a_later_try_succeeds(home: Home, hub: Hub, name: str) -> None:
    hub.served[name] = FILES[name].upper()
    complaint = home.curator("model", "download", status=2)["errors"][0]["message"]
    assert name in complaint and "its hash is" in complaint
    assert on_disk(home).items() < FILES.items()
    hub.served[name] = FILES[name]
    home.curator("model", "download")
    assert on_disk(home) == FILES


def test_a_second_download_fetches_only_what_is_damaged(home: Home, hub: Hub) -> None:
    home.curator("model", "download")
    home.write(f"{FOLDER}/{WEIGHTS}", "cut")
    home.curator("model", "download")
    assert hub.fetched == [*FILES, WEIGHTS]
    assert on_disk(home) == FILES


def test_an_unknown_model_is_reported(home: Home, hub: Hub) -> None:
    home.embed_with("owner/typo")
    assert "404" in home.curator("model", "download", status=2)["errors"][0]["message"]


def test_nothing_else_downloads(home: Home, hub: Hub) -> None:
    home.skill("pdf-tables", "Extract tables from PDF files.", "Use pdfplumber.")
    home.curator("route", "提取表格")
    home.curator("run")
    home.curator("model", "embed", "hello", status=2)
    assert hub.fetched == []
