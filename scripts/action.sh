#!/usr/bin/env bash
# The body of action.yml. Inputs arrive as ACTION_* variables, and are never evaluated or echoed.
set -euo pipefail
source_tree=$(cd "$(dirname "$0")/.." && pwd -P)
work=${RUNNER_TEMP:-${TMPDIR:-/tmp}}

# Usage: stop RESULT CODE MESSAGE
stop() {
  echo "::error title=claude-preflight::$3"
  echo "result=$1" >>"${GITHUB_OUTPUT:-/dev/null}"
  exit "$2"
}

if [[ ${RUNNER_OS:-} == Windows ]]; then
  stop usage 80 "claude-preflight does not run on Windows. Use a Linux or macOS runner."
fi
case $ACTION_MODE in
  run | check | trust | untrust | audit) ;;
  *) stop usage 80 "mode has to be run, check, trust, untrust or audit." ;;
esac
if [[ -n $ACTION_CLAUDE_PATH && -n $ACTION_CLAUDE_VERSION ]]; then
  stop usage 80 "Give claude-path or claude-version, not both."
fi

directories=()
while read -r directory; do
  case $directory in
    "") ;;
    /*) directories+=("$directory") ;;
    *) directories+=("./$directory") ;; # so that none is taken for a flag
  esac
done <<<"${ACTION_DIRECTORIES//$'\r'/}"
if [[ ${#directories[@]} == 0 ]]; then
  stop usage 80 "directories is empty."
fi

binary=$ACTION_BINARY
if [[ -z $binary ]]; then
  command -v go >/dev/null ||
    stop unverified 3 "Go is needed to build claude-preflight. Add actions/setup-go before this step, or set the binary input."
  binary=$(mktemp -d "$work/claude-preflight.XXXXXX")/claude-preflight
  # An older Go fetches the toolchain for this one build, and stays what later steps see.
  env -u GOOS -u GOARCH CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-buildvcs=false \
    go -C "$source_tree" build -trimpath -ldflags='-s -w' -o "$binary" ./cmd/claude-preflight ||
    stop unverified 3 "The build failed. Add actions/setup-go with Go 1.26 or later, or set the binary input."
fi
command -v -- "$binary" >/dev/null || stop usage 80 "The binary input is not an executable file."

if [[ -n $ACTION_CLAUDE_VERSION && ($ACTION_MODE == run || $ACTION_MODE == check) ]]; then
  # Not from the workspace, whose .npmrc could choose the registry.
  ACTION_CLAUDE_PATH=$(cd "$work" && bash "$source_tree/scripts/install-claude.sh" "$ACTION_CLAUDE_VERSION" claude-code) ||
    stop unverified 3 "Claude Code could not be installed. Check claude-version, and that npm is on PATH."
fi

# An input that was left out leaves the job's own variable as it is.
pass() { [[ -z $2 ]] || export "CLAUDE_PREFLIGHT_$1=$2"; }
pass CLAUDE "$ACTION_CLAUDE_PATH"
pass CLAUDE_ARG "$ACTION_CLAUDE_ARGS"
pass STRICT "$ACTION_STRICT"
pass IGNORE "$ACTION_IGNORE"
pass LOCK "$ACTION_LOCK"
pass ALLOW_FORK "$ACTION_ALLOW_FORK"
pass SARIF_FILE "$ACTION_SARIF_FILE"

exec "$binary" "$ACTION_MODE" --format=github "${directories[@]}"
