package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

type actionFile struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct {
		Steps []struct {
			ID, Run string
			Env     map[string]string
		}
	}
}

func (m machine) readAction() (action actionFile) {
	rig.Must(m.T, yaml.Unmarshal([]byte(m.Read(rig.Checkout()+"/action.yml")), &action))
	return action
}

// action runs action.yml's step as GitHub does: it gets its env block, and no INPUT_ variable.
func (m machine) action(inputs map[string]string, env ...string) rig.Outcome {
	action := m.readAction()
	step, runner := action.Runs.Steps[0], *m.Machine
	runner.Env = slices.Concat(m.Env, env, []string{
		"GITHUB_ACTION_PATH=" + rig.Checkout(), "GITHUB_OUTPUT=" + m.Root + "/outputs", "RUNNER_TEMP=" + m.Tmp,
	})
	for variable, expression := range step.Env {
		name := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		value, given := inputs[name]
		if !given {
			value = action.Inputs[name].Default
		}
		runner.Env = append(runner.Env, variable+"="+value)
	}
	m.Write("../outputs", "")
	return runner.Run("bash", "-e", "-c", step.Run)
}

func TestEveryActionInputReachesTheBinary(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write("../spy", "#!/bin/sh\nprintf '[%s]' \"$@\"; env | grep -A1 ^CLAUDE_PREFLIGHT_\n")
	inputs := map[string]string{
		"directories": "a b\r\n\n--help\n/$(touch pwned)", "mode": "check", "claude-path": "/c", "claude-version": "",
		"claude-args": "--settings s.json\n--add-dir=`touch pwned`", "execution-file": "", "binary": m.Root + "/spy",
	}
	var variables []string
	for name := range strings.FieldsSeq(`tests expect run-hooks interactive accept session since max-denials recursive
		strict ignore ignore-file lock allow-fork github-token sarif-file`) {
		inputs[name] = "the " + name
		variable := "CLAUDE_PREFLIGHT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		variables = append(variables, variable+"="+inputs[name]+"\n")
	}
	action := m.readAction()
	equal(t, slices.Sorted(maps.Keys(inputs)), slices.Sorted(maps.Keys(action.Inputs)))
	lacks(t, action.Runs.Steps[0].Run, "${{")

	holds(t, m.action(inputs).Stdout, "[check][--format=github][./a b][./--help][/$(touch pwned)]",
		"_CLAUDE=/c\n", "_CLAUDE_ARG="+inputs["claude-args"]+"\n")
	holds(t, m.action(inputs).Stdout, variables...)
	equal(t, m.Exists("pwned"), false)

	m.Write(m.Tmp+"/claude-code/1.2.3/claude", "#!/bin/sh\n")
	m.Write("../bin/npm", "#!/bin/sh\nexit 1\n")
	inputs["claude-path"], inputs["claude-version"] = "", "1.2.3"
	holds(t, m.action(inputs).Stdout, "_CLAUDE="+m.Tmp+"/claude-code/1.2.3/claude\n")

	inputs["execution-file"] = "out.json"
	equal(t, m.action(inputs).Code, 80)
	inputs["mode"] = "debrief"
	holds(t, m.action(inputs).Stdout, "[debrief][--format=github][./out.json]")
}

func TestTheActionWithTheRealBinary(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, `{"permissions": {"allow": ["Write(a)"]}}`)
	m.Write("ci.json", "{,}")
	for _, c := range []struct {
		inputs map[string]string
		result string
	}{
		{map[string]string{}, "ok"},
		{map[string]string{"strict": "true", "sarif-file": "out.sarif"}, "failed"},
		{map[string]string{"strict": "true", "ignore": "unconsulted-path-rule"}, "ok"},
		{map[string]string{"claude-args": "--settings ci.json"}, "failed"},
		{map[string]string{"lock": "none"}, "failed"},
		{map[string]string{"claude-path": "./none"}, "unverified"},
		{map[string]string{"strict": "maybe"}, "usage"},
		{map[string]string{"mode": "untrust", "strict": "true"}, "ok"},
	} {
		c.inputs["binary"] = binary
		out := m.action(c.inputs)
		outputs := m.stepOutputs()
		if outputs["result"] != c.result || (out.Code == 0) != (c.result == "ok") || !m.Exists(outputs["report"]) {
			t.Fatalf("%v: %+v\n%v", c.inputs, out, outputs)
		}
		for name, output := range m.readAction().Outputs {
			_, isSet := outputs[name]
			equal(t, isSet && output.Value == "${{ steps.preflight.outputs."+name+" }}", true)
		}
	}
	equal(t, m.Exists("out.sarif"), true)
}

func TestTheActionSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	holds(t, m.action(nil, "RUNNER_OS=Windows").Stdout, "::error", "does not run on Windows")
	m.Sh("ln -s $(command -v bash) $(command -v dirname) ../bin")
	out := m.action(nil, "PATH="+m.Root+"/bin")
	holds(t, out.Stdout, "actions/setup-go")
	equal(t, m.stepOutputs()["result"], "unverified")
}
