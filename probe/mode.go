package probe

import (
	"slices"
	"strings"
)

// The log does not name the permission mode, but auto mode shows by dropping every allow rule for Agent.
func modeCanaryRule(canary string) string { return "Agent(" + canary + ")" }

// readMode notes what the log gives away about the permission mode.
func (l *Log) readMode(text, canary string) {
	planted := Group{"cliArg", "allow"}
	l.StartedInAuto = slices.Contains(l.Removed[planted], modeCanaryRule(canary))
	l.RefusedBypass = strings.Contains(text, " [WARN] bypassPermissions mode is disabled by settings\n")
	l.Removed[planted] = slices.DeleteFunc(l.Removed[planted], func(rule string) bool {
		return rule == modeCanaryRule(canary)
	})
}
