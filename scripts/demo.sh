#!/usr/bin/env bash
# In a scratch home, shows check failing on the example repository and the default command curing it.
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
