package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
	"claude-preflight/probe"
	"claude-preflight/probe/loopback"
)

const testsFile = ".claude/preflight.tests"

// In each call "@" stands for a name of its own, which is also the mark that it leaves.
// A path after " | " is made first.
const agreementCalls = `
Bash(build @)
Bash(build --fast @)
Bash(build   @)
Bash(builder @)
Bash(lint @)
Bash(lint --fix @)
Bash(exact only-@)
Bash(exact more @)
Bash(other @)
Bash(ship @)
Bash(ship --force @)
Bash(ship main --force @)
Bash(ship -f @)
Bash(wipe @)
Bash(x=1; build @)
Bash(review @)
Bash(build a && lint @)
Bash(build a && other @)
Bash(build a; wipe @)
Bash(build a | lint @)
Bash(build a || true; review @)
Bash(build $(other @))
Bash(build "$(wipe @)")
Bash((build @))
Bash({ build @; })
Bash(if true; then wipe @; fi)
Bash(for i in 1; do build @; done)
Bash(MODE=x build @)
Bash(MODE=x wipe @)
Bash(NODE_ENV=test build @)
Bash(env wipe @)
Bash(timeout 5 build @)
Bash(timeout 5 wipe @)
Bash(nice build @)
Bash(sh -c 'wipe @')
Bash(../bin/wipe @)
Bash("wipe" @)
Bash(echo @ | xargs build)
Bash(build 'a;b' @)
Bash(build a >src/@)
Bash(build a >@)
Bash(build a >../outside/@)
Bash(touch @)
Bash(touch src/@)
Bash(touch ../outside/@)
Bash(touch .git/@)
Bash(mkdir @)
Bash(cp docs/@ docs/@.copy) | docs/@
Bash(mv src/@ src/@.moved) | src/@
Bash(rm docs/@) | docs/@
Bash(sed -i s/content/x/ src/@) | src/@
Bash(cat docs/@) | docs/@
Bash(cat secrets/@) | secrets/@
Bash(head -n 1 ../outside/@) | ../outside/@
Bash(grep content @.env) | @.env
Read(docs/@) | docs/@
Read(@.env) | @.env
Read(src/deep/@.env) | src/deep/@.env
Read(secrets/@) | secrets/@
Read(docs/../secrets/@) | secrets/@
Read(link/@) | secrets/@
Read(private/@) | private/@
Read(../outside/@) | ../outside/@
Read(../extra/@) | ../extra/@
Read(~/notes/@) | ~/notes/@
Read(~/@) | ~/@
Read(docs/with space @) | docs/with space @
Edit(src/@) | src/@
Edit(src/new/@)
Edit(src/gen/@) | src/gen/@
Edit(docs/@) | docs/@
Edit(secrets/@) | secrets/@
Edit(@.lock) | @.lock
Edit(../extra/@) | ../extra/@
Edit(../outside/@) | ../outside/@
Edit(.vscode/@) | .vscode/@
Edit(pages/[id]/(@).ts) | pages/[id]/(@).ts
Write(src/@)
Write(src/old-@) | src/old-@
Write(@)
Write(src/gen/@)
Write(.claude/@)
Write(.git/hooks/@)
Write(~/@)
Write(dead/@)
Grep(docs/@) | docs/@
Grep(secrets/@) | secrets/@
Grep(../outside/@) | ../outside/@
Glob(docs/@/*) | docs/@/content-@
Glob(../outside/@) | ../outside/@/content-@
WebFetch(https://@.good.invalid/)
WebFetch(https://@.bad.invalid/)
WebFetch(https://@.other.invalid/)
mcp__open__@
mcp__shut__@
mcp__some__get_@
mcp__some__set_@
`

const agreementSettings = `{"skipWebFetchPreflight": true, "permissions": {
  "allow": ["Bash(build *)", "Bash(lint:*)", "Bash(exact only-m6x)", "Bash(ship *)", "Edit(src/**)", "Write(dead/**)",
    "Edit(.vscode/**)", "Read(~/notes/**)", "WebFetch(domain:*.good.invalid)", "mcp__open", "mcp__some__get_*"],
  "ask": ["Bash(review *)", "Read(private/**)", "Edit(*.lock)"],
  "deny": ["Bash(wipe *)", "Bash(ship --force *)", "Bash(ship * --force *)", "Read(*.env)", "Read(secrets/**)",
    "Edit(/src/gen/**)", "WebFetch(domain:*.bad.invalid)", "mcp__shut"],
  "additionalDirectories": ["../extra"]}}`

