package preflight

import (
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/gate"
	"claude-preflight/preflight/internal/task"
)

// request is the options, checked. The commands and their steps are its methods, and none of them changes it.
type request struct {
	Options
	waivers []waiver
	waived  map[finding.Name]bool
	// Workspaces share these answers.
	ci           *gate.CI
	claudes      *task.Memo[claudeKey, installed]
	foreignHomes *task.Memo[homeAndConfig, error]
}

func newRequest(options Options) (request, error) {
	if err := options.validate(); err != nil {
		return request{}, err
	}
	if err := options.validateConsents(); err != nil {
		return request{}, err
	}
	waivers, err := readWaivers(options.Ignore, options.IgnoreFile)
	if err != nil {
		return request{}, failWith(ExitUsage, err)
	}
	if options.Log == nil {
		options.Log = new(zerolog.Nop())
	}
	waived := map[finding.Name]bool{}
	for _, waiver := range waivers {
		waived[waiver.Name] = true
	}
	return request{
		Options: options, waivers: waivers, waived: waived, ci: newCI(options),
		claudes: &task.Memo[claudeKey, installed]{}, foreignHomes: &task.Memo[homeAndConfig, error]{},
	}, nil
}

func (o Options) validate() error {
	is := func(commands ...Command) bool { return slices.Contains(commands, o.Command) }
	switch {
	case o.Stale && !is(CommandUntrust), o.Fix && !is(CommandAudit):
		return usageError("--stale goes with untrust, and --fix with audit")
	case o.Recursive && (!is(CommandAudit) || o.Lock != ""):
		return usageError("--recursive goes with audit, and compares each directory with its own lock, not with --lock")
	case len(o.Dirs) == 0 && !o.Stale:
		return usageError("name the directory, as in `claude-preflight %s .`", o.Command)
	case is(CommandLock) && o.Lock != "" && len(o.Dirs) > 1:
		return usageError("one lock file records one directory; lock them one at a time")
	case o.Timeout < 0:
		return usageError("--timeout must be positive, such as 90s")
	case o.DryRun && is(CommandAudit) && !o.Fix:
		return usageError("audit writes nothing, so --dry-run goes with --fix")
	case o.DryRun && is(CommandCheck, CommandShow, CommandTest, CommandDebrief):
		return usageError("--dry-run goes with commands that write")
	}
	return nil
}

func usageError(format string, args ...any) error {
	return failWith(ExitUsage, fmt.Errorf(format, args...))
}
