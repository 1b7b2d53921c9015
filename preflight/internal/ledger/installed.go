package ledger

import (
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
)

var errDoctorNotUnderstood = &probe.Error{
	Problem: "it does not name a fault that we planted; this Claude Code may need a newer claude-preflight",
}

// Installed is a real claude. It is asked about each distinct file once, however many workspaces share it.
type Installed struct {
	probe.Claude
	answers task.Memo[asked, Answer]
}

// asked is a question apart from the place of its file.
type asked struct {
	text   string
	doctor bool
}

// Ask starts claude on a copy of the file that has a canary among its deny rules.
func (c *Installed) Ask(ctx context.Context, question Question) Answer {
	return c.answers.Get(asked{question.File.Text, question.Doctor}, func() Answer {
		if question.Doctor {
			return c.askDoctor(ctx, question.File.Root)
		}
		canary := probe.NewCanaryRule()
		accepted, err := c.Accepts(ctx, withDenyRule(question.File.Root, canary), canary)
		return Answer{Accepted: accepted, Err: err}
	})
}

// askDoctor plants a malformed rule, so that a silent doctor is not taken for a content one.
func (c *Installed) askDoctor(ctx context.Context, root *jsontree.Node) Answer {
	canary := strings.TrimSuffix(probe.NewCanaryRule(), ")")
	complaints, err := c.Diagnose(ctx, withDenyRule(root, canary))
	if err != nil {
		return Answer{Err: err}
	}
	if len(complaints) == 0 {
		return Answer{Err: errDoctorNotUnderstood}
	}
	return Answer{Complaints: slices.DeleteFunc(complaints, func(c probe.Complaint) bool { return c.Rule == canary })}
}

func withDenyRule(root *jsontree.Node, rule string) []byte {
	item := &jsontree.Node{Kind: jsontree.String, Text: rule}
	return []byte(withItem(root, item, "permissions", "deny").Canonical(nil))
}

// withItem returns a copy of n with item added to the list at path. A value of the wrong type stays as it is.
func withItem(n, item *jsontree.Node, path ...string) *jsontree.Node {
	want := jsontree.Object
	if len(path) == 0 {
		want = jsontree.Array
	}
	copied := jsontree.Node{Kind: want}
	if n != nil {
		copied = jsontree.Node{Kind: n.Kind, Text: n.Text, Children: n.Children}
	}
	if copied.Kind != want {
		return &copied
	}
	if len(path) > 0 {
		item = withItem(n.Get(path[0]), item, path[1:]...)
		item.Key = path[0] // As the last of its name, it overrides the original.
	}
	copied.Children = append(slices.Clone(copied.Children), item)
	return &copied
}