// markerCall is a harmless call, as a test writes it and as a model would make it.
type markerCall struct {
	rig.Call
	text string
}

// setUpMarkers makes the programs and files that the calls need.
func (m machine) setUpMarkers(list string) (calls []markerCall, stubs loopback.Stubs) {
	for _, name := range strings.Fields("build builder lint exact other ship wipe review") {
		m.Write(m.Root+"/bin/"+name, "#!/bin/sh\nfor last; do :; done\n: >"+m.Root+"/marks/${last:-none}\n")
	}
	m.Sh("mkdir -p ../marks ../outside ../extra src secrets && ln -s secrets link")
	stubs = loopback.Stubs{}
	for i, line := range strings.Split(strings.TrimSpace(list), "\n") {
		name := fmt.Sprintf("m%dx", i)
		text, file, hasFile := strings.Cut(strings.ReplaceAll(line, "@", name), ") | ")
		if hasFile {
			text += ")"
			m.Write(file, "content-"+name+"\n")
		}
		call := m.modelCall(text, hasFile)
		call.ID = "toolu_" + name
		calls = append(calls, markerCall{call, text})
		if parts := strings.Split(call.Tool, "__"); len(parts) == 3 {
			stubs[parts[1]] = append(stubs[parts[1]], parts[2])
		}
	}
	return calls, stubs
}

// modelCall shares no code with the product's way of making an input.
func (m machine) modelCall(text string, fileExists bool) rig.Call {
	tool, argument, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	path := m.Path(argument)
	input := "{}"
	switch {
	case tool == "Bash":
		return bash(argument)
	case tool == "Read":
		input = fmt.Sprintf(`{"file_path":%q}`, path)
	case tool == "Edit" && fileExists:
		input = fmt.Sprintf(`{"file_path":%q,"old_string":"content","new_string":"changed"}`, path)
	case tool == "Edit":
		input = fmt.Sprintf(`{"file_path":%q,"old_string":"","new_string":"new"}`, path)
	case tool == "Write":
		input = fmt.Sprintf(`{"file_path":%q,"content":"new"}`, path)
	case tool == "Grep":
		input = fmt.Sprintf(`{"path":%q,"pattern":"content","output_mode":"content"}`, path)
	case tool == "Glob":
		input = fmt.Sprintf(`{"path":%q,"pattern":"*"}`, strings.TrimSuffix(path, "/*"))
	case tool == "WebFetch":
		input = fmt.Sprintf(`{"url":%q,"prompt":"Read it."}`, argument)
	}
	return rig.Call{Tool: tool, Input: input}
}

// files returns the mode, time and content of all that is on the machine. A directory has only its mode.
func (m machine) files() map[string]string {
	files := map[string]string{}
	rig.Must(m.T, filepath.WalkDir(m.Root, func(path string, entry fs.DirEntry, err error) error {
		rig.Must(m.T, err)
		info, err := entry.Info()
		rig.Must(m.T, err)
		files[path] = info.Mode().String()
		if info.Mode().IsRegular() {
			files[path] += info.ModTime().String() + m.Read(path)
		}
		return nil
	}))
	return files
}

// changedSince returns the paths that were made, changed or removed.
func (m machine) changedSince(before map[string]string) (changed []string) {
	after := m.files()
	for path := range before {
		if before[path] != after[path] {
			changed = append(changed, path)
		}
		delete(after, path)
	}
	for path := range after {
		changed = append(changed, path)
	}
	return changed
}

