"""The real agents that share `~/.agents/skills` with Codex."""

import json
from pathlib import Path

from agents import NPM_PROGRAMS, Agent
from model import Call


class SharingAgent(Agent):
    library, folder = "agents", ".agents/skills"

    def rewrite(self, name: str, text: str) -> list[Call]:
        return [self.read(self.file(name)), self.create(name, text)]


class Gemini(SharingAgent):
    host, hooks_file = "gemini", ".gemini/settings.json"

    def set_up(self) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"useRipgrep": False},
        }
        self.write_settings(self.hooks_file, json.dumps(settings))
        self.home.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "scripted",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, prompt: str) -> list[str | Path]:
        return [NPM_PROGRAMS / "gemini", "--yolo", "--model", "gemini-2.5-flash", "--prompt", prompt]

    def shell(self, script: str) -> Call:
        return Call("run_shell_command", {"command": script})

    def read(self, file: Path) -> Call:
        return Call("read_file", {"file_path": str(file)})

    def create(self, name: str, text: str) -> Call:
        return Call("write_file", {"file_path": str(self.file(name)), "content": text})

    def load(self, name: str) -> Call:
        return Call("activate_skill", {"name": name})


class OpenCode(SharingAgent):
    host, hooks_file = "opencode", ".config/opencode/plugins/curator.js"

    def set_up(self) -> None:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "scripted"},
            "models": {"scripted": {}},
        }
        settings = {
            "provider": {"scripted": provider},
            "model": "scripted/scripted",
            "autoupdate": False,
            "snapshot": False,
            "permission": {"external_directory": "allow"},
        }
        self.write_settings(".config/opencode/opencode.json", json.dumps(settings))
        self.home.env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}
        # Before it loads a plugin, it tries for a minute to download types that the plugin does not need.
        self.home.env["npm_config_offline"] = "true"

    def command(self, prompt: str) -> list[str | Path]:
        # Outside a terminal, a slash command is given by a flag.
        words = ["--command", prompt[1:]] if prompt.startswith("/") else [prompt]
        return [NPM_PROGRAMS / "opencode", "run", "--title", "scripted", *words]

    def shell(self, script: str) -> Call:
        return Call("bash", {"command": script, "description": "Run it"})

    def read(self, file: Path) -> Call:
        return Call("read", {"filePath": str(file)})

    def create(self, name: str, text: str) -> Call:
        return Call("write", {"filePath": str(self.file(name)), "content": text})

    def load(self, name: str) -> Call:
        return Call("skill", {"name": name})


class Copilot(SharingAgent):
    host, hooks_file = "copilot", ".copilot/hooks/curator.json"

    def set_up(self) -> None:
        self.home.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def command(self, prompt: str) -> list[str | Path]:
        return [NPM_PROGRAMS / "copilot", "--allow-all-tools", "--allow-all-paths", "--prompt", prompt]

    def shell(self, script: str) -> Call:
        return Call("bash", {"command": script, "description": "Run it"})

    def read(self, file: Path) -> Call:
        return Call("view", {"path": str(file)})

    def create(self, name: str, text: str) -> Call:
        # Its tool makes no folders.
        self.file(name).parent.mkdir(exist_ok=True)
        return Call("create", {"path": str(self.file(name)), "file_text": text})

    def rewrite(self, name: str, text: str) -> list[Call]:
        file = self.file(name)
        return [Call("edit", {"path": str(file), "old_str": file.read_text(), "new_str": text})]

    def load(self, name: str) -> Call:
        return Call("skill", {"skill": name})


class OpenClaw(SharingAgent):
    host, hooks_file = "openclaw", ".openclaw/openclaw.json"

    def set_up(self) -> None:
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "apiKey": "scripted",
            "api": "openai-completions",
            "models": [{"id": "scripted", "name": "scripted", "contextWindow": 200000}],
        }
        settings = {
            "models": {"providers": {"scripted": provider}},
            "agents": {"defaults": {"model": {"primary": "scripted/scripted"}, "skipBootstrap": True}},
            "update": {"checkOnStart": False},
            "plugins": {"enabled": False},
        }
        self.write_settings(self.hooks_file, json.dumps(settings))

    def command(self, prompt: str) -> list[str | Path]:
        return [NPM_PROGRAMS / "openclaw", "agent", "--local", "--agent", "main", "--message", prompt]

    def shell(self, script: str) -> Call:
        return Call("exec", {"command": script})

    def read(self, file: Path) -> Call:
        return Call("read", {"path": str(file)})

    def create(self, name: str, text: str) -> Call:
        return Call("write", {"path": str(self.file(name)), "content": text})

    def load(self, name: str) -> Call:
        return self.read(self.file(name))
