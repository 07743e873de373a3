"""The real agents, each run for one turn in a scratch home against the scripted model."""

import json
import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from conftest import CURATOR, Home, Library
from model import Call, Model

NPM_PROGRAMS = Path(__file__).absolute().parent / "node_modules/.bin"


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def answers(value: Any, call: Call) -> Iterator[Any]:
    """The parts of a request that hold the result of a call, in any protocol."""
    if isinstance(value, dict):
        if call.id in (value.get("tool_use_id"), value.get("tool_call_id"), value.get("call_id")):
            yield value.get("content") or value.get("output")
        if call.id in value.get("functionResponse", {}).get("id", ""):
            yield value["functionResponse"]["response"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from answers(item, call)


class Agent(Library, ABC):
    host: str
    library: str
    folder: str
    hooks_file: str

    def __init__(self, home: Home, model: Model) -> None:
        super().__init__(home, self.folder)
        self.model = model
        # Whatever traffic a setting fails to switch off goes to the model, which refuses it.
        home.env |= {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        node = shutil.which("node")
        assert node, "most agents need Node.js"
        home.env["PATH"] = os.pathsep.join([str(Path(node).parent), home.env["PATH"]])
        self.set_up()

    @abstractmethod
    def set_up(self) -> None: ...

    @abstractmethod
    def command(self, prompt: str) -> list[str | Path]: ...

    @abstractmethod
    def shell(self, script: str) -> Call: ...

    @abstractmethod
    def read(self, file: Path) -> Call: ...

    @abstractmethod
    def create(self, name: str, text: str) -> Call: ...

    @abstractmethod
    def rewrite(self, name: str, text: str) -> list[Call]: ...

    @abstractmethod
    def load(self, name: str) -> Call: ...

    def file(self, name: str) -> Path:
        return self.root / name / "SKILL.md"

    def write_settings(self, path: str, text: str) -> None:
        file = self.home.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def curator(self, *args: str) -> Any:
        return json.loads(self.home.run(CURATOR, "--library", self.library, "--json", *args))

    def connect(self, *options: str) -> None:
        self.home.run(CURATOR, "connect", self.host, *options)

    def turn(self, *calls: Call, prompt: str = "Go on.") -> str:
        """Runs a session in which the model makes these calls. Gives the text of its first request."""
        self.model.script, self.model.requests = list(calls), []
        output = self.home.run(*self.command(prompt))
        assert self.model.requests and not self.model.script, f"the script was not played out:\n{output}"
        return "\n".join(strings(self.model.requests[0]))

    def result(self, call: Call) -> str:
        """What the model was told of a call in the last turn."""
        told = "\n".join(strings(list(answers(self.model.requests[-1], call))))
        assert told, f"{call} got no result"
        return told


class Claude(Agent):
    host, library, folder, hooks_file = "claude", "claude", ".claude/skills", ".claude/settings.json"

    def set_up(self) -> None:
        self.write_settings(self.hooks_file, json.dumps({"includeCoAuthoredBy": False}))
        self.home.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def command(self, prompt: str) -> list[str | Path]:
        # A write under ~/.claude always asks, whatever tools are allowed. This hook is the user's yes.
        yes = {
            "hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
        }
        user = {"hooks": [{"type": "command", "command": f"echo '{json.dumps(yes)}'"}]}
        settings = json.dumps(
            {"permissions": {"defaultMode": "default"}, "hooks": {"PermissionRequest": [user]}}
        )
        return [NPM_PROGRAMS / "claude", "--settings", settings, "--print", prompt]

    def shell(self, script: str) -> Call:
        return Call("Bash", {"command": script})

    def read(self, file: Path) -> Call:
        return Call("Read", {"file_path": str(file)})

    def create(self, name: str, text: str) -> Call:
        return Call("Write", {"file_path": str(self.file(name)), "content": text})

    def rewrite(self, name: str, text: str) -> list[Call]:
        return [self.read(self.file(name)), self.create(name, text)]

    def load(self, name: str) -> Call:
        return Call("Skill", {"skill": name})


class Codex(Agent):
    host, library, folder, hooks_file = "codex", "agents", ".agents/skills", ".codex/hooks.json"

    def set_up(self) -> None:
        settings = f"""
model_provider = "scripted"
sandbox_mode = "danger-full-access"  # Its sandbox needs namespaces, which a container may not have.
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false, daemon_updates = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{self.model.url}/v1" }}
"""
        self.write_settings(".codex/config.toml", settings)

    def command(self, prompt: str) -> list[str | Path]:
        approve_hooks = "--dangerously-bypass-hook-trust"
        return [NPM_PROGRAMS / "codex", "exec", "--skip-git-repo-check", approve_hooks, prompt]

    def javascript(self, tool: str, argument: Any) -> Call:
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")

    def patch(self, *lines: str) -> Call:
        return self.javascript("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def shell(self, script: str) -> Call:
        return self.javascript("exec_command", {"cmd": script})

    def read(self, file: Path) -> Call:
        return self.javascript("exec_command", {"cmd": f"cat {file.name}", "workdir": str(file.parent)})

    def create(self, name: str, text: str) -> Call:
        path = self.file(name).relative_to(self.home.path)
        return self.patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def rewrite(self, name: str, text: str) -> list[Call]:
        old = [f"-{line}" for line in self.file(name).read_text().splitlines()]
        new = [f"+{line}" for line in text.splitlines()]
        return [self.patch(f"*** Update File: {self.file(name)}", "@@", *old, *new)]

    def load(self, name: str) -> Call:
        return self.shell(f"cat {self.file(name)}")


class Hermes(Agent):
    host, library, folder, hooks_file = "hermes", "hermes", ".hermes/skills", ".hermes/config.yaml"

    def set_up(self) -> None:
        settings = f"""\
model:
  provider: custom
  default: scripted
  base_url: {self.model.url}/v1
  api_key: scripted
  context_length: 200000
# Nothing in the background, and nothing to download.
curator: {{enabled: false}}
model_catalog: {{enabled: false}}
auxiliary: {{title_generation: {{enabled: false}}}}
security: {{tirith_enabled: false, allow_lazy_installs: false}}
agent: {{environment_probe: false}}
"""
        self.write_settings(self.hooks_file, settings)
        self.write_settings(".hermes/.no-bundled-skills", "")
        # No setting stops its look for updates, but a fresh answer does.
        answer = {"ts": time.time(), "behind": 0, "ver": version("hermes-agent")}
        self.write_settings(".hermes/.update_check", json.dumps(answer))
        self.home.env["HERMES_ACCEPT_HOOKS"] = "1"

    def command(self, prompt: str) -> list[str | Path]:
        # Outside a terminal, a slash command is given by a flag.
        words = (
            ["--skills", prompt[1:], "--query", "Go on."] if prompt.startswith("/") else ["--query", prompt]
        )
        return ["hermes", "chat", "--quiet", "--toolsets", "skills,file,terminal", *words]

    def shell(self, script: str) -> Call:
        return Call("terminal", {"command": script})

    def read(self, file: Path) -> Call:
        return Call("read_file", {"path": str(file)})

    def create(self, name: str, text: str) -> Call:
        return Call("skill_manage", {"action": "create", "name": name, "content": text})

    def rewrite(self, name: str, text: str) -> list[Call]:
        return [Call("skill_manage", {"action": "edit", "name": name, "content": text})]

    def load(self, name: str) -> Call:
        return Call("skill_view", {"name": name})
