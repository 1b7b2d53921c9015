package preflight

import (
	"io"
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
	CommandTest    Command = "test"    // have claude judge the permission tests
	CommandDebrief Command = "debrief" // read what a finished job was refused
)

// Options has a field for each flag. Only Command, Dirs and Env are needed.
// A command ignores the options that the manual does not list for it.
type Options struct {
	// Command is what to do.
	Command Command
	// Dirs are the workspaces. For debrief they are directories, files of a job's output, or "-" for Stdin.
	Dirs []string
	// Env is the job's environment, as from [os.Environ]. It decides where the config is, and claude gets it.
	Env []string

	// Claude is the path or name of the claude to start. The default is the one on Env's PATH.
	Claude string
	// ClaudeArgs are the arguments that the job gives claude, a word each.
	ClaudeArgs []string
	// JobCommand is the command line that the caller will start after a pass. If it starts claude, that binary
	// and those flags are the ones proven. [Report.Launch] says how to start it.
	JobCommand []string
	// OutputRedirected says that JobCommand's standard output will be no terminal. Claude then does as with -p.
	OutputRedirected bool
	// Timeout bounds each start of claude. The default is a minute.
	Timeout time.Duration
	// Live also sends one real prompt, which runs the repository's hooks and costs a request.
	Live bool
	// Interactive says that the job is a terminal session that nobody answers.
	Interactive bool
	// Accept gives consent to that session's dialogs: "api-key", "mcp", "imports" or "bypass".
	Accept []string

	// Tests is a file of permission tests to use instead of the workspace's .claude/preflight.tests.
	Tests string
	// Expect adds permission tests, each written as a line of that file.
	Expect []string
	// RunHooks judges the tests with the repository's hooks running.
	RunHooks bool
	// Init makes test write a first file of tests from the rules.
	Init bool

	// Session is the id of the session that debrief reads, instead of the latest.
	Session string
	// Since makes debrief read every session of this past period.
	Since time.Duration
	// MaxDenials is how many denied calls debrief tolerates.
	MaxDenials int
	// Stdin is what debrief reads for "-".
	Stdin io.Reader

	// DryRun reports what would be written, writes nothing and starts nothing.
	DryRun bool
	// Stale makes untrust clear every directory that no longer exists.
	Stale bool
	// AllowFork goes on even in a CI checkout of a fork.
	AllowFork bool
	// GitHubToken lets the run ask GitHub whether a commented pull request comes from a fork. No claude gets it.
	// The default is GITHUB_TOKEN or GH_TOKEN in Env.
	GitHubToken string
	// AllowBroadTrust goes on even if the trust key is / or the home directory.
	AllowBroadTrust bool

	// Strict makes warnings fail too.
	Strict bool
	// Ignore waives findings, each as "ID" or "ID:SUBJECT".
	Ignore []string
	// IgnoreFile is a file with one such waiver on each line.
	IgnoreFile string
	// Fix makes audit rewrite the dead deny and ask rules that have a certain replacement.
	Fix bool
	// Recursive makes audit cover every directory below Dirs that has Claude Code settings.
	Recursive bool
	// Lock is a lock file to use instead of the workspace's .claude/preflight.lock.
	Lock string
	// AllScopes makes lock record the local and user settings too.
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
