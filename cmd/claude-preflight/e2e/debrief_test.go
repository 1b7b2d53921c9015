package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
	"claude-preflight/probe/loopback"
)

const (
	asJSON   = "--output-format json"
	asArray  = "--output-format json --verbose"
	asStream = "--output-format stream-json --verbose"
)

// finishJob runs a real job whose model makes the calls, and a background subagent that makes its own.
// The job's output goes to ../out.
func (m machine) finishJob(flags string, calls, subagent []rig.Call) {
	m.T.Helper()
	if subagent != nil {
		calls = append(slices.Clone(calls), rig.Call{Tool: "Agent", Input: `{"description": "marker", ` +
			`"prompt": "PRIVATE", "subagent_type": "general-purpose", "run_in_background": true}`})
	}
	// The main conversation asks first, and each conversation asks once with no results that are new.
	conversations := [][]rig.Call{calls, subagent}
	isResumed := strings.Contains(flags, "--continue")
	model := rig.NewScriptedModel(func(request loopback.Request) []rig.Call {
		isNew := len(request.Results) == 0 || isResumed
		if !isNew || len(conversations) == 0 {
			return nil
		}
		next := conversations[0]
		conversations = conversations[1:]
		return next
	}, nil)
	defer model.Close()
	m.Run("/bin/sh", "-c", "ANTHROPIC_BASE_URL="+model.URL+" claude -p PRIVATE "+flags+" >../out")
}

func (m machine) fileCall(tool, path string) rig.Call {
	if tool == "Write" {
		return rig.Call{Tool: tool, Input: fmt.Sprintf(`{"file_path": %q, "content": "PRIVATE"}`, m.Path(path))}
	}
	return rig.Call{Tool: tool, Input: fmt.Sprintf(`{"file_path": %q}`, m.Path(path))}
}

// debrief returns the report on one input, which has to be readable.
func (m machine) debrief(args ...string) *preflight.Workspace {
	m.T.Helper()
	report := m.report(append([]string{"debrief"}, args...)...)
	equal(m.T, report.Error, "")
	return report.Workspaces[0]
}

func (m machine) causesIn(w *preflight.Workspace) map[string]string {
	causes := map[string]string{}
	for _, d := range w.Denials {
		causes[strings.ReplaceAll(d.Call, m.Root, "")] = d.Cause
	}
	return causes
}

