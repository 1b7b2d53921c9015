package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// writeTests writes tests that hold: three in five are commands, and two in five are allowed.
func writeTests(m *rig.Machine, name string, count int) {
	forms := []string{
		"allow Bash(touch a%d)", "deny Bash(git push origin b%d)", "deny Read(secrets/c%d)", "allow Edit(src/d%d)",
		"deny Bash(make e%d)",
	}
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, forms[i%len(forms)]+"\n", i)
	}
	m.Write(name, lines.String())
}

// oneCallJobs times a real job for one call of each of those forms, in turn, with a model that answers at once.
func oneCallJobs(b *testing.B, m *rig.Machine) []contender {
	var jobs []contender
	for _, call := range []rig.Call{
		{Tool: "Bash", Input: `{"command":"touch a"}`},
		{Tool: "Bash", Input: `{"command":"git push origin b"}`},
		{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, m.Path("secrets/c"))},
		{Tool: "Edit", Input: fmt.Sprintf(`{"file_path":%q,"old_string":"","new_string":"\n"}`, m.Path("src/d"))},
		{Tool: "Bash", Input: `{"command":"make e"}`},
	} {
		jobs = append(jobs, contender{command: func() *exec.Cmd {
			model := rig.NewModel(call)
			b.Cleanup(func() {
				model.Close()
				if model.Result() == nil {
					b.Errorf("the job never answered %v", call)
				}
			})
			cmd := m.Command(m.Claude, "-p", "go")
			cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+model.URL)
			return cmd
		}})
	}
	return jobs
}

func BenchmarkTestsAgainstRealJobs(b *testing.B) {
	onEachBuild(b, func(b *testing.B, m *rig.Machine, binary string) {
		m.Write(".claude/settings.json",
			`{"permissions": {"allow": ["Bash(touch *)", "Edit(src/**)"], "deny": ["Bash(git push *)", "Read(secrets/**)"]}}`)
		m.Run(binary, ".")
		var contenders []contender
		for _, count := range []int{1, 50, 500} {
			name := fmt.Sprint("../tests", count)
			writeTests(m, name, count)
			contenders = append(contenders, contender{command: command(m, binary, "test", "--tests", name)})
		}

		r := race(b, 7, append(contenders, oneCallJobs(b, m)...)...)
		job := (r[3] + r[4] + r[5] + r[6] + r[7]) / 5
		b.ReportMetric(r[0], "1-test-ms")
		b.ReportMetric(r[1], "50-tests-ms")
		b.ReportMetric(r[2], "500-tests-ms")
		b.ReportMetric(job, "job-ms")
		b.ReportMetric(50*job/r[1], "times-as-fast")
		b.ReportMetric(r[2]/r[1], "times-50")
	})
}
