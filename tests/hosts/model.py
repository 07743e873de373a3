"""A model on loopback that makes the tool calls it is given, and remembers what it was asked."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import urlsplit
from uuid import uuid4

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    tool: str
    input: Json | str
    id: str = field(default_factory=lambda: f"call_{uuid4().hex}")


def messages(call: Call | None) -> list[Json]:
    """Anthropic's Messages, for Claude Code."""
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def responses(call: Call | None) -> list[Json]:
    """OpenAI's Responses, for Codex."""
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Done."}],
    }
    if call:
        item = {"type": "custom_tool_call", "call_id": call.id, "name": call.tool, "input": call.input}
    response = {"id": f"resp_{uuid4().hex}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def completions(call: Call | None) -> list[Json]:
    """OpenAI's chat completions, for Hermes, OpenCode, Copilot CLI and OpenClaw."""
    delta: Json = {"role": "assistant", "content": "Done."}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.input)}
        calls = [{"index": 0, "id": call.id, "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [{"id": "chat", "object": "chat.completion.chunk", "model": "scripted", "choices": [choice]}]


def contents(call: Call | None) -> list[Json]:
    """Google's streamGenerateContent, for Gemini CLI."""
    part: Json = {"text": "Done."}
    if call:
        part = {"functionCall": {"id": call.id, "name": call.tool, "args": call.input}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2}}]


PROTOCOLS = {
    "/v1/messages": messages,
    "/v1/responses": responses,
    "/v1/chat/completions": completions,
    "streamGenerateContent": contents,
}


class Handler(BaseHTTPRequestHandler):
    server: "Model"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        protocol = PROTOCOLS.get(urlsplit(self.path).path.split(":")[-1])
        if not protocol:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(self.server.answer(json.loads(body))):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, *_: Any) -> None:
        pass


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Call] = []
        self.requests: list[Json] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: Json) -> Call | None:
        self.requests.append(request)
        return self.script.pop(0) if self.script else None
