#!/usr/bin/env bash
# In a scratch home, shows check failing on the example repository and the default command curing it.
# Then it shows a permission test finding a rule that loads, and does not match what its author meant.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/scratch.sh
source scripts/scratch.sh
preflight=$PWD/bin/claude-preflight
cd "$scratch/app"

show() {
  local want=$1 status=0
  shift
  printf '\n$ claude-preflight %s\n' "$*"
  isolated "$preflight" "$@" || status=$?
  echo "(exit $status)"
  [[ $status == "$want" ]]
}

show 1 check
show 0 .

cat >.claude/preflight.tests <<'TESTS'
allow Bash(npm test)
allow Edit(src/app.ts)
deny  Read(.env)
deny  Read(.env.production)
TESTS
printf '\n$ cat .claude/preflight.tests\n'
cat .claude/preflight.tests
# Tests need Landlock, and say so with exit code 3 where there is none.
if [[ $(uname) != Linux ]]; then
  show 3 test
  exit
fi
show 1 test

printf '\n# Widening the rule to Read(.env*) mends that.\n'
sed -i 's/Read(.env)/Read(.env*)/' .claude/settings.json
show 0 test
