"""`improve` against a real llama-server. The model is tiny: this proves the protocol, and no gain."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import pytest

import smollm
from conftest import Home

KEY = "a-key-for-this-test"
# Each half of the split has a task that passes and one that cannot, so the model is asked to reflect.
CAPITALS = {"France": "Paris", "Italy": "Rome", "Japan": "Atlantis", "Spain": "Atlantis"}


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    folder = tmp_path_factory.mktemp("llama")
    model, log = smollm.convert(folder / "smollm.gguf"), folder / "log.txt"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 2048 -n 24 -t 1 -np 1".split()
    command = [os.environ.get("LLAMA_SERVER", "llama-server"), "-m", model, *options]
    env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/health", server, log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_for(url: str, server: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return urllib.request.urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    pytest.fail(f"llama-server did not start:\n{log.read_text()}")


def test_a_training_runs_against_a_real_server(home: Home, endpoint: str) -> None:
    skill = home.skill("capitals", "Name capital cities.", "Answer in one short sentence.")
    before = skill.read_text()
    tasks = [
        {"prompt": f"What is the capital of {country}?", "contains": city}
        for country, city in CAPITALS.items()
    ]
    file = home.write("tasks.json", json.dumps(tasks))
    home.policy(f"[improve]\nendpoint = '{endpoint}'\nmax_calls = 8\nepochs = 1\ntimeout = '300s'")
    refusal = home.curator("improve", "capitals", "--tasks", file, status=2)
    assert "status 401" in refusal["errors"][0]["message"]

    home.env["CURATOR_API_KEY"] = KEY
    result = home.curator("improve", "capitals", "--tasks", file)
    print(result)
    assert (result["before"], result["held_out"]) == (1, 2)
    assert result["calls"] > len(tasks) and result["tokens"] > 0 and result["log"]
    assert skill.read_text() == before
