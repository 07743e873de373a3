// Written by `curator connect opencode --write`, and deleted by `--remove`.
import { spawnSync } from "node:child_process";

const COMMAND = __COMMAND__;
const ROUTES = __ROUTES__;

export const Curator = async ({ directory }) => {
  const ask = (hook_event_name, session_id, fields) => {
    const input = JSON.stringify({ hook_event_name, session_id, cwd: directory, ...fields });
    try {
      const { stdout } = spawnSync("sh", ["-c", COMMAND], { input, encoding: "utf8", timeout: 30000 });
      return JSON.parse(stdout).hookSpecificOutput;
    } catch {
      return {}; // No reply, or no curator: the agent goes on.
    }
  };
  return {
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reply = ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
    },
    "tool.execute.after": async ({ tool, sessionID, args }) => {
      ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const part = ROUTES && parts.find((it) => it.type === "text");
      const context = part && ask("UserPromptSubmit", sessionID, { prompt: part.text }).additionalContext;
      if (context) part.text += `\n\n${context}`;
    },
  };
};
