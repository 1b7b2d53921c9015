package bench

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// BenchmarkLostKeys counts what is missing from the config after our processes ran
// beside real sessions that were starting in the same fresh home.
// The audit writes nothing, so it shows what the sessions lose among themselves.
func BenchmarkLostKeys(b *testing.B) {
	const rounds, sessions, ours = 30, 2, 4
	for _, verb := range []string{"run", "trust", "audit"} {
		b.Run(verb, func(b *testing.B) {
			onEachBuild(b, func(b *testing.B, m *rig.Machine, binary string) {
				model := rig.NewModel(rig.Call{})
				defer model.Close()
				m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
				topKeys := func() (keys map[string]jsontext.Value) {
					rig.Must(b, json.Unmarshal([]byte(m.Read(m.Config)), &keys))
					return keys
				}
				reset := func() {
					freshHome(m)()
					m.Write(m.Config, `{"keptByTheUser": 1}`)
				}
				reset()
				started := time.Now()
				m.Run(m.Claude, "-p", "go")
				oneSession, theirs := time.Since(started), topKeys()

				random := rand.New(rand.NewPCG(1, 2))
				var lostOurs, lostTheirs, failed float64
				for range rounds {
					reset()
					var running []*exec.Cmd
					for i := range sessions + ours {
						cmd := m.Command(m.Claude, "-p", "go")
						if i >= sessions {
							fill(m, fmt.Sprint("../d", i), 5, 0)
							cmd = m.Command(binary, verb, fmt.Sprint("../d", i))
							time.Sleep(time.Duration(random.Int64N(int64(oneSession / 2))))
						}
						rig.Must(b, cmd.Start())
						running = append(running, cmd)
					}
					for _, cmd := range running {
						if cmd.Wait() != nil {
							failed++
						}
					}
					after := topKeys()
					lostOurs += ours - float64(strings.Count(string(after["projects"]), m.Root+"/d"))
					for key := range theirs {
						if after[key] == nil {
							lostTheirs++
						}
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(failed, "failed")
				if verb != "audit" {
					b.ReportMetric(lostOurs, fmt.Sprint("ours-lost-of-", rounds*ours))
				}
				b.ReportMetric(lostTheirs, fmt.Sprint("theirs-lost-of-", rounds*len(theirs)))
			})
		})
	}
}
