package preflight

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"
)

// Command is what to do with the workspaces.
type Command string

// The commands, as on the command line.
const (
	CommandRun     Command = "run"     // trust, then prove
	CommandCheck   Command = "check"   // prove
	CommandTrust   Command = "trust"   // trust
	CommandUntrust Command = "untrust" // clear trust
	CommandAudit   Command = "audit"   // judge the files
	CommandShow    Command = "show"    // list, and prove if there is a claude
	CommandLock    Command = "lock"    // record the grants
)

// Options has a field for each flag. Only Command, Dirs and Env are needed.
type Options struct {
	Command Command
	Dirs    []string
	// Env is the job's environment, as from [os.Environ]. It decides where the config is, and claude gets it.
	Env []string

	Claude     string
	ClaudeArgs []string
	Timeout    time.Duration
	Live       bool

	DryRun          bool
	Stale           bool
	AllowFork       bool
	AllowBroadTrust bool

	Strict    bool
	Ignore    []string // each "ID" or "ID:SUBJECT"
	Fix       bool
	Lock      string
	AllScopes bool

	// Log, if set, gets diagnostics.
	Log *zerolog.Logger
	// Progress, if set, is called as each workspace is proven, by one goroutine at a time.
	Progress func(done, total int)
	// AccountHome finds the home directory when Env has no HOME. The default asks the user database.
	AccountHome func() (string, error)
	// ManagedDir holds the managed settings. The default is where Claude Code looks on this system.
	ManagedDir string
}

func (o Options) is(commands ...Command) bool { return slices.Contains(commands, o.Command) }

func (o Options) grantsTrust() bool { return o.is(CommandRun, CommandTrust) }

func (o Options) startsClaude() bool { return o.is(CommandRun, CommandCheck, CommandShow) && !o.DryRun }

func (o Options) usesConfig() bool { return !o.is(CommandAudit, CommandLock) }

func (o Options) getenv(name string) string {
	for _, variable := range slices.Backward(o.Env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

func (o Options) home() (string, error) {
	if home := o.getenv("HOME"); home != "" {
		return home, nil
	}
	if o.AccountHome != nil {
		return o.AccountHome()
	}
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

func (o Options) managedDir() string {
	if runtime.GOOS == "darwin" {
		return cmp.Or(o.ManagedDir, "/Library/Application Support/ClaudeCode")
	}
	return cmp.Or(o.ManagedDir, "/etc/claude-code")
}

func (o Options) validate() error {
	switch {
	case !o.is(CommandRun, CommandCheck, CommandTrust, CommandUntrust, CommandAudit, CommandShow, CommandLock):
		return errors.New("unknown command " + strconv.Quote(string(o.Command)))
	case o.Stale && !o.is(CommandUntrust), o.Fix && !o.is(CommandAudit):
		return errors.New("--stale goes with untrust, and --fix with audit")
	case len(o.Dirs) == 0 && !o.Stale:
		return errors.New("name the directory, as in `claude-preflight " + string(o.Command) + " .`")
	case o.Timeout < 0:
		return errors.New("--timeout must be positive, such as 90s")
	case o.is(CommandAudit) && o.DryRun && !o.Fix:
		return errors.New("audit writes nothing, so --dry-run goes with --fix")
	case o.is(CommandCheck, CommandShow) && o.DryRun:
		return errors.New("--dry-run goes with commands that write")
	}
	return nil
}
