package ledger_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

var record = flag.String("record", "", "the path of a claude whose answers to write to testdata; see `make fixtures`")

// scene is a machine's files. A name starts at the workspace, or with ../home or ../etc.
type scene struct {
	files     map[string]string
	start     string
	args      []string
	untrusted bool
}

// recording is what a real claude answered in one scene. It stands in for that claude.
type recording struct {
	Ignored, Warnings []string
	Understood        bool
	Loaded, Removed   map[string][]string
	Directories       []string
	Accepted          map[string]bool
	Complaints        map[string][]probe.Complaint
}

func (r *recording) Probe(context.Context, probe.Request) (probe.Result, error) {
	log := probe.Log{
		Understood: r.Understood, Loaded: toGroups(r.Loaded), Removed: toGroups(r.Removed), Directories: r.Directories,
	}
	result := probe.Result{Ignored: r.Ignored, Warnings: r.Warnings, Log: log}
	if !r.Understood {
		return result, probe.ErrLogNotUnderstood
	}
	return result, nil
}

func (r *recording) Ask(_ context.Context, question ledger.Question) ledger.Answer {
	accepted, isAnswered := r.Accepted[question.File.Text]
	var complaints []probe.Complaint
	if question.Doctor {
		complaints, isAnswered = r.Complaints[question.File.Text]
	}
	if !isAnswered {
		return ledger.Answer{Err: fmt.Errorf("no answer is recorded for %s", question.File.Name)}
	}
	return ledger.Answer{Accepted: accepted, Complaints: complaints}
}

func toGroups(lists map[string][]string) map[probe.Group][]string {
	groups := map[probe.Group][]string{}
	for name, rules := range lists {
		source, list, _ := strings.Cut(name, " ")
		groups[probe.Group{Source: probe.Source(source), List: list}] = rules
	}
	return groups
}

func fromGroups(groups map[probe.Group][]string) map[string][]string {
	lists := map[string][]string{}
	for group, rules := range groups {
		lists[string(group.Source)+" "+group.List] = rules
	}
	return lists
}

// recorder passes each question to a real claude, and keeps the answer.
type recorder struct {
	real *ledger.Installed
	turn sync.Mutex
	recording
}

func (r *recorder) Probe(ctx context.Context, request probe.Request) (probe.Result, error) {
	result, err := r.real.Probe(ctx, request)
	r.Ignored, r.Warnings = result.Ignored, result.Warnings
	r.Understood, r.Directories = result.Log.Understood, result.Log.Directories
	r.Loaded, r.Removed = fromGroups(result.Log.Loaded), fromGroups(result.Log.Removed)
	return result, err
}

func (r *recorder) Ask(ctx context.Context, question ledger.Question) ledger.Answer {
	answer := r.real.Ask(ctx, question)
	r.turn.Lock()
	defer r.turn.Unlock()
	if question.Doctor {
		r.Complaints[question.File.Text] = answer.Complaints
	} else {
		r.Accepted[question.File.Text] = answer.Accepted
	}
	return answer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build writes the scene into a scratch directory, and returns that with the project.
func (s scene) build(t *testing.T) (string, *project.Project) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	app := root + "/app"
	for _, dir := range []string{"app/.git", "app/sub", "home", "etc", "other"} {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	for name, content := range s.files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(app, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(app, name), []byte(content), 0o644))
	}
	config := fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": %t}}}`, app, !s.untrusted)
	must(t, os.WriteFile(root+"/home/.claude.json", []byte(config), 0o600))

	place, err := trustfile.Resolve(filepath.Join(app, s.start))
	must(t, err)
	flags, err := probe.ParseFlags(s.args)
	must(t, err)
	p, err := project.Load(t.Context(), job.Job{
		Workspace: place, Flags: flags,
		Home: root + "/home", UserDir: root + "/home/.claude", ManagedDir: root + "/etc/claude-code",
	})
	must(t, err)
	return root, p
}

func prove(t *testing.T, claude ledger.Claude, p *project.Project) (*ledger.Proof, error) {
	t.Helper()
	return ledger.Prove(t.Context(), claude, probe.Request{Dir: p.Dir, Flags: p.Flags}, p.Files)
}

func fixture(version, name string) string {
	return filepath.Join("testdata", version, strings.ReplaceAll(name, " ", "-")+".json")
}

// replay returns the scene's project, and what the release answered there.
func replay(t *testing.T, version, name string) (*recording, *project.Project) {
	t.Helper()
	root, p := cases[name].build(t)
	text, err := os.ReadFile(fixture(version, name))
	must(t, err)
	var answers recording
	must(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), "$ROOT", root)), &answers))
	return &answers, p
}

// recordAll gives claude a scratch home, an environment built from nothing, and an /etc of its own.
func recordAll(t *testing.T, claude string) {
	t.Helper()
	version := filepath.Base(filepath.Dir(claude))
	must(t, os.MkdirAll(filepath.Join("testdata", version), 0o755))
	unshare, err := exec.LookPath("unshare")
	must(t, err)
	for name, c := range cases {
		root, p := c.build(t)
		script := fmt.Sprintf("#!/bin/sh\nexec %s --map-root-user --mount "+
			`sh -c 'mount --bind %s/etc /etc && exec "$@"' sh %s "$@"`, unshare, root, claude)
		must(t, os.WriteFile(root+"/claude", []byte(script), 0o755))
		env := []string{"HOME=" + root + "/home", "ANTHROPIC_API_KEY=made-up"}
		r := recorder{real: &ledger.Installed{Claude: probe.Claude{Path: root + "/claude", Env: env}}}
		r.Accepted, r.Complaints = map[string]bool{}, map[string][]probe.Complaint{}
		_, err := prove(t, &r, p)
		must(t, err)

		text, err := json.Marshal(&r.recording, json.Deterministic(true), jsontext.WithIndent("  "))
		must(t, err)
		must(t, os.WriteFile(fixture(version, name), []byte(strings.ReplaceAll(string(text), root, "$ROOT")+"\n"), 0o644))
	}
}
