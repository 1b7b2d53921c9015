package bench

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// bareProbe is one start of claude with the probe's flags, and nothing of ours around it.
func bareProbe(m *rig.Machine, env ...string) func() *exec.Cmd {
	return func() *exec.Cmd {
		cmd := m.Command(m.Claude, "-p", "--bare", "--input-format", "stream-json", "--disallowedTools", "Canary",
			"--debug-file", m.Tmp+"/log")
		cmd.Env = slices.Concat(cmd.Env, env, []string{"CLAUDE_CODE_CERT_STORE=bundled"})
		return cmd
	}
}

func onEachBuild(b *testing.B, work func(b *testing.B, m *rig.Machine, binary string)) {
	binary, builds := setUp(b)
	for _, build := range builds {
		b.Run(build.Version, func(b *testing.B) {
			m := rig.NewMachine(b, build.Path)
			fill(m, ".", 40, 5)
			work(b, m, binary)
		})
	}
}

func freshHome(m *rig.Machine) func() {
	return func() { m.Sh("rm -rf ~ $TMPDIR/log; mkdir ~") }
}

func BenchmarkRunAgainstTheScript(b *testing.B) {
	needsBaseline(b)
	onEachBuild(b, func(b *testing.B, m *rig.Machine, binary string) {
		model := rig.NewModel(rig.Call{})
		defer model.Close()
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
		r := raceClosely(b, contender{freshHome(m), command(m, binary, "."), 0},
			contender{freshHome(m), command(m, "bash", *baseline, "."), 0})
		if model.Requests() == 0 {
			b.Fatal("the script did not reach the model")
		}
		b.ReportMetric(r[0], "ms")
		b.ReportMetric(r[1], "script-ms")
		b.ReportMetric(r[1]/r[0], "times-as-fast")
	})
}

func reportAgainstProbe(b *testing.B, r []float64, probes float64) {
	b.ReportMetric(r[0], "ms")
	b.ReportMetric(r[1], "probe-ms")
	b.ReportMetric(r[0]/(r[1]*probes), "of-floor")
}

func BenchmarkRunAgainstOneProbe(b *testing.B) {
	for _, name := range []string{"typical", "clean"} {
		b.Run(name, func(b *testing.B) {
			onEachBuild(b, func(b *testing.B, m *rig.Machine, binary string) {
				if name == "clean" {
					m.Sh("sed -i 's/Write(/Edit(/; s/mcp__server\\([0-9]*\\)__get/Bash(get \\1)/' .claude/settings.json")
					m.Sh(binary + " . --format=json | grep -q '\"findings\": *\\[\\]'")
				}
				trusted := func() {
					freshHome(m)()
					m.Run(binary, "trust", ".")
				}
				ours := contender{freshHome(m), command(m, binary, "."), 0}
				// Our probe lets claude use huge pages. The last contender shows what we add, apart from that gain.
				r := raceClosely(b, ours, contender{trusted, bareProbe(m), 1},
					contender{trusted, bareProbe(m, "MIMALLOC_ALLOW_THP=1"), 1})
				reportAgainstProbe(b, r, 1)
				b.ReportMetric(r[0]/r[2], "of-floor-with-huge-pages")
			})
		})
	}
}

func BenchmarkCheckAgainstOneProbe(b *testing.B) {
	for _, c := range []struct {
		name          string
		rules, skills int
		user          string
	}{{"typical", 40, 5, "{}"}, {"user settings without rules", 40, 5, `{"theme": "dark"}`},
		{"10000 rules", 10_000, 1000, "{}"}} {
		b.Run(c.name, func(b *testing.B) {
			onEachBuild(b, func(b *testing.B, m *rig.Machine, binary string) {
				fill(m, ".", c.rules, c.skills)
				m.Write("~/.claude/settings.json", c.user)
				m.Run(binary, ".")
				reportAgainstProbe(b, raceClosely(b, contender{nil, command(m, binary, "check"), 0},
					contender{nil, bareProbe(m), 1}), 1)
			})
		})
	}
}

