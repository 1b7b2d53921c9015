#!/usr/bin/env bash
# Runs the action under act: passing, failing with an annotation, on a fork's event, and in debrief mode.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/scratch.sh
source scripts/scratch.sh

mkdir -p "$scratch/app/.github/workflows" "$scratch/app/action"
git ls-files --cached --others --exclude-standard | tar -c -T - | tar -x -C "$scratch/app/action"
cat >"$scratch/app/.github/workflows/test.yml" <<'YAML'
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: preflight
        uses: ./action
        with:
          mode: ${{ vars.MODE }}
          claude-version: ${{ vars.VERSION }}
          claude-args: --permission-mode acceptEdits --allowedTools "Bash(touch marker),Read"
          expect: |
            allow Bash(touch marker)
            deny Read(.env)
          execution-file: ${{ vars.EXECUTION_FILE }}
      - if: always()
        run: echo "result=$RESULT ignored=$IGNORED claude=$("$CLAUDE" --version)" && test -s "$REPORT"
        env:
          RESULT: ${{ steps.preflight.outputs.result }}
          IGNORED: ${{ steps.preflight.outputs.ignored-count }}
          CLAUDE: ${{ steps.preflight.outputs.claude-path }}
          REPORT: ${{ steps.preflight.outputs.report }}
      - if: always()
        uses: ./action
        with:
          mode: untrust
YAML
echo '{"pull_request": {"head": {"repo": {"id": 2}}, "base": {"repo": {"id": 1}}}}' >"$scratch/fork.json"
cat >"$scratch/execution.json" <<'JSON'
[{"type": "result", "subtype": "success", "session_id": "s", "permission_denials":
  [{"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "touch marker"}}]}]
JSON
version=$(tail -n 1 .claude-versions)

# The job may reach the package registries and Go's caches, as this shell does, and nothing else of it.
inherited=("PATH=$(go env GOROOT)/bin:$(dirname "$(command -v npm)"):/usr/bin:/bin" "npm_config_registry=$(npm config get registry)")
for name in GOPROXY GOMODCACHE GOCACHE; do inherited+=("$name=$(go env "$name")"); done
for name in SSL_CERT_FILE NODE_EXTRA_CA_CERTS; do inherited+=("$name=${!name:-}"); done

act=$(command -v act)
cd "$scratch/app"
isolated git add .
isolated git -c user.name=test -c user.email=test@example.invalid commit --quiet -m first
workflow() {
  isolated "${inherited[@]}" "$act" "$@" --var "VERSION=$version" -P ubuntu-latest=-self-hosted \
    --action-offline-mode --no-cache-server --container-daemon-socket -
}

expect 0 "result=ok ignored=0 claude=$version" workflow push --var MODE=run
grep -q "2 tests: 2 passed" "$scratch/output"
grep -q "trust removed" "$scratch/output"
expect 1 "::error file=.claude/settings.json,line=3,col=5,title=ignored-settings::" workflow push --var MODE=check
grep -q "result=failed ignored=1" "$scratch/output"
expect 1 "result=refused" workflow pull_request --var MODE=run --eventpath "$scratch/fork.json"
expect 1 "title=call-denied::" workflow push --var MODE=debrief --var "EXECUTION_FILE=$scratch/execution.json"
