package probe

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"
)

// Some releases never finish `claude doctor`, so it gets less time by default.
const doctorTimeout = 20 * time.Second

// Complaint is one thing that `claude doctor` finds wrong in a settings file.
type Complaint struct {
	// Path leads to the value, as in "hooks.PreToolUse.0.matcher". It is empty for the whole file.
	Path string
	// Message is all that the doctor says, and Problem is that without advice and lists of valid values.
	Message string
	Problem string
	// SkipsEntry is true if the file loads without this entry. Otherwise the whole file is lost.
	SkipsEntry bool
	// Rule is the skipped rule, if the entry is one.
	Rule string
	// StrayGuard is true if guard hooks stand outside "hooks". Path then says where they should be.
	StrayGuard bool
}

// Diagnose asks `claude doctor` about a harmless copy of a settings file with this content, which must be JSON.
func (c Claude) Diagnose(ctx context.Context, settings []byte) ([]Complaint, error) {
	if cmp.Or(c.Timeout, DefaultTimeout) == DefaultTimeout {
		c.Timeout = doctorTimeout
	}
	return inPrivateDir(c, func(private string) ([]Complaint, error) {
		dir, env, err := c.scratchProject(private, settings)
		if err != nil {
			return nil, err
		}
		out, err := c.run(ctx, private, dir, env, "doctor")
		if err == nil && !out.status.Success() {
			err = out.failure("claude doctor ended with " + out.status.String() + "; check that it runs by hand")
		}
		return parseDoctor(out.stdout, filepath.Base(private)+scratchSettings), err
	})
}

// parseDoctor reads lines such as "- FILE › PATH: MESSAGE".
func parseDoctor(stdout, file string) []Complaint {
	var complaints []Complaint
	for line := range strings.Lines(stdout) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), file)
		if path, message, ok := strings.Cut(rest, ": "); ok {
			path = strings.Replace(strings.TrimPrefix(path, " › "), inertPrefix, "", 1)
			complaints = append(complaints, parseComplaint(path, message))
		}
	}
	return complaints
}

func parseComplaint(path, message string) Complaint {
	complaint := Complaint{Path: path, Message: message}
	if quoted, reason, ok := strings.Cut(message, `" was skipped: `); ok {
		complaint.Rule = strings.TrimPrefix(quoted, `Invalid permission rule "`)
		complaint.Problem = reason
		complaint.SkipsEntry = true
		return complaint
	}

	problem, _, _ := strings.Cut(message, " — ")
	for _, word := range []string{" skipped", " removed", " ignored"} {
		complaint.SkipsEntry = complaint.SkipsEntry || strings.Contains(problem, word)
	}
	complaint.StrayGuard = strings.Contains(problem, `declared outside "hooks"`)
	problem, _, _ = strings.Cut(problem, " Valid events:")
	complaint.Problem = strings.TrimSuffix(problem, ".")
	return complaint
}
