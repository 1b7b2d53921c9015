package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// finishedJob runs a real job that reads 20 source files and is denied 20 commands. Its stream is in ../stream.
func finishedJob(b *testing.B) (m *rig.Machine, binary string) {
	binary, builds := setUp(b)
	m = rig.NewMachine(b, builds[len(builds)-1].Path)
	fill(m, ".", 40, 5)
	var calls []rig.Call
	for i := range 20 {
		name := fmt.Sprintf("file%d.go", i)
		m.Write(name, strings.Repeat("\tif err := write(out, \"a line of text\\n\"); err != nil {\n", 100))
		calls = append(calls,
			rig.Call{Tool: "Read", Input: fmt.Sprintf(`{"file_path": %q}`, m.Path(name))},
			rig.Call{Tool: "Bash", Input: fmt.Sprintf(`{"command": "touch marker%d"}`, i)})
	}
	model := rig.NewModel(calls...)
	defer model.Close()
	m.Sh("ANTHROPIC_BASE_URL=" + model.URL + " claude -p go --output-format stream-json --verbose >../stream")
	return m, binary
}

func BenchmarkDebriefOfATypicalJob(b *testing.B) {
	m, binary := finishedJob(b)
	r := race(b, 101,
		contender{nil, command(m, binary, "debrief", "../stream"), 1},
		contender{nil, command(m, binary, "debrief"), 1})
	b.ReportMetric(r[0], "stream-and-transcript-ms")
	b.ReportMetric(r[1], "transcript-ms")
	b.ReportMetric(float64(len(m.Read("../stream")))/1e3, "stream-kB")
}

// The long job repeats the typical one's messages with new ids, so that all of its denials have to be kept.
func BenchmarkDebriefAgainstJq(b *testing.B) {
	jq, err := exec.LookPath("jq")
	if err != nil {
		b.Skip("install jq to compare with it")
	}
	m, binary := finishedJob(b)
	stream := m.Read("../stream")
	const size = 300e6
	file, err := os.Create(m.Path("../long"))
	rig.Must(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	repeats := size/len(stream) + 1
	for i := range repeats {
		_, _ = out.WriteString(strings.ReplaceAll(stream, "toolu_", fmt.Sprintf("toolu_%d_", i)))
	}
	rig.Must(b, out.Flush())
	m.Sh("rm -r ~/.claude/projects")
	counted := fmt.Sprintf("Bash(touch marker0) was denied %d times", repeats)
	if report := m.Run(binary, "debrief", "../long").Stdout; !strings.Contains(report, counted) {
		b.Fatalf("no %q in:\n%s", counted, report)
	}

	r := race(b, 3,
		contender{nil, command(m, binary, "debrief", "../long"), 1},
		contender{nil, command(m, jq, "-c", `select(.type == "result")`, "../long"), 0})
	b.ReportMetric(r[0], "ms")
	b.ReportMetric(r[1], "jq-ms")
	b.ReportMetric(r[1]/r[0], "times-as-fast")
	b.ReportMetric(peakMB(b, m, binary, "debrief", "../long"), "peak-MB")
}
