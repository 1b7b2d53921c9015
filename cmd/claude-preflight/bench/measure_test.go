// Package bench times whole processes in scratch homes. Contenders take turns, so that
// a busy moment costs them all alike, and each benchmark reports the ratio of their medians.
package bench

import (
	"flag"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

var baseline = flag.String("baseline", "", "the path of the shell script to compare with")

// contender is one command to time. Prepare, if set, runs untimed before each turn.
type contender struct {
	prepare func()
	command func() *exec.Cmd
	status  int
}

// race returns the median wall time of each contender, in milliseconds.
func race(b *testing.B, rounds int, contenders ...contender) []float64 {
	b.Helper()
	return raceFor(b, rounds, 0, contenders...)
}

// raceClosely goes on for longer, since a start of claude varies by more than the gap to be measured.
func raceClosely(b *testing.B, contenders ...contender) []float64 {
	b.Helper()
	return raceFor(b, 31, 30*time.Second, contenders...)
}

func raceFor(b *testing.B, minRounds int, minTime time.Duration, contenders ...contender) []float64 {
	b.Helper()
	times, results := make([][]float64, len(contenders)), make([]float64, len(contenders))
	for round, began := 0, time.Now(); round <= minRounds || time.Since(began) < minTime; round++ {
		for turn := range contenders {
			i := (turn + round) % len(contenders)
			if contenders[i].prepare != nil {
				contenders[i].prepare()
			}
			cmd := contenders[i].command()
			started := time.Now()
			err := cmd.Run()
			took := time.Since(started)
			if cmd.ProcessState.ExitCode() != contenders[i].status {
				b.Fatalf("%v: %v", cmd.Args[:2], err)
			}
			if round > 0 { // The first only warms the caches.
				times[i] = append(times[i], float64(took)/float64(time.Millisecond))
			}
		}
	}
	for i := range results {
		slices.Sort(times[i])
		results[i] = times[i][len(times[i])/2]
	}
	b.ReportMetric(0, "ns/op")
	return results
}

func setUp(b *testing.B) (binary string, builds []rig.Build) {
	b.Helper()
	built, err := rig.Compile(b.TempDir())
	rig.Must(b, err)
	// Users run an installed copy, which starts faster than the file that the linker wrote piece by piece.
	binary = filepath.Join(b.TempDir(), filepath.Base(built))
	rig.Must(b, exec.Command("install", built, binary).Run())
	builds, err = rig.Builds()
	rig.Must(b, err)
	return binary, builds
}

func command(m *rig.Machine, argv ...string) func() *exec.Cmd {
	return func() *exec.Cmd { return m.Command(argv...) }
}

func needsBaseline(b *testing.B) {
	b.Helper()
	if *baseline == "" {
		b.Skip("set BASELINE to compare with the script")
	}
}

// peakMB has a small parent start the command, because a child's peak starts at its parent's.
func peakMB(b *testing.B, m *rig.Machine, argv ...string) float64 {
	b.Helper()
	const measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL); " +
		"print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
	kib, err := strconv.ParseFloat(strings.TrimSpace(m.Run(append([]string{"python3", "-c", measure},
		argv...)...).Stdout), 64)
	rig.Must(b, err)
	return kib * 1024 / 1e6
}