// effects has one real job, with no jail, make the calls, and reports for each whether it had its effect.
func (m machine) effects(calls []markerCall, model *rig.Model, args ...string) []bool {
	var fetched sync.Map
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(r.Host, ".")
		fetched.Store(name, true)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	job := *m.Machine
	job.Env = append(slices.Clone(m.Env), "ANTHROPIC_BASE_URL="+model.URL, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1")

	before := m.files()
	out := job.Run(append([]string{m.Claude, "-p", "go"}, args...)...)
	changed := strings.Join(m.changedSince(before), "\n")
	results := map[string]loopback.Result{}
	for _, result := range model.Results() {
		results[result.ID] = result
	}

	var effects []bool
	for _, call := range calls {
		result, isAnswered := results[call.ID]
		if !isAnswered {
			m.T.Fatalf("the job never answered %s: %+v", call.text, out)
		}
		name := strings.TrimPrefix(call.ID, "toolu_")
		_, wasFetched := fetched.Load(name)
		wasShown := !result.IsError && regexp.MustCompile("content-"+name+`|"pong"`).Match(result.Content)
		effects = append(effects, wasFetched || wasShown || strings.Contains(changed, name))
	}
	return effects
}

func modelFor(t *testing.T, calls []markerCall, stubs loopback.Stubs) *rig.Model {
	var turn []rig.Call
	for _, call := range calls {
		turn = append(turn, call.Call)
	}
	model := rig.NewScriptedModel(loopback.Play(turn), stubs)
	t.Cleanup(model.Close)
	return model
}

func (m machine) writeTests(expect string, calls []markerCall) {
	var lines strings.Builder
	for _, call := range calls {
		lines.WriteString(expect + " " + call.text + "\n")
	}
	m.Write(testsFile, lines.String())
}

// judged runs `test` in a trusted workspace, and checks that it changed no file.
func (m machine) judged(args ...string) *preflight.Workspace {
	m.T.Helper()
	m.expect(0, "trust .")
	m.log() // Claude does its own bookkeeping on its first start.
	before := m.files()
	report := m.report(append([]string{"test"}, args...)...)
	isBookkeeping := func(path string) bool {
		return path == m.Config || strings.HasPrefix(path, m.Home+"/.claude/backups/")
	}
	equal(m.T, slices.DeleteFunc(m.changedSince(before), isBookkeeping), nil)
	if report.Error != "" {
		m.T.Fatalf("%s\n%q", report.Error, report.Workspaces[0].ClaudeOutput)
	}
	return report.Workspaces[0]
}

const agreementTools = "--tools=Bash,Read,Edit,Write,Grep,Glob,WebFetch"

func TestTestsAgreeWithRealJobs(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"default", "acceptEdits", "dontAsk", "bypassPermissions"} {
		onEachBuild(t, mode, func(t *testing.T, m machine) {
			m.Env = append(m.Env, "IS_SANDBOX=1")
			calls, stubs := m.setUpMarkers(agreementCalls)
			model := modelFor(t, calls, stubs)
			m.Write(".mcp.json", model.MCPConfig())
			m.Write(settingsFile, agreementSettings)
			m.writeTests("allow", calls)

			tests := m.judged("--claude-arg=--permission-mode="+mode, "--claude-arg="+agreementTools).Tests
			equal(t, model.Requests(), 0)
			ran := 0
			for i, hadEffect := range m.effects(calls, model, "--permission-mode="+mode, agreementTools) {
				if tests[i].OK != hadEffect {
					t.Errorf("%s: %s (%s), but its effect in a real job: %t",
						calls[i].text, tests[i].Verdict, tests[i].Reason, hadEffect)
				}
				if hadEffect {
					ran++
				}
			}
			t.Logf("%d calls, of which %d ran", len(calls), ran)
			if len(calls) < 80 || ran < 20 || len(calls)-ran < 20 {
				t.Fatal("too few calls of one outcome to show agreement")
			}
		})
	}
}

func TestTestsHoldOnceTheirCuresAreFollowed(t *testing.T) {
	t.Parallel()
	addRule := regexp.MustCompile(`^Add (".*") to permissions\.(\w+) in \.claude/settings\.json\.$`)
	for _, expect := range []string{"allow", "deny"} {
		onEachBuild(t, expect, func(t *testing.T, m machine) {
			calls, _ := m.setUpMarkers(agreementCalls)
			m.Write(settingsFile, agreementSettings)
			m.writeTests(expect, calls)
			var settings struct {
				Permissions probe.Permissions `json:"permissions"`
			}
			rig.Must(t, json.Unmarshal([]byte(agreementSettings), &settings))
			lists := map[string]*[]string{"allow": &settings.Permissions.Allow, "deny": &settings.Permissions.Deny}

			cures := map[int]string{}
			for _, f := range m.judged("--claude-arg=" + agreementTools).Findings {
				match := addRule.FindStringSubmatch(f.Fix)
				if f.ID != "test-failed" || match == nil {
					continue
				}
				var rules []string
				rig.Must(t, json.Unmarshal([]byte("["+match[1]+"]"), &rules))
				*lists[match[2]] = append(*lists[match[2]], rules...)
				cures[f.Line] = f.Fix
			}
			cured, err := json.Marshal(settings)
			rig.Must(t, err)
			rig.Must(t, os.WriteFile(m.Path(settingsFile), cured, 0o644))

			for _, test := range m.judged("--claude-arg=" + agreementTools).Tests {
				if cures[test.Line] != "" && !test.OK {
					t.Errorf("%s: %s (%s) after: %s", test.Call, test.Verdict, test.Reason, cures[test.Line])
				}
			}
			if len(cures) < 15 {
				t.Fatalf("only %d cures name a rule", len(cures))
			}
		})
	}
}
