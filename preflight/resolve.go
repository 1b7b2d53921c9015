package preflight

import (
	"context"
	"sync"

	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/trustfile"
)

// resolveAll returns a workspace for each directory, or an error if one is missing.
func (r request) resolveAll(ctx context.Context) ([]workspace, error) {
	found, missing, err := r.resolveAllowingMissing(ctx)
	if len(missing) > 0 {
		return nil, missing[0].err
	}
	return found, err
}

// resolveAllowingMissing returns a workspace for each directory. The missing ones come apart,
// each with its usage error. If all are missing, that is the error.
func (r request) resolveAllowingMissing(ctx context.Context) (found, missing []workspace, err error) {
	places, errs := task.Map(r.Dirs, trustfile.Resolve)
	found = make([]workspace, 0, len(places))
	seen := map[string]bool{}
	for i, place := range places {
		if errs[i] != nil {
			missing = append(missing, workspace{Workspace: Workspace{Dir: r.Dirs[i]}, err: failWith(ExitUsage, errs[i])})
			continue
		}
		if seen[place.Dir] {
			continue
		}
		seen[place.Dir] = true
		described, err := r.describeJob(place)
		if err != nil {
			return nil, nil, failWith(ExitUsage, err)
		}
		found = append(found, r.newWorkspace(ctx, described))
	}
	if len(found) == 0 {
		return nil, nil, failureOf(missing)
	}
	if err := checkSettingsFlag(found); err != nil {
		return nil, nil, err
	}
	return found, missing, nil
}

func (r request) newWorkspace(ctx context.Context, j job.Job) workspace {
	r.Log.Debug().Str("dir", j.Dir).Strs("keys", j.Keys).Str("config", j.Config.Path).Msg("resolved")
	return workspace{
		Workspace: Workspace{Dir: j.Dir, Root: j.Root, Key: j.Keys[0], Config: j.Config.Path},
		job:       j,
		project:   lazyProject(ctx, j),
	}
}

func lazyProject(ctx context.Context, j job.Job) func() (*project.Project, error) {
	return sync.OnceValues(func() (*project.Project, error) {
		p, err := project.Load(ctx, j)
		return p, failWith(ExitUsage, err)
	})
}

// checkSettingsFlag finds a wrong --settings before anything is written, as befits a usage error.
func checkSettingsFlag(workspaces []workspace) error {
	for _, w := range workspaces {
		if w.job.Flags.Settings == "" {
			continue
		}
		if _, err := w.project(); err != nil {
			return err
		}
	}
	return nil
}
