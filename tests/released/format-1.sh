#!/bin/sh
# How format-1.tar.gz was made, by the release that introduced the format. It is never made again: a new
# format gets an archive of its own.
set -eu
archive="$(cd "$(dirname "$0")" && pwd)/format-1.tar.gz"
export HOME=/tmp/curator-format-1
mkdir "$HOME" && cd "$HOME"
trap 'rm -rf "$HOME"' EXIT

skill() {
  mkdir -p "skills/$1"
  printf -- '---\nname: %s\ndescription: %s\n---\n%s\n' "$1" "$2" "$2" >"skills/$1/SKILL.md"
}
on() {
  day=$1
  shift
  curator --root skills --now "$day" "$@"
}

skill kept "Rotate the signing keys of a service."
skill idle "Plan a sourdough baking schedule."
skill merged "Revoke a leaked certificate."
skill gone "Convert recipes to metric units."
skill twin "Extract tables from PDF files into CSV."
skill twin-copy "Extract tables from PDF files into CSV."
echo "echo gone" >skills/gone/run.sh && chmod +x skills/gone/run.sh
git init -q --bare --template= remote.git

on 2026-01-01 run
on 2026-01-02 pin kept
on 2026-01-03 merge merged --into kept
on 2026-03-01 record twin
on 2026-03-01 record twin-copy
on 2026-04-01 record kept --error "no token"
on 2026-04-02 route "sourdough baking" --chosen kept
echo '{"hook_event_name": "UserPromptExpansion", "command_name": "kept"}' | on 2026-04-03 hook claude
echo "A later line." >>skills/kept/SKILL.md
rm -r skills/gone
on 2026-04-04 improve kept --epochs 0
on 2026-04-10 run
on 2026-04-10 sync --remote remote.git
tar -czf "$archive" --owner=0 --group=0 --exclude=report.html --exclude=reports skills remote.git .local
