#!/usr/bin/env bash
# Runs go test, and shows the tests that skip as well as those that fail.
# With PREFLIGHT_TEST_NO_SKIP set, a skip is a failure.
set -euo pipefail

go test -v -count=1 -timeout=80m "$@" ./... 2>&1 | awk -v strict="${PREFLIGHT_TEST_NO_SKIP:-}" '
  /^=== /               { test = $3; next }
  /^ *--- PASS/         { delete said[$3]; next }
  /^ *--- SKIP/         { skipped++ }
  /^ *--- (FAIL|SKIP)/  { printf "%s\n%s", $0, said[$3]; delete said[$3]; next }
  /^    /               { said[test] = said[test] $0 "\n"; next }
  /^(PASS$|\?)/         { next }
                        { print; fflush() }
  END {
    if (skipped) print "skipped tests: " skipped
    exit (skipped && strict != "")
  }'
