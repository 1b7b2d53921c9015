package rehearsal

import (
	"context"
	"errors"
	"slices"

	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
	"claude-preflight/probe/loopback"
)

// Job is a job whose probe was complete.
type Job struct {
	*checks.Input
	Claude probe.Claude
	Mode   string
	// RunHooks lets the hooks run, in the jail.
	RunHooks bool
}

// Run has claude judge the tests, and returns a result for each.
func (j Job) Run(ctx context.Context, tests []Test) ([]Result, error) {
	sent := slices.DeleteFunc(slices.Clone(tests), func(test Test) bool { return !j.sends(test) })
	rulings, err := j.rulings(ctx, sent)
	if err != nil {
		return nil, err
	}

	explain := newExplainer(j)
	results := make([]Result, len(tests))
	for i, test := range tests {
		results[i] = Result{Test: test, Verdict: Skipped, Reason: "hooks run only with --run-hooks"}
		if j.sends(test) {
			results[i] = explain.result(test, rulings[0])
			rulings = rulings[1:]
		}
	}
	return results, nil
}

func (j Job) rulings(ctx context.Context, tests []Test) ([]probe.Ruling, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	env, err := j.settingsEnv()
	if err != nil {
		return nil, err
	}
	request := probe.Rehearsal{
		Dir: j.Dir, Flags: j.Flags, Settings: j.flagSettings(), SettingsEnv: env,
		RunHooks: j.RunHooks && !j.StartsMinimal(), Stubs: loopback.Stubs{},
	}
	request.Flags.PermissionMode = j.Mode
	if j.StartsBare() && j.Flags.Tools == nil {
		request.Flags.Tools = claudecode.BareTools
	}
	lost := j.LostServers()
	for _, test := range tests {
		request.Calls = append(request.Calls, loopback.Call{Tool: test.Call.Tool, Input: test.Call.input(j.anchors())})
		server, tool, isMCP := rule.SplitMCP(test.Call.Tool)
		if isMCP && !slices.Contains(lost, server) && !slices.Contains(request.Stubs[server], tool) {
			request.Stubs[server] = append(request.Stubs[server], tool)
		}
	}

	rulings, err := j.claudeWithUserEnv().Rehearse(ctx, request)
	if failed, ok := errors.AsType[*probe.Error](err); ok {
		failed.Problem = secret.Hide(failed.Problem) // It can quote a hook.
	}
	return rulings, err
}

func (j Job) sends(test Test) bool { return test.Expect != Guard || j.RunHooks }

func (j Job) anchors() rule.Anchors { return j.Anchors(settings.Project) }