func otherFindings(w *preflight.Workspace) (ids []string) {
	for _, f := range w.Findings {
		if !strings.HasPrefix(f.ID, "call-") {
			ids = append(ids, f.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

func guardFor(prefix, command string) string {
	return fmt.Sprintf(`{"type": "command", "if": "Bash(touch %s*)", "command": %q}`, prefix, command)
}

func guardAnswer(decision string) string {
	return `echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "` + decision +
		`", "permissionDecisionReason": "PRIVATE"}}'`
}

// everyRefusal sets up a job that is refused a call for each cause, and returns the causes by call.
func (m machine) everyRefusal() (calls, subagent []rig.Call, causes map[string]string) {
	guards := []string{
		guardFor("blocked", "echo PRIVATE >&2; exit 2"), guardFor("jsondeny", guardAnswer("deny")),
		guardFor("hookask", guardAnswer("ask")), guardFor("unchecked", "/nonexistent/guard"),
	}
	m.Write(settingsFile, `{"permissions": {"allow": ["Bash(touch unchecked)", "Bash(false)"],
		"deny": ["Bash(touch denied*)", "Read(.env)", "Edit(locked/**)", "WebSearch", "WebFetch(domain:localhost)"],
		"ask": ["Bash(touch asked*)", "Edit(asked/**)"]},
		"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [`+strings.Join(guards, ",")+`]}]}}`)
	m.Write(".env", "PRIVATE")
	m.Write("../outside/file", "PRIVATE")
	m.Write(".mcp.json", `{"mcpServers": {"broken": {"command": "/nonexistent/server"}}}`)
	m.expect(0, "trust .")

	causes = map[string]string{}
	refused := func(call rig.Call, shown, cause string) rig.Call {
		causes[shown] = cause
		return call
	}
	command := func(text, cause string) rig.Call {
		return refused(bash(strings.ReplaceAll(text, "/outside", m.Root+"/outside")), "Bash("+text+")", cause)
	}
	file := func(tool, path, cause string) rig.Call {
		return refused(m.fileCall(tool, path), tool+"("+strings.TrimPrefix(path, "..")+")", cause)
	}
	fetch := rig.Call{Tool: "WebFetch", Input: `{"url": "http://localhost:1/", "prompt": "PRIVATE"}`}
	calls = []rig.Call{
		command("touch denied", "deny-rule"),
		file("Read", ".env", "deny-rule"),
		file("Write", "locked/file", "deny-rule"),
		refused(fetch, "WebFetch(http://localhost:1/)", "deny-rule"),
		command("touch plain", "not-granted"),
		command("mkdir a && git tag b", "not-granted"),
		file("Write", "new", "not-granted"),
		command("touch asked", "ask-rule"),
		file("Write", "asked/file", "ask-rule"),
		file("Write", ".git/marker", "protected-path"),
		file("Read", "../outside/file", "outside-path"),
		command("touch /outside/marker", "outside-path"),
		command("touch hookask", "guard-asks"),
		command("touch blocked", "guard"),
		command("touch jsondeny", "guard"),
		refused(rig.Call{Tool: "WebSearch", Input: `{"query": "PRIVATE"}`}, "WebSearch", "no-such-tool"),
		refused(rig.Call{Tool: "mcp__broken__ping", Input: `{"path": "PRIVATE"}`}, "mcp__broken__ping", "no-such-tool"),
		bash("touch unchecked"), bash("false"), m.fileCall("Read", "missing"),
	}
	subagent = []rig.Call{
		command("touch sub", "not-granted"),
		command("touch denied-sub", "deny-rule"),
		command("touch asked-sub", "ask-rule"),
		command("touch blocked-sub", "guard"),
		file("Write", ".git/sub", "protected-path"),
	}
	return calls, subagent, causes
}

func isOfSubagent(call, _ string) bool { return strings.HasSuffix(call, "sub)") }

func (m machine) loseTranscripts() { m.Sh("mv ~/.claude/projects ../projects") }

func TestDebriefGivesEachCauseInEachForm(t *testing.T) {
	t.Parallel()
	both := []string{"guard-failed", "server-failed"}

	for name, flags := range map[string]string{"stream": asStream, "dontAsk": asStream + " --permission-mode dontAsk"} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			calls, subagent, want := m.everyRefusal()
			m.finishJob(flags, calls, subagent)
			w := m.debrief("../out")
			equal(t, m.causesIn(w), want)
			equal(t, otherFindings(w), both)
			for _, format := range []string{"text", "json", "github", "sarif"} {
				lacks(t, m.expect(1, "debrief ../out --format "+format, "call-denied", "touch plain").Stdout, "PRIVATE")
			}

			m.loseTranscripts()
			w = m.debrief("../out")
			equal(t, m.causesIn(w), want)
			equal(t, slices.Contains(otherFindings(w), "guard-failed"), m.since(358))

			m.Sh(`sed 's/^/[debug] {"half": "line\n{ warning\n/; s/$/\r/' ../out >../noisy`)
			piped := m.Run("/bin/sh", "-c", "cat ../noisy | claude-preflight debrief -")
			holds(t, piped.Stdout, "from standard input", "Bash(touch sub) was denied")
			equal(t, m.causesIn(m.debrief("../noisy")), want)

			// The Action stops at the first result, which the subagent can outlive.
			m.Write("../execution", executionFile(t, m.Read("../out")))
			got := m.causesIn(m.debrief("../execution"))
			maps.DeleteFunc(got, isOfSubagent)
			maps.DeleteFunc(want, isOfSubagent)
			equal(t, got, want)
			m.Sh("mv ../projects ~/.claude/projects")
			equal(t, m.causesIn(m.debrief("../execution")), m.causesIn(m.debrief("../out")))
		})
	}

	onEachBuild(t, "array", func(t *testing.T, m machine) {
		calls, subagent, want := m.everyRefusal()
		m.finishJob(asArray, calls, subagent)
		equal(t, m.causesIn(m.debrief("../out")), want)
		equal(t, otherFindings(m.debrief("../out")), both)

		// This form has only the hook's own words, and of a background subagent only the list of its denials.
		m.loseTranscripts()
		want["Bash(touch hookask)"] = "not-granted"
		for call, cause := range want {
			if isOfSubagent(call, cause) {
				want[call] = "unknown"
			}
		}
		equal(t, m.causesIn(m.debrief("../out")), want)
	})

	onEachBuild(t, "json and transcript", func(t *testing.T, m machine) {
		calls, subagent, want := m.everyRefusal()
		m.finishJob(asJSON, calls, subagent)
		w := m.debrief()
		equal(t, m.causesIn(w), want)
		equal(t, otherFindings(w)[0], "guard-failed")
		equal(t, m.causesIn(m.debrief(w.Sessions[0].Transcript)), want)
		m.Write("../copy", m.Read(w.Sessions[0].Transcript))
		equal(t, m.causesIn(m.debrief("../copy")), want)
		equal(t, m.causesIn(m.debrief("../out")), want)
		m.expect(1, "debrief", "read session "+w.Sessions[0].ID+", which ended ")

		// Unless the subagent ended within the main turn, its end is the last result, and that has no denials.
		m.loseTranscripts()
		if strings.Contains(m.Read("../out"), `"task-notification"`) {
			m.expect(1, "debrief ../out --strict", "warning: the transcript of session")
		}
		equal(t, otherFindings(m.debrief("../out")), []string{"no-transcript"})
	})

	onEachBuild(t, "json alone", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"deny": ["Bash(touch d*d)"]}}`)
		m.finishJob(asJSON+" --no-session-persistence", []rig.Call{bash("touch denied"), bash("touch plain")}, nil)
		w := m.finds("debrief ../out", "error call-denied", "error call-denied", "note no-transcript")
		equal(t, w.Denials, []preflight.Denial{
			{Call: "Bash(touch denied)", Cause: "unknown", Count: 1, Test: "allow Bash(touch denied)"},
			{
				Call: "Bash(touch plain)", Cause: "unknown", Count: 1, Test: "allow Bash(touch plain)",
				Suggestion: "Bash(touch plain)",
			},
		})
	})
}

// executionFile writes a stream as claude-code-action does: an indented array, up to the first result.
func executionFile(t *testing.T, stream string) string {
	lines := strings.Split(stream, "\n")
	end := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"type":"result"`) })
	array := jsontext.Value("[" + strings.Join(lines[:end+1], ",") + "]")
	rig.Must(t, array.Indent(jsontext.WithIndent("  ")))
	return string(array)
}

