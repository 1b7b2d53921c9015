#!/usr/bin/env bash
# The body of action.yml. Inputs arrive as ACTION_* variables, and are never evaluated or echoed.
set -euo pipefail
source_tree=$(cd "$(dirname "$0")/.." && pwd -P)
work=${RUNNER_TEMP:-${TMPDIR:-/tmp}}
# Only the binary gets the token: not go, npm or claude.
export -n ACTION_GITHUB_TOKEN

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
  run | check | test | debrief | trust | untrust | audit) ;;
  *) stop usage 80 "mode has to be run, check, test, debrief, trust, untrust or audit." ;;
esac
if [[ -n $ACTION_CLAUDE_PATH && -n $ACTION_CLAUDE_VERSION ]]; then
  stop usage 80 "Give claude-path or claude-version, not both."
fi
if [[ -n $ACTION_EXECUTION_FILE && $ACTION_MODE != debrief ]]; then
  stop usage 80 "execution-file goes with mode: debrief."
fi

lines=${ACTION_EXECUTION_FILE:-$ACTION_DIRECTORIES}
paths=()
while read -r path; do
  case $path in
    "") ;;
    /*) paths+=("$path") ;;
    *) paths+=("./$path") ;; # so that none is taken for a flag
  esac
done <<<"${lines//$'\r'/}"
if [[ ${#paths[@]} == 0 ]]; then
  stop usage 80 "directories is empty."
fi

binary=$ACTION_BINARY
if [[ -z $binary ]]; then
  command -v go >/dev/null ||
    stop unverified 3 "Go is needed to build claude-preflight. Add actions/setup-go before this step, or set the binary input."
  binary=$(mktemp -d "$work/claude-preflight.XXXXXX")/claude-preflight
  # An older Go fetches the toolchain for this one build, and stays what later steps see.
  env -u GOOS -u GOARCH CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-buildvcs=false \
    go -C "$source_tree" build -trimpath -tags=nethttpomithttp2 -ldflags='-s -w' -o "$binary" ./cmd/claude-preflight ||
    stop unverified 3 "The build failed. Add actions/setup-go with Go 1.26 or later, or set the binary input."
fi
command -v -- "$binary" >/dev/null || stop usage 80 "The binary input is not an executable file."

if [[ -n $ACTION_CLAUDE_VERSION && $ACTION_MODE =~ ^(run|check|test)$ ]]; then
  # Not from the workspace, whose .npmrc could choose the registry.
  ACTION_CLAUDE_PATH=$(cd "$work" && bash "$source_tree/scripts/install-claude.sh" "$ACTION_CLAUDE_VERSION" claude-code) ||
    stop unverified 3 "Claude Code could not be installed. Check claude-version, and that npm is on PATH."
fi

# An input that was left out leaves the job's own variable as it is.
pass() { [[ -z $2 ]] || export "CLAUDE_PREFLIGHT_$1=$2"; }
pass CLAUDE "$ACTION_CLAUDE_PATH"
pass CLAUDE_ARG "$ACTION_CLAUDE_ARGS"
for name in TESTS EXPECT RUN_HOOKS INTERACTIVE ACCEPT SESSION SINCE MAX_DENIALS RECURSIVE \
  STRICT IGNORE IGNORE_FILE LOCK ALLOW_FORK GITHUB_TOKEN SARIF_FILE; do
  input=ACTION_$name
  pass "$name" "${!input}"
done

exec "$binary" "$ACTION_MODE" --format=github "${paths[@]}"
