package preflight

import (
	"cmp"
	"os"
	"os/user"
	"runtime"
	"strconv"

	"claude-preflight/preflight/internal/job"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// Launch says how to start [Options.JobCommand] so that the proof holds for it.
type Launch struct {
	// Path is the program to run. If it is empty, the command's first word is looked up on PATH.
	Path string
	// Dir is the directory to start in. If it is empty, that is the current one.
	Dir string
}

// launch says how to start the job's command, or returns nil if there is none.
func (r request) launch([]workspace) *Launch {
	if len(r.JobCommand) == 0 {
		return nil
	}
	return &Launch{}
}

// describeJob says how claude will be started in this place. An error is a usage error.
func (r request) describeJob(place trustfile.Workspace) (job.Job, error) {
	flags, err := probe.ParseFlags(r.ClaudeArgs)
	env := job.Env(r.Env)
	home := r.home(env)
	config := trustfile.Locate(trustfile.Env{
		Home:        home,
		ConfigDir:   env.Get("CLAUDE_CONFIG_DIR"),
		CustomOAuth: env.Get("CLAUDE_CODE_CUSTOM_OAUTH_URL") != "",
	}, place.Dir)
	return job.Job{
		Workspace: place, Config: config, Home: home, UserDir: config.UserDir, ManagedDir: r.managedDir(),
		Claude: r.Claude, Env: env, Flags: flags, Terminal: r.Interactive, Interactive: r.Interactive,
	}, err
}

// findClaude returns the path of the job's binary.
func findClaude(j job.Job) (string, error) { return probe.Find(j.Claude, j.Getenv("PATH"), j.Home) }

// noHome stands for the home of a user who has none.
const noHome = "/nonexistent"

func (r request) home(env job.Env) string {
	if home := env.Get("HOME"); home != "" {
		return home
	}
	lookUp := r.AccountHome
	if lookUp == nil {
		lookUp = accountHome
	}
	home, err := lookUp()
	if err != nil || home == "" {
		return noHome
	}
	return home
}

func accountHome() (string, error) {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

func (r request) managedDir() string {
	if runtime.GOOS == "darwin" {
		return cmp.Or(r.ManagedDir, "/Library/Application Support/ClaudeCode")
	}
	return cmp.Or(r.ManagedDir, "/etc/claude-code")
}
