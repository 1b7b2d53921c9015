package checks

import "claude-preflight/preflight/finding"

var hookFailsOpen = Check{
	ID:   "hook-fails-open",
	Doc:  "A PreToolUse hook cannot run or cannot match, so that it stops no call, or all",
	Find: func(in *Input) []finding.Finding { return findHookFaults(in, true) },
}

var hookBroken = Check{
	ID:   "hook-broken",
	Doc:  "A hook that is no guard cannot run or cannot match",
	Find: func(in *Input) []finding.Finding { return findHookFaults(in, false) },
}
