"""What living inside Claude Code costs: a hook with nothing to do, and reading 1 GB of transcripts."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from measure import Bench, costs, once, typical, with_memory

Row = dict[str, Any]
TRANSCRIPT_BYTES = 10**9
SKILLS = 100


class Sessions:
    """Makes up sessions in the rows of Claude Code 2.1. Each lists every skill, and half of them use one."""

    def __init__(self, root: Path) -> None:
        self.random = random.Random(0)
        self.skills = sorted(file.parent for file in root.glob("*/SKILL.md"))
        self.uses: Counter[str] = Counter()
        self.time = datetime.now(UTC) - timedelta(days=40)
        sources = sorted(Path(os.__file__).parent.glob("*.py"))
        self.code = "".join(source.read_text(errors="replace") for source in sources)

    def text(self, length: int) -> str:
        start = self.random.randrange(len(self.code) - length)
        return self.code[start : start + length]

    def call(self, tool: str, arguments: Row, output: str, result: Row) -> Iterator[Row]:
        call = f"toolu_{uuid4().hex}"
        use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        answer = {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call, "content": output}],
        }
        said = {"type": "text", "text": self.text(300)}
        yield {"type": "assistant", "message": {"role": "assistant", "content": [said, use]}}
        yield {"type": "call-started", "toolUseId": call, "name": tool, "input": arguments}
        yield {"type": "user", "message": answer, "toolUseResult": result}
        if tool == "Skill":
            skill = self.skills[0].with_name(arguments["skill"])
            body = f"Base directory for this skill: {skill}\n\n{(skill / 'SKILL.md').read_text()}"
            message = {"role": "user", "content": [{"type": "text", "text": body}]}
            yield {"type": "user", "isMeta": True, "sourceToolUseID": call, "message": message}
        yield {"type": "api-request-blob", "hash": uuid4().hex, "message": answer}

    def rows(self) -> Iterator[Row]:
        listing = "\n".join(f"- {skill.name}: {self.text(200)}" for skill in self.skills)
        yield {"type": "user", "message": {"role": "user", "content": self.text(200)}}
        yield {"type": "attachment", "attachment": {"type": "skill_listing", "content": listing}}
        yield {"type": "api-request-blob", "message": {"role": "system", "content": listing}}
        yield {
            "type": "api-request-shape",
            "shape": {"system": [{"type": "text", "text": self.text(40_000)}]},
        }
        if self.random.random() < 0.5:
            name = self.random.choice(self.skills).name
            self.uses[name] += 1
            result = {"success": True, "commandName": name}
            yield from self.call("Skill", {"skill": name}, f"Launching skill: {name}", result)
        for _ in range(self.random.randrange(5, 150)):
            output = self.text(min(int(self.random.lognormvariate(7.3, 1.2)), 30_000))
            if self.random.random() < 0.5:
                yield from self.call("Bash", {"command": self.text(80)}, output, {"stdout": output})
            else:
                yield from self.call(
                    "Read", {"file_path": "/p/app.py"}, output, {"file": {"content": output}}
                )

    def write(self, project: Path) -> int:
        session = str(uuid4())
        self.time += timedelta(minutes=20)
        # A session that went past midnight could count twice.
        if self.time.hour == 23:
            self.time += timedelta(hours=1)
        project.mkdir(parents=True, exist_ok=True)
        with (project / f"{session}.jsonl").open("wb") as file:
            for row in self.rows():
                self.time += timedelta(seconds=1)
                stamp = self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
                row |= {"uuid": str(uuid4()), "timestamp": stamp, "cwd": "/p", "sessionId": session}
                line = json.dumps({"isSidechain": False} | row, separators=(",", ":"), ensure_ascii=False)
                file.write(f"{line}\n".encode())
            return file.tell()


def claude_home(bench: Bench) -> Path:
    home = bench.home()
    root = home / ".claude/skills"
    root.mkdir(parents=True)
    for file in sorted(bench.library(home / "grouped", SKILLS).glob("*/*/SKILL.md")):
        file.parent.rename(root / file.parent.name)
    once(home, bench.curator, "run", "--library", "claude")
    return home


def expect_uses(bench: Bench, home: Path, expected: Counter[str]) -> None:
    command = (str(bench.curator), "list", "--library", "claude", "--json")
    skills = json.loads(subprocess.check_output(command, env={"HOME": str(home)}, cwd=home))["skills"]
    found = Counter({skill["path"]: skill["uses"] for skill in skills})
    if found != expected:
        sys.exit(f"the curator missed {expected - found} and made up {found - expected}")


def idle_hook(bench: Bench, home: Path) -> None:
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    payload = json.dumps(event | {"session_id": "s", "tool_use_id": "t", "cwd": str(home)}).encode()
    hook = typical(home, bench.curator, "hook", "claude", runs=301, stdin=payload)
    costs("a hook with nothing to do", hook, typical(home, bench.curator, "--version", runs=301), at_most=2)


def read_transcripts(bench: Bench, home: Path) -> None:
    sessions, projects, written = Sessions(home / ".claude/skills"), home / ".claude/projects", 0
    while written < TRANSCRIPT_BYTES:
        written += sessions.write(projects / f"-p{sessions.random.randrange(20)}")
    os.sync()
    grep = typical(home, "grep", "-rc", '"name":"Skill"', projects, runs=3)
    nightly = (bench.curator, "run", "--if-due", "--library", "claude")
    first = with_memory(home, *nightly)
    second = with_memory(home, *nightly)
    expect_uses(bench, home, sessions.uses)
    costs("reading 1 GB of transcripts", first, grep, at_most=3, megabytes=64)
    costs("reading them again", second, first, at_most=1 / 20)


def run(bench: Bench) -> None:
    home = claude_home(bench)
    idle_hook(bench, home)
    read_transcripts(bench, home)
