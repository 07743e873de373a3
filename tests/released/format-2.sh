#!/bin/sh
# How format-2.tar.gz was made, by release 0.2.0. It takes up the sample of format 1, and fills the stores
# that are new. It is never made again.
set -eu
here="$(cd "$(dirname "$0")" && pwd)"
export HOME=/tmp/curator-format-2
mkdir "$HOME" && cd "$HOME"
trap 'rm -rf "$HOME"' EXIT

on() {
  day=$1
  shift
  curator --root skills --now "$day" "$@"
}

tar -xzf "$here/format-1.tar.gz"
on 2026-04-11 attach
printf '{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "cat %s"}}' \
  "$HOME/skills/twin/SKILL.md" | on 2026-04-11 hook claude
echo "a private note" >skills/kept/note.txt
on 2026-04-11 run
rm skills/kept/note.txt
on 2026-04-12 forget kept --file note.txt --force
mkdir -p .config/systemd/user
echo "ExecStart=/bin/cat %h/skills/twin-copy/SKILL.md" >.config/systemd/user/tables.service
on 2026-04-13 merge twin-copy --into twin --repoint
on 2026-04-13 sync --remote remote.git
tar -czf "$here/format-2.tar.gz" --owner=0 --group=0 --exclude=report.html --exclude=reports skills remote.git .local .config
