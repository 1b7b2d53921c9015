package e2e

import (
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// recipes returns the code blocks of one language in a page of the manual.
func (m machine) recipes(page, language string) (bodies []string) {
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```")
	for _, match := range fenced.FindAllStringSubmatch(m.Read(rig.Checkout()+"/docs/"+page), -1) {
		bodies = append(bodies, match[1])
	}
	return bodies
}

// withModel has the next job attempt this command.
func (m machine) withModel(command string) {
	model := rig.NewModel(bash(command))
	m.T.Cleanup(model.Close)
	m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
}

func TestTheDocumentedWorkflow(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		var workflow struct {
			Env  map[string]string
			Jobs map[string]struct {
				Steps []struct{ With map[string]string }
			}
		}
		rig.Must(t, yaml.Unmarshal([]byte(m.recipes("github-action.md", "yaml")[0]), &workflow))
		steps := workflow.Jobs["claude"].Steps
		before, job, after := steps[1].With, steps[2].With, steps[3].With
		equal(t, before["claude-args"], job["claude_args"])
		args := workflow.Env["CLAUDE_ARGS"]

		m.Write(settingsFile, `{"permissions": {"defaultMode": "plan", "ask": ["Bash(touch *)"]}}`)
		before["binary"], before["claude-version"], before["claude-args"] = binary, "", args
		holds(t, m.action(before).Stdout, "PREFLIGHT OK", "permission mode acceptEdits", "1 passed")

		// That action's SDK passes its own mode first.
		m.withModel("touch marker")
		m.Sh("claude -p go --output-format json --verbose --permission-mode default " + args + " >../execution.json")
		holds(t, m.Read("../execution.json"), `"permissionMode":"acceptEdits"`)
		after["binary"], after["execution-file"] = binary, m.Root+"/execution.json"
		holds(t, m.action(after).Stdout, "title=call-denied::", "Bash(touch marker)")
		equal(t, m.stepOutputs()["result"], "failed")
		after["max-denials"] = "1"
		equal(t, m.action(after).Code, 0)
	})
}

func TestTheGitLabAndCronRecipesFailAJobThatWasRefused(t *testing.T) {
	t.Parallel()
	var pipeline map[string]struct{ Script []string }
	manual := onNewest(t)
	rig.Must(t, yaml.Unmarshal([]byte(manual.recipes("container.md", "yaml")[0]), &pipeline))
	_, cronLine, _ := strings.Cut(manual.recipes("cron.md", "crontab")[1], "* * * ")

	for _, script := range []string{strings.Join(pipeline["claude"].Script, "\n"), cronLine} {
		m := onNewest(t)
		m.Write(settingsFile, allowTouch)
		m.Env = append(m.Env, "CI_PROJECT_DIR="+m.Dir)
		script = strings.ReplaceAll(script, "/srv/app", m.Dir)

		m.withModel("touch marker")
		m.Sh(script)
		equal(t, m.Exists("marker"), true)

		m.withModel("mkdir other-marker")
		out := m.Run("sh", "-ec", script)
		equal(t, out.Code, 1)
		holds(t, out.Stdout, "call-denied", "mkdir other-marker")
	}
}

func TestThePreCommitHookCoversEachPackage(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	var hooks []struct{ Entry string }
	rig.Must(t, yaml.Unmarshal([]byte(m.Read(rig.Checkout()+"/.pre-commit-hooks.yaml")), &hooks))
	m.Sh(hooks[0].Entry)
	m.Write("packages/api/"+settingsFile, `{"permissions": {"deny": ["Write(.env)"]}}`)
	m.Sh("git add -A")
	out := m.Run("sh", "-c", hooks[0].Entry)
	equal(t, out.Code, 1)
	holds(t, out.Stdout, "packages/api/"+settingsFile+":1:")
}