func BenchmarkCheckTwentyDirectories(b *testing.B) {
	onEachBuild(b, func(b *testing.B, m *rig.Machine, binary string) {
		dirs := []string{"."}
		for i := range 19 {
			dirs = append(dirs, fmt.Sprintf("../d%d", i))
			fill(m, dirs[i+1], 40, 5)
		}
		m.Run(append([]string{binary}, dirs...)...)
		cores := runtime.GOMAXPROCS(0)
		sideBySide := func() *exec.Cmd {
			probe := bareProbe(m)()
			cmd := m.Command("sh", "-c", fmt.Sprintf("seq 20 | xargs -P %d -I N %s", cores, strings.Join(probe.Args, " ")))
			cmd.Env = probe.Env
			return cmd
		}
		r := race(b, 5, contender{nil, command(m, append([]string{binary, "check"}, dirs...)...), 0},
			contender{nil, bareProbe(m), 1}, contender{nil, sideBySide, 123})
		reportAgainstProbe(b, r, 20/float64(cores))
		b.ReportMetric(r[0]/r[2], "of-20-bare-probes")
	})
}

func BenchmarkTrustAgainstTheScriptsWrite(b *testing.B) {
	needsBaseline(b)
	binary, _ := setUp(b)
	for _, c := range []struct{ size, rounds int }{{50_000, 101}, {50_000_000, 7}} {
		b.Run(fmt.Sprint(c.size, " bytes"), func(b *testing.B) {
			m := rig.NewMachine(b, "/bin/false")
			fill(m, ".", 40, 5)
			writeStep, _, found := strings.Cut(m.Read(*baseline), "\ncd \"$REPO_DIR\"")
			if !found {
				b.Fatal("cannot find where the script's write step ends")
			}
			m.Write("../write.sh", writeStep)
			m.Write("../config.json", config(c.size))
			reset := func() { m.Sh("cp ../config.json ~/.claude.json; sync ~/.claude.json") }
			r := race(b, c.rounds, contender{reset, command(m, binary, "trust", "."), 0},
				contender{reset, command(m, "bash", "../write.sh", "."), 0})
			b.ReportMetric(r[0], "ms")
			b.ReportMetric(r[1], "script-ms")
			b.ReportMetric(r[1]/r[0], "times-as-fast")
			reset()
			b.ReportMetric(peakMB(b, m, binary, "trust", "."), "peak-MB")
		})
	}
}

func BenchmarkTrustManyDirectories(b *testing.B) {
	binary, _ := setUp(b)
	m := rig.NewMachine(b, "/bin/false")
	args := []string{binary, "trust"}
	for i := range 1000 {
		args = append(args, fmt.Sprintf("../d%d", i))
		fill(m, args[i+2], 40, 0)
	}
	reset := func() { _ = os.Remove(m.Config) }
	r := race(b, 11, contender{reset, command(m, args[:102]...), 0}, contender{reset, command(m, args...), 0})
	b.ReportMetric(r[1], "ms-for-1000")
	b.ReportMetric(r[1]/r[0], "times-100")
}

func BenchmarkFilesAlone(b *testing.B) {
	binary, _ := setUp(b)
	m := rig.NewMachine(b, "/bin/false")
	fill(m, "typical", 40, 5)
	m.Write("typical/.claude/settings.local.json", `{"permissions": {"allow": ["Bash(ls)"]}}`)
	m.Sh("git -C typical init -q")
	fill(m, "../small", 1000, 100)
	fill(m, "../large", 10_000, 1000)
	// The lock comes last but one, so that the last audit compares with it.
	for _, args := range []string{"audit", "audit --format=json", "audit --format=github", "audit --format=sarif",
		"lock", "audit --quiet"} {
		b.Run(strings.Replace(args, "--quiet", "with a lock", 1), func(b *testing.B) {
			var contenders []contender
			for _, dir := range []string{"typical", "../small", "../large"} {
				turn := contender{command: command(m, append(strings.Fields(binary+" "+args), dir)...)}
				if args == "lock" {
					turn.prepare = func() { _ = os.Remove(m.Path(dir + "/.claude/preflight.lock")) }
				}
				contenders = append(contenders, turn)
			}
			r := race(b, 21, contenders...)
			b.ReportMetric(r[0], "typical-ms")
			b.ReportMetric(r[2], "10000-rules-ms")
			b.ReportMetric(r[2]/r[1], "times-1000")
		})
	}
}
