package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"claude-preflight/probe/internal/jail"
	"claude-preflight/probe/loopback"
)

// Rehearsal is a set of calls for claude to judge, and the job that would make them.
type Rehearsal struct {
	Dir   string
	Flags Flags
	// Settings stands in for Flags.Settings: the members of that object.
	Settings map[string]jsontext.Value
	// SettingsEnv has every variable that a settings file sets. None of them steers claude, and only hooks get any.
	SettingsEnv map[string]string
	// RunHooks lets the configured hooks run, inside the jail.
	RunHooks bool
	// Stubs replace the job's MCP servers.
	Stubs loopback.Stubs
	Calls []loopback.Call
}

// The calls of one claude. It gets slower with each, and starting another takes about as long as minBatch of them.
const (
	minBatch = 20
	maxBatch = 250
)

// maxCores bounds the memory that is spent on speed.
const maxCores = 4

var (
	errStageEnded = errors.New("claude ended before it had judged the tests; check that it starts by hand with " +
		"the job's flags, and if it is a version manager's shim, give the real binary with --claude")
	errStageNotUnderstood = errors.New("claude's answer to the tests was not understood; " +
		"update claude-preflight if Claude Code is new")
)

// Rehearse has claude judge each call, with no tokens and no effect, and returns a ruling for each.
//
// Claude runs in a Landlock jail with a shell that does nothing, and a loopback model makes the calls. None is
// made until a command and a write of our own have been let through and have left no mark.
func (c Claude) Rehearse(ctx context.Context, r Rehearsal) ([]Ruling, error) {
	if err := jail.Available(); err != nil {
		return nil, &Error{Problem: fmt.Sprintf("permission tests need Linux 6.7 or later with Landlock (ABI 4) "+
			"switched on, so that no call has an effect, but %v; run them on such a machine", err)}
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	rulings := make([]Ruling, len(r.Calls))
	for _, indexes := range batches(r.Calls, min(runtime.GOMAXPROCS(0), maxCores)) {
		batch := r
		batch.Calls = nil
		for _, i := range indexes {
			batch.Calls = append(batch.Calls, r.Calls[i])
		}
		group.Go(func() error {
			judged, err := c.onStage(ctx, batch, func(s *stage) ([]Ruling, error) { return c.judgeBatch(ctx, s, batch) })
			for i, ruling := range judged {
				rulings[indexes[i]] = ruling
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return rulings, nil
}

// batches spreads the calls that can share a claude over the cores. Any other tool could change the verdicts after it,
// as a skill's grant or plan mode does.
func batches(calls []loopback.Call, cores int) [][]int {
	stateless := []string{"Bash", "Read", "Edit", "Write", "Grep", "Glob", "NotebookEdit", "WebFetch", "WebSearch"}
	var shared []int
	var alone [][]int
	for i, call := range calls {
		if slices.Contains(stateless, call.Tool) || strings.HasPrefix(call.Tool, "mcp__") {
			shared = append(shared, i)
		} else {
			alone = append(alone, []int{i})
		}
	}
	parts := max(1, min(cores, len(shared)/minBatch))
	size := min(len(shared)/parts+1, maxBatch)
	return append(slices.Collect(slices.Chunk(shared, size)), alone...)
}

// onStage gives work a jailed claude, for no longer than the timeout.
func (c Claude) onStage(ctx context.Context, r Rehearsal, work func(*stage) ([]Ruling, error)) ([]Ruling, error) {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf(
		"claude did not judge the tests within %s; raise --timeout if this machine or a hook is slow", timeout))
	defer cancel()

	return inPrivateDir(c, func(private string) ([]Ruling, error) {
		s, err := c.openStage(ctx, private, r)
		if err != nil {
			return nil, err
		}
		rulings, err := work(s)
		out := s.close()
		if err != nil {
			return nil, &Error{Problem: cmp.Or(context.Cause(ctx), err).Error(), LastLines: out.failure("").LastLines}
		}
		return rulings, nil
	})
}

func (c Claude) judgeBatch(ctx context.Context, s *stage, r Rehearsal) ([]Ruling, error) {
	if err := c.proveInert(ctx, s, r); err != nil {
		return nil, err
	}

	// Claude does not say which call a hook ran for, so with hooks each call has a turn of its own.
	turnSize := len(r.Calls)
	if r.RunHooks {
		turnSize = 1
	}
	var rulings []Ruling
	for calls := range slices.Chunk(r.Calls, turnSize) {
		judged, err := s.play(calls, false)
		if err != nil {
			return nil, err
		}
		rulings = append(rulings, judged...)
	}

	for i, call := range r.Calls {
		if rulings[i].wantsReadFirst() {
			again, err := s.playAfterRead(call)
			if err != nil {
				return nil, err
			}
			rulings[i] = again
		}
		rulings[i].Mode = s.mode
		rulings[i].HasSandbox = s.hasSandbox
	}
	return rulings, nil
}

// playAfterRead repeats a change to a file, after the Read that claude wants of some models.
func (s *stage) playAfterRead(call loopback.Call) (Ruling, error) {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	_ = json.Unmarshal([]byte(call.Input), &input) // Claude has accepted its shape.
	read := fmt.Sprintf(`{"file_path":%s,"limit":1}`, jsonString(cmp.Or(input.File, input.Notebook)))
	if _, err := s.playOne(loopback.Call{Tool: "Read", Input: read}, true); err != nil {
		return Ruling{}, err
	}
	return s.playOne(call, false)
}

func jsonString(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
	return quoted
}