func TestDebriefFindsGuardsThatFailedOpen(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		slow := strings.Replace(guardFor("slow", "sleep 30"), "{", `{"timeout": 1, `, 1)
		m.Write(settingsFile, `{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "exit 1"}]}],
			"PreToolUse": [{"hooks": [`+slow+`,`+guardFor("one", "exit 1")+`,`+guardFor("two", "exit 2")+`]}]}}`)
		calls := []rig.Call{bash("touch slow"), bash("touch one"), bash("touch two")}
		m.finishJob(asStream+" --include-hook-events --allowedTools Bash", calls, nil)
		equal(t, m.Exists("slow") && m.Exists("one") && !m.Exists("two"), true)

		for _, input := range []string{".", "../out"} {
			m.finds("debrief "+input, "error guard-failed", "error guard-failed", "note call-blocked")
			m.expect(1, "debrief "+input, settingsFile+":2:", "timed out", "exit code 1")
		}
		m.loseTranscripts()
		m.finds("debrief ../out", "error guard-failed", "note call-blocked")
	})
}

func TestDebriefFindsAServerThatFailsAfterTheStart(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		// Both servers wait for the job's first call, and its second waits for claude to have heard from them.
		const wait = "#!/bin/sh\nfor i in $(seq 600); do %s && break; sleep 0.1; done\n"
		m.Write("../server", fmt.Sprintf(wait, "[ -e started ]")+`exec "$@"`)
		m.Write("../wait", fmt.Sprintf(wait,
			`[ $(grep -rlE 'Connection failed|Successfully connected' ~/.cache | wc -l) = 2 ]`))
		m.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"late_one": {"command": %q, "args": ["false"]},
			"slow": {"command": %[1]q, "args": [%q, "mcp-server"]}}}`, m.Root+"/server", testBinary(t)))
		m.Env = append(m.Env, "ENABLE_TOOL_SEARCH=true")
		m.finishJob(asStream+" --allowedTools Bash", []rig.Call{bash("touch started"), bash("../wait")}, nil)

		for _, input := range []string{"../out", "."} {
			equal(t, m.finds("debrief "+input, "error server-failed").Findings[0].Subject, "late_one")
		}
		m.loseTranscripts()
		m.finds("debrief ../out", "error server-failed")
		m.Sh("rm -r ~/.cache")
		m.finds("debrief ../out", "note server-failed", "note server-failed")
	})
}

func TestDebriefJudgesHowTheJobEnded(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		calls := []rig.Call{bash("touch marker"), bash("false")}
		for flags, want := range map[string]string{
			"":                            "",
			"--max-turns 1":               "error job-failed",
			"--max-budget-usd 0.00000001": "error job-failed",
		} {
			m.finishJob(asJSON+" --allowedTools Bash "+flags, calls, nil)
			m.finds("debrief ../out", want)
			m.finds("debrief", want)
		}

		m.Run("/bin/sh", "-c", "CLAUDE_CODE_MAX_RETRIES=0 claude -p hello "+asStream+" >../out")
		m.expect(1, "debrief ../out", "ended with api_error [job-failed]")
		m.expect(1, "debrief", "session "+m.debrief().Sessions[0].ID+" ended with api_error [job-failed]")

		m.finishJob(asStream+" --permission-mode auto", []rig.Call{bash("git tag marker")}, nil)
		equal(t, m.causesIn(m.debrief("../out")), map[string]string{"Bash(git tag marker)": "classifier"})
		equal(t, m.causesIn(m.debrief()), map[string]string{"Bash(git tag marker)": "classifier"})

		m.Sh(`grep -v '"type":"result"' ../out >../killed`)
		m.expect(3, "debrief ../killed", "no final result")
	})
}

func TestDebriefChoosesSessions(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		// Both directories have their transcripts in one folder, whose name claude has to shorten.
		long := m.Root + "/" + strings.Repeat("é😀 ", 20) + strings.Repeat("n", 90) + "/" + strings.Repeat("n", 90)
		m.Write(long+"/a/b/file", "")
		m.Write(long+"/a-b/file", "")
		m.Dir = long + "/a/b"
		m.expect(3, "debrief", "has no session that started in")

		m.finishJob(asStream, []rig.Call{bash("touch first"), bash("touch first")}, nil)
		first := m.debrief().Sessions[0].ID
		m.Sh("mv ../out ../first")
		m.finishJob(asJSON, nil, nil)
		m.Sh("cat ../first ../out >../both")
		equal(t, len(m.finds("debrief ../both", "error call-denied").Sessions), 2)
		m.finds("debrief ../both --session " + m.debrief().Sessions[0].ID)
		m.Dir = long + "/a-b"
		m.finishJob("", []rig.Call{bash("touch other")}, nil)
		m.Dir = long + "/a/b"

		m.expect(0, "debrief", "DEBRIEF OK")
		m.expect(1, "debrief --session "+first, "Bash(touch first) was denied 2 times")
		equal(t, len(m.finds("debrief --since 1h", "error call-denied").Sessions), 2)
		m.expect(3, "debrief --since 1ms", "no session ran")
		m.expect(3, "debrief --session absent", "has no session absent")

		m.finds("debrief ../first --max-denials 1", "error call-denied")
		m.finds("debrief ../first --max-denials 2 --strict", "note call-denied")
		m.expect(0, "debrief ../first ../both . --since 1h --max-denials 2")
		m.expect(1, "debrief ../first ../both . --since 1h --max-denials 1")
		equal(t, m.report("debrief", "../first", "--ignore", "call-denied:Bash(touch first)").OK, true)
	})
}

func TestDebriefFollowsAJobIntoAWorktree(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("sub/file", "")
		m.Sh("git init -q && git add . && git -c user.name=a -c user.email=a@b.invalid commit -qm a")
		m.finishJob("", nil, nil)
		m.finishJob("--worktree a/b", []rig.Call{bash("touch flag")}, nil)
		m.expect(1, "debrief", "Bash(touch flag) was denied")
		m.expect(3, "debrief sub", "has no session that started in")

		m.finishJob("", []rig.Call{{Tool: "EnterWorktree", Input: `{"name": "c"}`}, bash("touch tool")}, nil)
		m.expect(1, "debrief", "Bash(touch tool) was denied")
		equal(t, len(m.debrief("--since", "1h").Sessions), 3)
	})
}

func TestDebriefFailsAJobThatNeverAskedTheModel(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(_ *testing.T, m machine) {
		// A forked skill takes no turn of the main conversation either, and is a job that worked.
		m.Write(".claude/skills/marker/SKILL.md", "---\ndescription: marker\ncontext: fork\n---\nNothing.\n")
		model := rig.NewModel()
		defer model.Close()
		m.Sh("ANTHROPIC_BASE_URL=" + model.URL + " claude -p /marker " + asJSON + " >../out")
		m.finds("debrief ../out")
		m.finds("debrief")
		m.finds("debrief --since 1h")

		m.Write(settingsFile, `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}`)
		for _, flags := range []string{asJSON, asStream + " --no-session-persistence"} {
			m.finishJob(flags, nil, nil)
			m.finds("debrief ../out", "error job-failed")
		}
		m.expect(3, "debrief", "the job did not start")
		m.expect(3, "check . --live", "did not reach the model")
	})
}

func TestDebriefKeepsTheJobsOfAResumedSessionApart(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.finishJob(asStream, []rig.Call{bash("touch first")}, nil)
		m.Sh("mv ../out ../first")
		m.finishJob(asJSON+" --continue", []rig.Call{bash("touch second")}, nil)
		equal(t, m.causesIn(m.debrief("../first")), map[string]string{"Bash(touch first)": "not-granted"})
		equal(t, m.causesIn(m.debrief("../out")), map[string]string{"Bash(touch second)": "not-granted"})
		equal(t, len(m.debrief().Denials), 2)
		m.expect(1, "debrief ../first ../out --max-denials 1")
		m.expect(0, "debrief ../first ../out . --max-denials 2")
	})
}

func TestDebriefNeverPassesWithoutInput(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.fake("touch " + m.Root + "/started")
	m.Write("../empty", "")
	m.Write("../text", "All done.\n")
	m.Write("../foreign", `{"type": "result", "ok": true}`)
	m.Write("../damaged", `{"type":"result","permission_denials":[{"tool_na`+"\n"+`{"type":"result","subtype":"success"}`)
	m.Write("../cut", `{"type":"result","subtype":"success"}`+"\n"+`{"is_error":false,"duration_api_ms":5,"num_`)
	before := m.Sh("find .. | sort")
	for _, input := range []string{".", "-", "../absent", "../empty", "../text", "../foreign", "../damaged", "../cut"} {
		m.expect(3, "debrief "+input, "DEBRIEF FAILED")
	}
	equal(t, m.preflight("debrief", "").Code, 3)
	m.expect(80, "debrief --session ../x")
	m.expect(80, "debrief --max-denials=-1")
	equal(t, m.Sh("find .. | sort"), before)
}
