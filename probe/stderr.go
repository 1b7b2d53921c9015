package probe

import "strings"

const (
	usageError  = "Error: --input-format=stream-json requires output-format=stream-json."
	ruleWarning = "Permission "
	maxMessages = 100_000
	maxJoined   = 8 << 10
)

// parseStderr sorts claude's messages. If a sign of a complete probe is absent, missing says which.
func parseStderr(stderr, canary string) (result Result, missing string) {
	canaryWarning := ruleWarning + `deny rule "` + canary + `" matches no known tool`
	var sawCanary bool
	var last string
	for line := range strings.Lines(stderr) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.TrimSpace(line) == "":
			continue
		case len(result.Ignored)+len(result.Warnings) >= maxMessages:
			return Result{}, "after a flood of messages"
		case strings.HasPrefix(line, canaryWarning):
			sawCanary = true
		case strings.HasPrefix(line, "Ignoring"):
			result.Ignored = append(result.Ignored, line)
		case line == usageError:
		case isCutShort(result.Warnings) && !strings.HasPrefix(line, ruleWarning):
			result.Warnings[len(result.Warnings)-1] += "\n" + line
		default:
			result.Warnings = append(result.Warnings, line)
		}
		last = line
	}
	switch {
	case !sawCanary:
		return Result{}, "before it showed that it had read its permissions"
	case last != usageError:
		return Result{}, "but not with the expected usage error"
	}
	return result, ""
}

// isCutShort reports whether the last warning broke off at a newline inside the rule that it quotes.
func isCutShort(warnings []string) bool {
	if len(warnings) == 0 {
		return false
	}
	last := warnings[len(warnings)-1]
	return strings.HasPrefix(last, ruleWarning) && !strings.HasSuffix(last, ".") && len(last) < maxJoined
}
