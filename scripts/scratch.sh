# shellcheck shell=bash
# Sourced from the checkout's root. Makes $scratch, with an empty home and the example repository in
# $scratch/app, and installs the newest pinned Claude Code as $claude.

claude=$(scripts/install-claude.sh "$(tail -n 1 .claude-versions)" .cache/claude)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
mkdir "$scratch/home"
cp -R docs/example "$scratch/app"

# Runs a command, after any NAME=VALUE, with nothing of this machine's home, environment or credentials.
isolated() {
  env -i HOME="$scratch/home" PATH="${claude%/*}:/usr/bin:/bin" TERM="${TERM:-dumb}" \
    ANTHROPIC_API_KEY=made-up ANTHROPIC_BASE_URL=http://127.0.0.1:1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$@"
}

# Usage: expect STATUS TEXT COMMAND... Stops unless the command exits so and prints the text.
expect() {
  local want=$1 text=$2 status=0
  shift 2
  "$@" >"$scratch/output" 2>&1 || status=$?
  if [[ $status != "$want" ]] || ! grep -qF -- "$text" "$scratch/output"; then
    cat "$scratch/output"
    echo "FAIL: exit $status, want $want and \"$text\": $*"
    exit 1
  fi
  echo "ok: $text"
}

isolated git init --quiet "$scratch/app"
