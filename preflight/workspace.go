package preflight

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// workspace is a directory's report, and what the steps hand to each other about it.
type workspace struct {
	Workspace
	place  trustfile.Workspace
	config trustfile.Config
	// project reads the settings on first use.
	project func() (*project.Project, error)
	drift   []finding.Finding
	// reviewed is true if the workspace matches a lock that its author cannot have edited.
	reviewed bool
	// proof is nil until a probe succeeds.
	proof *ledger.Ledger
	err   error
}

func (r *run) resolve(ctx context.Context) (err error) {
	if err := r.validate(); err != nil {
		return failWith(ExitUsage, err)
	}
	if r.flags, err = probe.ParseFlags(r.ClaudeArgs); err != nil {
		return failWith(ExitUsage, err)
	}
	if r.waivers, err = parseWaivers(r.Ignore); err != nil {
		return failWith(ExitUsage, err)
	}
	if r.homeDir, err = r.home(); err != nil || r.homeDir == "" {
		if r.homeDir = "/nonexistent"; r.usesConfig() && r.getenv("CLAUDE_CONFIG_DIR") == "" {
			return failWith(ExitConfig, errors.New("cannot find the config: HOME is not set and this user has no home; set HOME or CLAUDE_CONFIG_DIR"))
		}
	}

	seen := map[string]bool{}
	for _, dir := range r.Dirs {
		place, err := trustfile.Resolve(dir)
		if errors.Is(err, fs.ErrNotExist) && r.is(CommandUntrust) {
			err = errors.Join(err, errors.New("`claude-preflight untrust --stale` clears directories that are gone"))
		}
		if err != nil {
			r.workspaces = nil
			return failWith(ExitUsage, err)
		}
		if !seen[place.Dir] {
			seen[place.Dir] = true
			r.add(ctx, place, r.locate(place.Dir))
		}
	}
	if r.Stale {
		return r.addStale(ctx)
	}
	// A wrong --settings is a usage error, so it is found before anything is written.
	if r.flags.Settings != "" && !r.Fix {
		for _, w := range r.workspaces {
			if _, err := w.project(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) locate(dir string) trustfile.Config {
	return trustfile.Locate(trustfile.Env{
		Home: r.homeDir, ConfigDir: r.getenv("CLAUDE_CONFIG_DIR"), CustomOAuth: r.getenv("CLAUDE_CODE_CUSTOM_OAUTH_URL") != "",
	}, dir)
}

func (r *run) add(ctx context.Context, place trustfile.Workspace, config trustfile.Config) {
	w := &workspace{place: place, config: config}
	w.Dir, w.Root, w.Key, w.Config = place.Dir, place.Root, place.Keys[0], config.Path
	w.project = sync.OnceValues(func() (*project.Project, error) { return r.load(ctx, w) })
	r.Log.Debug().Str("dir", w.Dir).Strs("keys", place.Keys).Str("config", w.Config).Msg("resolved")
	r.workspaces = append(r.workspaces, w)
}

func (r *run) load(ctx context.Context, w *workspace) (*project.Project, error) {
	p, err := project.Load(ctx, job.Job{
		Workspace: w.place, Home: r.homeDir, UserDir: w.config.UserDir, ManagedDir: r.managedDir(),
		Env: r.Env, Config: w.config, Flags: r.flags,
	})
	return p, failWith(ExitUsage, err)
}

func (r *run) addStale(ctx context.Context) error {
	here, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	config := r.locate(source.Physical(here))
	keys, err := config.Stale(ctx)
	for _, key := range keys {
		dir := trustfile.KeyDir(key)
		r.add(ctx, trustfile.Workspace{Dir: dir, Root: dir, Keys: []string{key}}, config)
	}
	return err
}

// each does the work for every workspace, as many at once as there are cores.
func (r *run) each(work func(*workspace) error) error { return eachOf(r.workspaces, work) }

// eachOf keeps a workspace's first error there, and returns only a panic.
func eachOf(workspaces []*workspace, work func(*workspace) error) error {
	var group task.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, w := range workspaces {
		group.Go(func() error {
			if err := work(w); w.err == nil {
				w.err = err
			}
			return nil
		})
	}
	return group.Wait()
}
