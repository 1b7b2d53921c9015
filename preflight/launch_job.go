package preflight

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// jobIn describes the job in a directory that is no workspace.
func (r request) jobIn(dir string) (job.Job, error) {
	place, err := trustfile.Resolve(dir)
	if err != nil {
		return job.Job{}, err
	}
	j, err := r.describeJob(place)
	return j, failWith(ExitUsage, err)
}

// describeJob says how claude will be started in this place. An error is a usage error.
func (r request) describeJob(place trustfile.Workspace) (job.Job, error) {
	j := job.Job{
		Workspace: place, Claude: r.Claude, Env: r.Env, IsRoot: os.Getuid() == 0,
		ManagedDir: cmp.Or(r.ManagedDir, claudecode.ManagedDir()),
	}
	args := r.ClaudeArgs
	if len(r.JobCommand) > 0 {
		j.Command = r.unwrapCommand(place.Dir)
		j.Env = j.Command.Env
		j.Elsewhere = r.startOutsideWorkspaces(j.Command, place.Dir)
	}
	if j.Command.IsClaude {
		args = slices.Concat(args, j.Command.Args)
		j.NotInCommand = flagsMissingFrom(j.Command.Args, r.ClaudeArgs)
	}

	j.Home = r.home(j.Env)
	j.Config = trustfile.Locate(trustfile.Env{
		Home:        j.Home,
		ConfigDir:   j.Getenv("CLAUDE_CONFIG_DIR"),
		CustomOAuth: j.Getenv("CLAUDE_CODE_CUSTOM_OAUTH_URL") != "",
	}, place.Dir)
	j.UserDir = j.Config.UserDir

	var err error
	j.Flags, err = probe.ParseFlags(args)
	if err != nil {
		return j, err
	}
	if j.Command.IsClaude {
		// A --settings from --claude-arg is not on the job's line, so nothing there replaces it.
		own, _ := probe.ParseFlags(j.Command.Args)
		j.Flags.ReplacedSettings = own.ReplacedSettings
	}
	if r.Interactive && j.Flags.Print {
		return j, errors.New("--interactive is for a terminal session, and claude's -p starts none; leave one of them out")
	}
	j.Terminal = r.Interactive
	if j.Command.IsClaude && !j.Flags.OnlyAnswers {
		// Claude does as with -p unless its output goes to a terminal. Its input does not matter.
		j.Terminal = !j.Flags.Print && !r.OutputRedirected && !j.Command.IsRedirected
	}
	j.Interactive = r.Interactive && j.Terminal
	return j, nil
}

// flagsMissingFrom returns those of the wanted permission flags that the arguments lack.
func flagsMissingFrom(args, wanted []string) []string {
	spelled := func(args []string) []string {
		flags, _ := probe.ParseFlags(args) // The caller parses them all again.
		if flags.Settings == "" {
			return flags.VerdictArgs()
		}
		return append(flags.VerdictArgs(), "--settings="+flags.Settings)
	}
	given := spelled(args)
	return slices.DeleteFunc(spelled(wanted), func(flag string) bool { return slices.Contains(given, flag) })
}

// unwrapCommand gives the command the PWD that it will have: dir if it is claude, and otherwise our own.
func (r request) unwrapCommand(dir string) job.Command {
	inDir := job.Unwrap(r.JobCommand, slices.Concat(r.Env, []string{"PWD=" + dir}), r.Claude)
	if inDir.IsClaude {
		return inDir
	}
	return job.Unwrap(r.JobCommand, r.Env, r.Claude)
}

// startOutsideWorkspaces returns where the command starts, if that is no workspace.
// It says so for the first workspace only, so that there is one finding.
func (r request) startOutsideWorkspaces(command job.Command, dir string) string {
	if command.IsClaude && command.Dir == "" || len(r.Dirs) == 0 || !job.IsSameFile(dir, r.Dirs[0]) {
		return ""
	}
	start := cmp.Or(command.Dir, ".")
	if slices.ContainsFunc(r.Dirs, func(dir string) bool { return job.IsSameFile(dir, start) }) {
		return ""
	}
	absolute, _ := filepath.Abs(start) // Without a current directory, the relative name has to do.
	return source.Physical(cmp.Or(absolute, start))
}

// noHome stands for the home of a user who has none.
const noHome = "/nonexistent"

func (r request) home(env []string) string {
	if home := probe.Getenv(env, "HOME"); home != "" {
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
